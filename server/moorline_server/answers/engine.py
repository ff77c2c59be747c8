"""Route a question, and answer it from the index."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from moorline_indexer.errors import MoorlineError
from moorline_indexer.languages.python.resolver import Resolver
from moorline_indexer.search.hits import Hit
from moorline_indexer.search.ranked import Search
from moorline_indexer.workspace.reading import normalize
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.answers.answer import Answer
from moorline_server.answers.evidence import Evidence
from moorline_server.answers.generation import Speech
from moorline_server.answers.markdown import as_typed
from moorline_server.answers.matching import Compare
from moorline_server.answers.question import Question
from moorline_server.answers.replies import NOT_FOUND, commits_reply, exact_reply, excerpts_reply, places_reply
from moorline_server.answers.routing import asks_for_a_place, is_about_history
from moorline_server.answers.support import source_for, without_orders
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

OnText = Callable[[str], None]

# Anything longer was pasted, and would crowd the sources out of the prompt.
_MAX_QUESTION_CHARACTERS = 1_000


def needs_vectors(question: str, resolver: Resolver) -> bool:
    evidence = Evidence(resolver, Search(resolver, lambda *_: []), lambda *_: [])
    is_in_a_small_file = not asks_for_a_place(question) and evidence.small_file(question)
    return exact_reply(question, resolver) is None and not is_in_a_small_file


class Asker:
    """Answers questions about one workspace. The model is taken only when a question needs it."""

    def __init__(
        self,
        resolver: Resolver,
        search: Search,
        compare: Compare,
        model: Callable[[], AbstractContextManager[LoadedModel]],
    ) -> None:
        self._resolver = resolver
        self._evidence = Evidence(resolver, search, compare)
        self._model = model

    def ask(self, question: str, stop: Stop, on_text: OnText, *, retrieval: bool = True) -> Answer:
        """`on_text` gets the answer's text as it comes, each sentence once it has been checked."""
        question = mask_secrets(normalize(question))[:_MAX_QUESTION_CHARACTERS].strip()
        if not question:
            raise MoorlineError("The question is empty. Ask one, such as: what calls main?")
        if not retrieval:
            return self._unaided(question, stop, on_text)
        started = time.monotonic()
        parts = self._evidence.questions_in(question)
        if (answer := self._without_model(question, parts)) is None:
            whole_file = self._evidence.small_file(question)
            if sources := [without_orders(hit) for hit in whole_file or self._evidence.passages(parts)]:
                timings = {"retrieval": _since(started)}
                answer = self._cited(question, parts, sources, stop, on_text)
                route = "file" if whole_file else "retrieval"
                return replace(answer, route=route, milliseconds={**timings, **answer.milliseconds})
            answer = NOT_FOUND
        on_text(answer.text)
        return replace(answer, milliseconds={"retrieval": _since(started)})

    def _without_model(self, question: str, parts: Sequence[Question]) -> Answer | None:
        if exact := exact_reply(question, self._resolver):
            return exact
        if is_about_history(question) and (commits := self._evidence.commits(question)):
            return commits_reply([without_orders(hit) for hit in commits])
        if all(part.wants_a_place for part in parts):
            return places_reply(self._evidence.places(parts))
        return None

    def _cited(
        self, question: str, parts: Sequence[Question], sources: Sequence[Hit], stop: Stop, on_text: OnText
    ) -> Answer:
        """The answer ends at the first sentence that is dropped, since what follows leans on it."""
        citations = list[Hit]()
        kept = list[str]()
        dropped = list[tuple[str, str]]()
        started = time.monotonic()
        waiting = list(parts)
        with self._model() as loaded:
            speech = Speech(loaded.model, question, sources)
            for sentence in speech.sentences(stop):
                part = waiting[0] if waiting else parts[-1]
                source = source_for(sentence, part, speech.sources, leads=bool(waiting))
                if isinstance(source, str):
                    dropped.append((sentence, source))
                    break
                citations += [] if source in citations else [source]
                kept.append(f"{as_typed(sentence)} [{citations.index(source) + 1}]")
                on_text(" " * (len(kept) > 1) + kept[-1])
                if not (waiting := waiting[1:]) and not part.wants_explanation:
                    break
            prompt = speech.prompt
        if kept:
            answer = Answer(True, " ".join(kept), "retrieval", tuple(citations), kept=tuple(kept))
        else:
            on_text((answer := excerpts_reply(sources)).text)
        timings = {"model": _since(started)}
        return replace(answer, context=tuple(sources), dropped=tuple(dropped), prompt=prompt, milliseconds=timings)

    def _unaided(self, question: str, stop: Stop, on_text: OnText) -> Answer:
        """The model alone, unchecked, for comparison."""
        started = time.monotonic()
        said = list[str]()
        with self._model() as loaded:
            speech = Speech(loaded.model, question, [])
            for sentence in map(as_typed, speech.sentences(stop)):
                on_text(" " * bool(said) + sentence)
                said.append(sentence)
            timings = {"model": _since(started)}
            return Answer(
                bool(said), " ".join(said), "none", kept=tuple(said), prompt=speech.prompt, milliseconds=timings
            )


def _since(started: float) -> float:
    return round(1_000 * (time.monotonic() - started), 1)
