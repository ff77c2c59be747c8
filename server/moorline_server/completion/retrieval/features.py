"""The features from which the line-ranking network scores a retrieved line.

The scales in this file only bring each feature near the range 0 to 1. The weights were fitted to them, so a change
to any of them calls for `python -m training lines`.
"""

import posixpath
from collections.abc import Iterable, Sequence

import numpy as np

from moorline_indexer.words import names_in, split_name
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.recent_work import RecentWork
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.slots import Role, cut_last_name
from moorline_server.completion.network import Matrix
from moorline_server.completion.retrieval.snippet import LEXEME, Line, Snippet, Source, code_lines
from moorline_server.languages import words
from moorline_server.languages.registry import support_for

FEATURES = (
    "starts alike", "shared ending", "typed length", "typed names", "last line", "last line equal", "line before last",
    "lines above", "names of last line", "names of function", "locals", "unused local", "unused global", "calls unused",
    "member", "names out of scope", "function name", "function words", "words in line", "same class", "same file",
    "same folder", "same function", "already written", "nearness", "is below", "indent step", "first in body", "length",
    "is header", "is import", "is fragment", "is return", "exact", "definition", "words", "rank", "meaning",
    "just written", "recent file", "deleted", "deleted on this line", "resolves bare names",
)  # fmt: skip


def describe(
    context: CursorContext, semantics: Semantics, work: RecentWork, snippets: Sequence[Snippet]
) -> tuple[list[Line], list[Snippet], Matrix]:
    """Every candidate line, its snippet, and a row of `FEATURES` for it."""
    groups = [code_lines(snippet.text, snippet.symbol, context.language) for snippet in snippets]
    lines = [line for group in groups for line in group]
    owners = [snippet for snippet, group in zip(snippets, groups, strict=True) for _ in group]
    if not lines:
        return [], [], np.zeros((0, len(FEATURES)), np.float32)
    table = _FeatureTable(context, semantics, lines, [len(group) for group in groups], snippets[0])
    columns = table.of_text() | table.of_names() | table.of_snippets(snippets) | table.of_recent_work(work, snippets)
    features = np.stack([np.broadcast_to(columns[name], len(lines)) for name in FEATURES], 1)
    return lines, owners, features.astype(np.float32)


class _FeatureTable:
    """Computes each feature for all lines at once."""

    def __init__(
        self, context: CursorContext, semantics: Semantics, lines: list[Line], sizes: list[int], top: Snippet
    ) -> None:
        """`top` is the open file's text above the cursor."""
        above = lines[: sizes[0]]
        self._context = context
        self._semantics = semantics
        self._lines = lines
        self._sizes = sizes
        self._above = above
        self._place = np.concatenate([np.arange(size) for size in sizes])  # of each line in its snippet
        self._function = context.function.name if context.function else ""
        first_row = len(context.lines_above[: context.function.row if context.function else -10])
        offset = top.start_line - 1
        self._body = [line for line in above if line.row + offset >= first_row][-60:]
        self._typed = context.line_prefix.lstrip()
        self._slot = semantics.slot_after(cut_last_name(context.statement)[0])

    def of_text(self) -> dict[str, Matrix]:
        lines = self._lines
        typed = self._typed
        texts = [line.text for line in lines]
        endings = [typed[match.start() :] for match in LEXEME.finditer(typed)][-4:]
        indents = np.array([line.indent for line in lines])
        last = self._above[-1] if self._above else None
        step = np.sign(len(self._context.line_prefix) - len(typed) - (last.indent if last else 0))
        written = {line.text for line in self._body}
        is_header = _column(text.startswith(words.HEADER_STARTS) for text in texts)
        ends_header = _column(text[-1] == ":" and text.startswith(words.HEADER_END_STARTS) for text in texts)
        calls = tuple(f"{name}(" for name in self._semantics.scope.unused_globals)
        return {
            "starts alike": _column(text.startswith(typed) for text in texts) * bool(typed),
            "shared ending": _column(sum(end in text for end in endings) / 4 for text in texts),
            "typed length": _column([len(endings) / 4]),
            "last line equal": self._earlier(_column(bool(last) and text == self._above[-1].text for text in texts), 1),
            "already written": _column(text in written for text in texts),
            "indent step": _column(np.sign(indents - np.roll(indents, 1)) == step) * (self._place > 0),
            "first in body": self._earlier(ends_header, 1) * (1 if last and ends_header[len(self._above) - 1] else -1),
            "length": np.log1p(_column(map(len, texts))) * np.float32(0.25),
            "resolves bare names": _column([support_for(self._context.language).resolves_bare_names]),
            "is header": is_header,
            "is import": _column(text.startswith(words.IMPORT_STARTS) for text in texts),
            "is fragment": _column(text[-1] in ",([{" or text[0] in ")]}\"'" for text in texts),
            "is return": _column(text.startswith("return") for text in texts),
            "calls unused": _column(any(call in text for call in calls) for text in texts) * (1 - is_header),
        }

    def of_names(self) -> dict[str, Matrix]:
        semantics = self._semantics
        lines = self._lines
        above = self._above
        scope = semantics.scope
        members = semantics.members(self._slot) if self._slot.role is Role.ATTRIBUTE else frozenset[str]()
        in_body = frozenset[str]().union(*(line.names for line in self._body))
        recent = [above[-back].names if len(above) >= back else frozenset() for back in range(1, 6)]
        typed = frozenset(names_in(self._typed))
        asked = in_body.union(typed, members, scope.local_names, scope.unused_globals, *recent)
        number = {name: index for index, name in enumerate(sorted(asked))}
        pairs = [(row, number[name]) for row, line in enumerate(lines) for name in line.names & asked]
        holds = np.zeros((len(lines), len(number)), np.float32)
        holds[tuple(np.array(pairs, np.intp).reshape(-1, 2).T)] = 1
        rarity = (np.log((len(lines) + 50) / (holds.sum(0) + 1)) / 6).astype(np.float32)
        sizes = _column(len(line.names) for line in lines)

        def only(names: Iterable[str]) -> Matrix:
            weights = np.zeros_like(rarity)
            weights[[number[name] for name in names]] = 1
            weights *= rarity
            return np.asarray(weights, np.float32)

        def likeness(names: frozenset[str]) -> Matrix:
            weights = only(names)
            shared: Matrix = holds @ weights
            shared /= 0.5 + weights.sum() + 0.6 * (sizes - holds @ (weights > 0))
            return shared

        window = np.minimum(1, sum(self._earlier(holds, back) for back in range(1, 6)))
        all_recent = only(frozenset[str]().union(*recent))
        in_scope = scope.local_names | scope.global_names | words.ALWAYS_IN_SCOPE
        wanted = frozenset(split_name(self._function))
        alike = {name: _overlap(wanted, split_name(name)) for name in {line.function for line in lines}}
        return {
            "typed names": holds @ only(typed) / (0.3 + only(typed).sum()),
            "last line": self._earlier(likeness(recent[0]), 1),
            "line before last": self._earlier(likeness(recent[1]), 2),
            "lines above": window @ all_recent / (1 + all_recent.sum()),
            "names of last line": likeness(recent[0] - words.KEYWORDS),
            "names of function": holds @ only(in_body - words.KEYWORDS) / (1 + sizes),
            "locals": np.log1p(holds @ only(scope.local_names)),
            "unused local": np.minimum(1.5, holds @ only(scope.unused_locals)),
            "unused global": np.minimum(1, holds @ only(scope.unused_globals)) / (1 + len(scope.unused_globals)) ** 0.3,
            "member": np.minimum(1, holds @ only(members)),
            "names out of scope": np.log1p(_column(len(line.bare_names - in_scope) for line in lines)),
            "function name": _column(line.function == self._function for line in lines) * bool(wanted),
            "function words": _column(alike[line.function] for line in lines),
            "words in line": sum((_column(word in line.text for line in lines) for word in wanted), _column([0]))
            / (1 + len(wanted)),
        }

    def of_snippets(self, snippets: Sequence[Snippet]) -> dict[str, Matrix]:
        context = self._context
        spread = self._spread
        is_here = spread(snippet.is_part_of(context.path) for snippet in snippets)
        rows = spread(snippet.start_line - 1 for snippet in snippets) + _column(line.row for line in self._lines)
        owner = next((header.name for header in context.headers if header.kind == "class"), None)
        folder = posixpath.dirname(context.path)
        return {
            "same class": _column(line.owner == owner for line in self._lines),
            "same file": is_here,
            "same folder": spread(posixpath.dirname(snippet.path) == folder for snippet in snippets),
            "same function": is_here
            * (rows < context.row)
            * (rows >= (context.function.row if context.function else context.row)),
            "nearness": is_here / np.log2(2 + np.abs(rows - context.row)),
            "is below": is_here * (rows > context.row),
            "exact": spread(snippet.source is Source.EXACT for snippet in snippets),
            "definition": spread(snippet.is_definition for snippet in snippets),
            "words": spread(snippet.source is Source.WORDS for snippet in snippets),
            "rank": spread(1 / (1 + snippet.rank) for snippet in snippets) * (1 - is_here),
            "meaning": spread(0 if snippet.distance is None else 1 - snippet.distance for snippet in snippets),
        }

    def of_recent_work(self, work: RecentWork, snippets: Sequence[Snippet]) -> dict[str, Matrix]:
        recency = {path: 1 / (1 + age) for age, path in enumerate(work.paths)}
        is_deleted = self._spread(snippet.is_deleted for snippet in snippets)
        return {
            "just written": _column(work.lines.get(line.text, 0) for line in self._lines),
            "recent file": self._spread(recency.get(snippet.path, 0) for snippet in snippets),
            "deleted": is_deleted,
            "deleted on this line": is_deleted * bool(work.deletion and work.deletion.row == self._context.row),
        }

    def _spread(self, values: Iterable[float]) -> Matrix:
        """Each line gets its snippet's value."""
        return np.repeat(_column(values), self._sizes)

    def _earlier(self, values: Matrix, back: int) -> Matrix:
        """Each line gets the values of the line `back` above it in its own snippet."""
        shifted = np.roll(values, back, axis=0)
        shifted[self._place < back] = 0
        return shifted


def _column(values: Iterable[float]) -> Matrix:
    return np.fromiter(values, np.float32)


def _overlap(first: frozenset[str], second: Iterable[str]) -> float:
    return len(first.intersection(second)) / max(1, len(first.union(second)))
