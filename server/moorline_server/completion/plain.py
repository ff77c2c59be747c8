"""Grounds and a judge for languages that have no resolver. They know what is spelled, and rule nothing out."""

from collections import Counter
from functools import cached_property

from moorline_indexer.lookup.resolver import Members
from moorline_indexer.lookup.scopes import Binding
from moorline_indexer.lookup.symbols import analyse_buffer
from moorline_indexer.lookup.values import UNKNOWN, Values
from moorline_indexer.syntax.imports import Import
from moorline_indexer.words import names_in
from moorline_server.completion.grounds import Grounds, Keywords
from moorline_server.completion.names import Judge, Verdict
from moorline_server.completion.site import Site
from moorline_server.completion.slots import Slot

_NEARBY_LINES = 30


class PlainGrounds(Grounds):
    @cached_property
    def local_names(self) -> frozenset[str]:
        return self.names_in_function or frozenset(names_in("\n".join(self._site.lines_above[-_NEARBY_LINES:])))

    @cached_property
    def global_names(self) -> frozenset[str]:
        return frozenset(names_in(self.module.text))

    @property
    def knows_all_globals(self) -> bool:
        return False

    @cached_property
    def unused_locals(self) -> frozenset[str]:
        return frozenset()

    @cached_property
    def unused_globals(self) -> frozenset[str]:
        counts = Counter(names_in(self.module.text))
        imports = analyse_buffer(self.module.path, self.module.text).outline.imports
        return frozenset(name for found in imports if counts[name := found.alias or found.name] == 1)

    def values(self, expression: str) -> Values:
        return UNKNOWN

    def bindings(self, expression: str) -> list[Binding]:
        return []

    def members(self, slot: Slot) -> Members:
        return Members()

    def keywords(self, callee: str) -> Keywords:
        return Keywords()


class PlainJudge(Judge):
    """A member that nothing in the workspace spells must be much more likely than one that something does."""

    def __init__(self, grounds: Grounds, site: Site) -> None:
        super().__init__(grounds)
        self._site = site

    def beginning(self, before: str, prefix: str) -> Verdict:
        is_seen = bool(self._spelled.starting(prefix))
        return self._verdict(before, is_here=is_seen, is_anywhere=is_seen or self._catalog.spells_prefix(prefix))

    def whole(self, before: str, name: str, after: str) -> Verdict:
        is_seen = name in self._spelled
        return self._verdict(before, is_here=is_seen, is_anywhere=is_seen or self._catalog.chunks_spelling(name) > 0)

    def first_invented(self, statement: str, written: str) -> int | None:
        return None

    def imports_for(self, statement: str, written: str) -> list[Import]:
        return []

    def _verdict(self, before: str, *, is_here: bool, is_anywhere: bool) -> Verdict:
        if is_here or not self._site.comment or self._site.lex(before).inside:
            return Verdict.EXISTS
        if is_anywhere:
            return Verdict.ELSEWHERE
        return Verdict.UNVERIFIED if before.endswith((".", "->", "::")) else Verdict.UNDECIDED
