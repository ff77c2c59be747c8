"""Route a question, and answer it from the index."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import takewhile

from moorline_indexer.errors import MoorlineError
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.search.hits import Hit
from moorline_indexer.search.queries import parts_of
from moorline_indexer.search.ranked import Search
from moorline_indexer.workspace.reading import normalize
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.answers import replies
from moorline_server.answers.answer import Answer
from moorline_server.answers.candidates import pools_for
from moorline_server.answers.generation import Generation
from moorline_server.answers.grounding import source_for
from moorline_server.answers.markdown import as_typed
from moorline_server.answers.matching import Compare
from moorline_server.answers.question import Question
from moorline_server.answers.retrieval import commits, nearest, places, small_file, snippets
from moorline_server.answers.routing import asks_for_a_place, is_about_history, is_general, speaks_of_the_workspace
from moorline_server.answers.sufficiency import is_sufficient
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

OnText = Callable[[str], None]

# Anything longer was pasted, and would crowd the sources out of the prompt.
_MAX_QUESTION_CHARACTERS = 1_000


def needs_vectors(question: str, resolver: Resolver) -> bool:
    is_in_a_small_file = not asks_for_a_place(question) and small_file(question, resolver)
    return replies.exact_reply(question, resolver) is None and not is_in_a_small_file


@dataclass(frozen=True)
class Asker:
    """Answers questions about one workspace. The model is taken only when a question needs it."""

    resolver: Resolver
    search: Search
    compare: Compare
    model: Callable[[], AbstractContextManager[LoadedModel]]

    def ask(self, question: str, stop: Stop, on_text: OnText, *, retrieval: bool = True) -> Answer:
        """`on_text` gets the answer's text as it comes, each sentence once it has been checked."""
        question = mask_secrets(normalize(question))[:_MAX_QUESTION_CHARACTERS].strip()
        if not question:
            raise MoorlineError("The question is empty. Ask one, such as: what calls main?")
        if not retrieval:
            answer = self._from_model_alone(question, stop)
        else:
            started = time.monotonic()
            parts = [Question.of(part, self.resolver.sources.catalog) for part in parts_of(question)]
            answer = replace(self._without_model(question, parts), milliseconds={"retrieval": _since(started)})
            if answer.is_excerpts:
                return self._in_models_words(answer, question, parts, stop, on_text)
        on_text(answer.text)
        return answer

    def _without_model(self, question: str, parts: Sequence[Question]) -> Answer:
        if exact := replies.exact_reply(question, self.resolver):
            return exact
        if is_about_history(question) and (found := commits(question, self.resolver)):
            return replies.commits_reply(found)
        wants_places = all(part.wants_a_place for part in parts)
        if not wants_places and (whole_file := small_file(question, self.resolver)):
            return replies.excerpts_reply(whole_file, "file")
        pools = pools_for(parts, self.search, self.resolver.sources, self.compare)
        if not (answerable := list(filter(is_sufficient, pools))):
            return replies.no_answer_reply([hit for pool in pools for hit in nearest(pool)])
        if wants_places:
            return replies.list_reply("The places that fit best:", places(answerable), "places")
        return replies.excerpts_reply(snippets(answerable, self.resolver), "retrieval")

    def _in_models_words(
        self, excerpts: Answer, question: str, parts: Sequence[Question], stop: Stop, on_text: OnText
    ) -> Answer:
        """The answer ends at the first sentence that is dropped, since what follows leans on it."""
        answer = excerpts
        citations = list[Hit]()
        kept = list[str]()
        started = time.monotonic()
        with self.model() as loaded:
            generation = Generation(loaded.model, question, excerpts.context)
            for number, sentence in enumerate(generation.sentences(stop)):
                part = parts[min(number, len(parts) - 1)]
                source = source_for(sentence, part, generation.sources, leads=number < len(parts))
                if isinstance(source, str):
                    answer = replace(answer, dropped=((sentence, source),))
                    break
                if source not in citations:
                    citations.append(source)
                kept.append(f"{as_typed(sentence)} [{citations.index(source) + 1}]")
                on_text(" " * bool(number) + kept[-1])
                if len(kept) >= len(parts) and not part.wants_explanation:
                    break
        if kept:
            answer = replace(answer, text=" ".join(kept), citations=tuple(citations), is_excerpts=False)
        else:
            on_text(excerpts.text)
        return replace(answer, prompt=generation.prompt, milliseconds={**answer.milliseconds, "model": _since(started)})

    def _from_model_alone(self, question: str, stop: Stop) -> Answer:
        """A model that has read nothing gets only general questions, and is cut off if it turns to the workspace."""
        if not is_general(question):
            return replies.NOT_READ
        started = time.monotonic()
        with self.model() as loaded:
            generation = Generation(loaded.model, question, [])
            said = list(takewhile(lambda it: not speaks_of_the_workspace(it), generation.sentences(stop)))
        return replace(replies.general_reply(said), prompt=generation.prompt, milliseconds={"model": _since(started)})


def _since(started: float) -> float:
    return round(1_000 * (time.monotonic() - started), 1)
