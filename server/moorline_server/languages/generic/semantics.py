"""Semantics for languages that have no resolver: what is spelled nearby, and in the workspace."""

from collections import Counter
from functools import cached_property

from moorline_indexer.languages.buffers import analyse_buffer
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.store.catalog import StoredChunk
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.words import names_in
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.name_set import name_set
from moorline_server.analysis.semantics import Scope, Signature, Verdict
from moorline_server.analysis.slots import Slot, cut_last_name, expression_slot
from moorline_server.languages.words import NOT_CALLEES

# Outside a function, the names on this many lines above count as local.
_NEARBY_LINES = 30
# With more definitions of one name than this, a name alone cannot say which is meant.
_MAX_NAMESAKES = 2
# The start of a long definition tells how it is used. The rest would only crowd a prompt.
_MAX_DEFINITION_LINES = 40


def without_the_line(context: CursorContext) -> str:
    return context.text_above + context.suffix[len(context.line_suffix) :]


def chunk_of(path: str, text: str, first: int, last: int, symbol: str) -> StoredChunk:
    """A definition's code, by its first and last row in the file's text, with secrets masked."""
    return chunk_in(path, mask_secrets(text, path).split("\n", first + _MAX_DEFINITION_LINES + 1), first, last, symbol)


def chunk_in(path: str, lines: list[str], first: int, last: int, symbol: str) -> StoredChunk:
    """The same, of lines that are masked already."""
    last = min(max(first, last), first + _MAX_DEFINITION_LINES)
    return StoredChunk(path, first + 1, last + 1, symbol, "\n".join(lines[first : last + 1]))


class PlainSemantics:
    """Knows names by their spelling alone, and so rules nothing out."""

    def __init__(self, resolver: Resolver, context: CursorContext) -> None:
        self._catalog = resolver.sources.catalog
        self._context = context
        self._text = resolver.sources.text_of(context.path)

    @cached_property
    def scope(self) -> Scope:
        context = self._context
        counts = Counter(names_in(self._text))
        nearby = context.lines_above[context.function.row if context.function else -_NEARBY_LINES :]
        imports = analyse_buffer(context.path, self._text).outline.imports
        return Scope(
            local_names=frozenset(names_in("\n".join(nearby))),
            global_names=frozenset(counts),
            unused_globals=frozenset(name for found in imports if counts[name := found.alias or found.name] == 1),
        )

    def slot_after(self, before: str) -> Slot:
        return expression_slot(before, self._context.language, NOT_CALLEES)

    def members(self, slot: Slot) -> frozenset[str]:
        return frozenset()

    def signature(self, callee: str) -> Signature:
        return Signature()

    def kinds(self, expression: str) -> frozenset[str]:
        return frozenset()

    def definitions(self, expression: str) -> list[StoredChunk]:
        family = self._context.language.family
        named = self._catalog.symbols_named(cut_last_name(expression)[1])
        found = [stored for stored in named if language_of(stored.path).family == family]
        chunks = (self._catalog.chunk_at(it.path, it.symbol.line) for it in found if len(found) <= _MAX_NAMESAKES)
        return [chunk for chunk in chunks if chunk]

    def member_definitions(self, receiver: str, prefix: str, limit: int) -> list[StoredChunk]:
        return []

    def verify_prefix(self, before: str, prefix: str) -> Verdict:
        if name_set(self.scope.global_names).starting(prefix) or not self._is_code(before, prefix):
            return Verdict.EXISTS
        return Verdict.ELSEWHERE if self._catalog.spells_prefix(prefix) else _unseen_after(before)

    def verify(self, before: str, name: str, after: str) -> Verdict:
        if name in self.scope.global_names or not self._is_code(before, name):
            return Verdict.EXISTS
        return Verdict.ELSEWHERE if self._catalog.chunks_spelling(name) else _unseen_after(before)

    def first_invented(self, statement: str, text: str) -> int | None:
        return None

    def importable(self, before: str, prefix: str, limit: int) -> list[str]:
        return []

    def imports_for(self, statement: str, text: str) -> list[str]:
        return []

    def _is_code(self, before: str, name: str) -> bool:
        return bool(self._context.language.grammar) and not name[0].isdigit() and not self._context.lex(before).inside


def _unseen_after(before: str) -> Verdict:
    """A member that nothing spells is doubtful. Any other new name may be one that is being defined."""
    return Verdict.UNVERIFIED if before.endswith((".", "->", "::")) else Verdict.UNDECIDED
