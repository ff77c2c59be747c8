"""Route a question, and answer it from the index."""

import textwrap
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from moorline_indexer.errors import MoorlineError
from moorline_indexer.lookup.hits import Hit
from moorline_indexer.lookup.resolver import Resolver
from moorline_indexer.lookup.search import Search
from moorline_indexer.lookup.structure import Relation, Structure
from moorline_indexer.workspace.reading import normalize
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.answers.answer import Answer
from moorline_server.answers.evidence import Evidence
from moorline_server.answers.routing import is_about_history, structural
from moorline_server.answers.speaking import Speech
from moorline_server.answers.support import source_for, without_orders
from moorline_server.completion.explain import fenced
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

OnText = Callable[[str], None]

_MAX_QUESTION_CHARACTERS = 1_000
_MAX_LISTED = 50
_EXCERPTS = 3
_LEADS = {
    Relation.DEFINITIONS: "`{}` is defined here:",
    Relation.CALLERS: "`{}` is called by:",
    Relation.CALLEES: "`{}` calls:",
    Relation.IMPORTERS: "`{}` is imported by:",
    Relation.SUBCLASSES: "`{}` is the base of:",
    Relation.REFERENCES: "`{}` is used in:",
}


def needs_vectors(question: str, resolver: Resolver) -> bool:
    evidence = Evidence(resolver, Search(resolver, lambda _text, _limit: []))
    return _exact_answer(question, resolver) is None and not evidence.small_file(question)


class Asker:
    """The model is taken only when a question needs it."""

    def __init__(
        self, resolver: Resolver, search: Search, model: Callable[[], AbstractContextManager[LoadedModel]]
    ) -> None:
        self._resolver, self._evidence, self._model = resolver, Evidence(resolver, search), model

    def ask(self, question: str, stop: Stop, on_text: OnText, *, retrieval: bool = True) -> Answer:
        """`on_text` gets the answer's text as it comes, each sentence once it has been checked."""
        question = mask_secrets(normalize(question))[:_MAX_QUESTION_CHARACTERS].strip()
        if not question:
            raise MoorlineError("The question is empty. Ask one, such as: what calls main?")
        if not retrieval:
            return self._unaided(question, stop, on_text)
        started = time.monotonic()
        answer = _exact_answer(question, self._resolver) or self._from_history(question)
        if answer is None:
            whole_file = self._evidence.small_file(question)
            sources = [without_orders(hit) for hit in whole_file or self._evidence.retrieved(question)]
            timings = {"retrieval": _since(started)}
            if sources:
                answer = self._cited(question, sources, stop, on_text)
                return replace(
                    answer, route="file" if whole_file else "retrieval", milliseconds={**timings, **answer.milliseconds}
                )
            answer = Answer(False, "That was not found in the workspace.", "retrieval")
        on_text(answer.text)
        return replace(answer, milliseconds={"retrieval": _since(started)})

    def _from_history(self, question: str) -> Answer | None:
        """A commit's own words say it best."""
        commits = (
            [without_orders(hit) for hit in self._evidence.commits(question)] if is_about_history(question) else []
        )
        parts = [f"{hit.excerpt.rpartition('Files: ')[0].strip()} [{number}]" for number, hit in enumerate(commits, 1)]
        return Answer(True, "\n\n".join(parts), "history", tuple(commits), tuple(commits)) if commits else None

    def _cited(self, question: str, sources: Sequence[Hit], stop: Stop, on_text: OnText) -> Answer:
        citations, kept, dropped = list[Hit](), list[str](), list[tuple[str, str]]()
        started = time.monotonic()
        with self._model() as loaded:
            speech = Speech(loaded.model, question, sources)
            prompt, sources = speech.prompt, speech.sources
            for sentence in speech.sentences(stop):
                source = source_for(sentence, question, sources, self._evidence.exists)
                if isinstance(source, str):
                    dropped.append((sentence, source))
                    continue
                citations += [] if source in citations else [source]
                kept.append(f"{sentence} [{citations.index(source) + 1}]")
                on_text(" " * (len(kept) > 1) + kept[-1])
        text = " ".join(kept)
        if not kept:
            citations = list(sources[:_EXCERPTS])
            quotes = (
                f"{hit.place} [{number}]\n{fenced(textwrap.dedent(hit.excerpt))}"
                for number, hit in enumerate(citations, 1)
            )
            on_text(text := "\n\n".join(["The best excerpts:", *quotes]))
        timings = {"model": _since(started)}
        return Answer(
            True, text, "", tuple(citations), tuple(sources), not kept, tuple(kept), tuple(dropped), prompt, timings
        )

    def _unaided(self, question: str, stop: Stop, on_text: OnText) -> Answer:
        """The model alone, unchecked, for comparison."""
        started, said = time.monotonic(), list[str]()
        with self._model() as loaded:
            speech = Speech(loaded.model, question, [])
            for sentence in speech.sentences(stop):
                on_text(" " * bool(said) + sentence)
                said.append(sentence)
            timings = {"model": _since(started)}
            return Answer(
                bool(said), " ".join(said), "none", kept=tuple(said), prompt=speech.prompt, milliseconds=timings
            )


def _exact_answer(question: str, resolver: Resolver) -> Answer | None:
    if (asked := structural(question)) is None:
        return None
    structure = Structure(resolver)
    files = structure.files_named(asked.name) if asked.relation is Relation.DEFINITIONS else []
    hits = structure.find(asked.name, asked.relation) or [
        Hit(path, 1, 1, "", "", ("exact",), is_exact=True) for path in files
    ]
    if not hits:
        is_a_name = asked.is_surely_a_name or structure.locate(asked.name)
        return Answer(False, structure.why_nothing(asked.name, asked.relation), "structure") if is_a_name else None
    lines = [_LEADS[asked.relation].format(asked.name)]
    for number, hit in enumerate(hits[:_MAX_LISTED], 1):
        what = f"`{hit.symbol}` in {hit.place}" if hit.symbol else hit.place
        lines.append(f"- {what}{'' if hit.is_exact else ' (a match by name only)'} [{number}]")
    lines += [f"and {len(hits) - _MAX_LISTED} more."] if len(hits) > _MAX_LISTED else []
    return Answer(True, "\n".join(lines), "structure", tuple(hits[:_MAX_LISTED]), tuple(hits[:_MAX_LISTED]))


def _since(started: float) -> float:
    return round(1_000 * (time.monotonic() - started), 1)
