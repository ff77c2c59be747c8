"""Score each line of the gathered passages by how much the line being written is likely to resemble it."""

import keyword
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from moorline_indexer.words import names_in, split_name
from moorline_server.completion.candidates import Passage, Route
from moorline_server.completion.grounds import PYTHON_NAMES, Grounds
from moorline_server.completion.lexing import prose_rows
from moorline_server.completion.network import Matrix, load_network
from moorline_server.completion.site import Site
from moorline_server.completion.slots import Role, cut_last_name, slot_after

FEATURES = (
    "starts alike", "shared ending", "typed length", "typed names", "last line", "last line equal", "line before last",
    "lines above", "names of last line", "names of function", "locals", "unused local", "unused global", "calls unused",
    "member", "names out of scope", "function name", "function words", "words in line", "same class", "same file",
    "same folder", "same function", "already written", "nearness", "is below", "indent step", "first in body", "length",
    "is header", "is import", "is fragment", "is return", "exact", "definition", "words", "rank", "meaning",
)  # fmt: skip
LEXEME = re.compile(r"\w+|\S")
_MAX_LINE_CHARACTERS = 200
_DEFINITION = re.compile(r"(?:async )?(def|class) (\w+)")
_BARE_NAME = re.compile(r"""(?<![\w."'])[^\W\d]\w*+(?![="'])""")
_COMMENTS = ("#", "// ", "///", "/*", "* ", "*/")
_KEYWORDS = frozenset(keyword.kwlist)


class Line(NamedTuple):
    row: int  # in its passage
    text: str  # stripped
    indent: int
    names: frozenset[str]
    bare_names: frozenset[str]
    function: str
    owner: str


@dataclass(frozen=True)
class Ranking:
    lines: Sequence[Line]
    passages: Sequence[Passage]  # of each line
    scores: Matrix  # between 0 and 1

    @cached_property
    def best_first(self) -> list[int]:
        order: list[int] = np.argsort(-self.scores, kind="stable").tolist()
        return order


def rank(site: Site, grounds: Grounds, passages: Sequence[Passage]) -> Ranking:
    lines, owners, features = describe(site, grounds, passages)
    return Ranking(lines, owners, 1 / (1 + np.exp(-load_network("lines", FEATURES)(features))))


@lru_cache(maxsize=1_024)
def code_lines(text: str, symbol: str = "") -> tuple[Line, ...]:
    """The lines of a passage that hold code."""
    rows = text.split("\n")
    prose = prose_rows(rows)
    owner, _, function = symbol.rpartition(".")
    lines = []
    for row, raw in enumerate(rows):
        stripped = raw.strip()
        if (
            stripped
            and not stripped.startswith(_COMMENTS)
            and row not in prose
            and len(stripped) <= _MAX_LINE_CHARACTERS
        ):
            if stripped[0] in "adc" and (definition := _DEFINITION.match(stripped)):
                is_class = definition[1] == "class"
                owner, function = (definition[2], "") if is_class else (owner * raw[0].isspace(), definition[2])
            lines.append(Line(row, stripped, len(raw) - len(raw.lstrip()), *_names_of(stripped), function, owner))
    return tuple(lines)


@lru_cache(maxsize=30_000)
def _names_of(line: str) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(names_in(line)), frozenset(_BARE_NAME.findall(line)) - PYTHON_NAMES


def describe(site: Site, grounds: Grounds, passages: Sequence[Passage]) -> tuple[list[Line], list[Passage], Matrix]:
    """Every candidate line, its passage, and a row of `FEATURES` for it."""
    groups = [code_lines(passage.chunk.text, passage.chunk.symbol) for passage in passages]
    lines = [line for group in groups for line in group]
    owners = [passage for passage, group in zip(passages, groups, strict=True) for _ in group]
    if not lines:
        return [], [], np.zeros((0, len(FEATURES)), np.float32)
    table = _Table(site, grounds, lines, [len(group) for group in groups], passages[0])
    columns = table.of_text() | table.of_names() | table.of_passages(passages)
    return (
        lines,
        owners,
        np.stack([np.broadcast_to(columns[name], len(lines)) for name in FEATURES], 1).astype(np.float32),
    )


class _Table:
    """Computes each feature for all lines at once."""

    def __init__(self, site: Site, grounds: Grounds, lines: list[Line], sizes: list[int], top: Passage) -> None:
        """`top` is the open file's text above the cursor."""
        above = lines[: sizes[0]]
        self._site, self._grounds, self._lines, self._sizes, self._above = site, grounds, lines, sizes, above
        self._place = np.concatenate([np.arange(size) for size in sizes])  # of each line in its passage
        self._function = site.function.name if site.function else ""
        first_row = len(site.lines_above[: site.function.row if site.function else -10])
        offset = top.chunk.start_line - 1
        self._body = [line for line in above if line.row + offset >= first_row][-60:]
        self._typed = site.typed.lstrip()
        self._slot = slot_after(cut_last_name(site.statement)[0])

    def of_text(self) -> dict[str, Matrix]:
        lines, typed = self._lines, self._typed
        texts = [line.text for line in lines]
        endings = [typed[match.start() :] for match in LEXEME.finditer(typed)][-4:]
        indents = np.array([line.indent for line in lines])
        last = self._above[-1] if self._above else None
        step = np.sign(len(self._site.typed) - len(typed) - (last.indent if last else 0))
        written = {line.text for line in self._body}
        is_header = _column(text.startswith(("def ", "async def ", "class ", "@")) for text in texts)
        ends_header = _column(text[-1] == ":" and text.startswith(("def ", "async def ", ")")) for text in texts)
        calls = tuple(f"{name}(" for name in self._grounds.unused_globals)
        return {
            "starts alike": _column(text.startswith(typed) for text in texts) * bool(typed),
            "shared ending": _column(sum(end in text for end in endings) / 4 for text in texts),
            "typed length": _column([len(endings) / 4]),
            "last line equal": self._earlier(_column(bool(last) and text == self._above[-1].text for text in texts), 1),
            "already written": _column(text in written for text in texts),
            "indent step": _column(np.sign(indents - np.roll(indents, 1)) == step) * (self._place > 0),
            "first in body": self._earlier(ends_header, 1) * (1 if last and ends_header[len(self._above) - 1] else -1),
            "length": np.log1p(_column(map(len, texts))) * np.float32(0.25),
            "is header": is_header,
            "is import": _column(text.startswith(("import ", "from ")) for text in texts),
            "is fragment": _column(text[-1] in ",([{" or text[0] in ")]}\"'" for text in texts),
            "is return": _column(text.startswith("return") for text in texts),
            "calls unused": _column(any(call in text for call in calls) for text in texts) * (1 - is_header),
        }

    def of_names(self) -> dict[str, Matrix]:
        grounds, lines, above = self._grounds, self._lines, self._above
        members = grounds.members(self._slot).defined if self._slot.role is Role.ATTRIBUTE else frozenset[str]()
        in_body = frozenset[str]().union(*(line.names for line in self._body))
        recent = [above[-back].names if len(above) >= back else frozenset() for back in range(1, 6)]
        typed = frozenset(names_in(self._typed))
        asked = in_body.union(typed, members, grounds.local_names, grounds.unused_globals, *recent)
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
        in_scope = grounds.local_names | grounds.global_names
        wanted = frozenset(split_name(self._function))
        alike = {name: _overlap(wanted, split_name(name)) for name in {line.function for line in lines}}
        return {
            "typed names": holds @ only(typed) / (0.3 + only(typed).sum()),
            "last line": self._earlier(likeness(recent[0]), 1),
            "line before last": self._earlier(likeness(recent[1]), 2),
            "lines above": window @ all_recent / (1 + all_recent.sum()),
            "names of last line": likeness(recent[0] - _KEYWORDS),
            "names of function": holds @ only(in_body - _KEYWORDS) / (1 + sizes),
            "locals": np.log1p(holds @ only(grounds.local_names)),
            "unused local": np.minimum(1.5, holds @ only(grounds.unused_locals)),
            "unused global": np.minimum(1, holds @ only(grounds.unused_globals))
            / (1 + len(grounds.unused_globals)) ** 0.3,
            "member": np.minimum(1, holds @ only(members)),
            "names out of scope": np.log1p(_column(len(line.bare_names - in_scope) for line in lines)),
            "function name": _column(line.function == self._function for line in lines) * bool(wanted),
            "function words": _column(alike[line.function] for line in lines),
            "words in line": sum((_column(word in line.text for line in lines) for word in wanted), _column([0]))
            / (1 + len(wanted)),
        }

    def of_passages(self, passages: Sequence[Passage]) -> dict[str, Matrix]:
        site = self._site

        def spread(values: Iterable[float]) -> Matrix:
            return np.repeat(_column(values), self._sizes)

        is_here = spread(passage.chunk.path == site.path for passage in passages)
        rows = spread(passage.chunk.start_line - 1 for passage in passages) + _column(line.row for line in self._lines)
        owner = next((header.name for header in site.headers if header.kind == "class"), None)
        folder = posixpath.dirname(site.path)
        return {
            "same class": _column(line.owner == owner for line in self._lines),
            "same file": is_here,
            "same folder": spread(posixpath.dirname(passage.chunk.path) == folder for passage in passages),
            "same function": is_here * (rows < site.row) * (rows >= (site.function.row if site.function else site.row)),
            "nearness": is_here / np.log2(2 + np.abs(rows - site.row)),
            "is below": is_here * (rows > site.row),
            "exact": spread(passage.route is Route.EXACT for passage in passages),
            "definition": spread(passage.is_definition for passage in passages),
            "words": spread(passage.route is Route.WORDS for passage in passages),
            "rank": spread(1 / (1 + passage.rank) for passage in passages) * (1 - is_here),
            "meaning": spread(0 if passage.distance is None else 1 - passage.distance for passage in passages),
        }

    def _earlier(self, values: Matrix, back: int) -> Matrix:
        """Each line gets the values of the line `back` above it in its own passage."""
        shifted = np.roll(values, back, axis=0)
        shifted[self._place < back] = 0
        return shifted


def _column(values: Iterable[float]) -> Matrix:
    return np.fromiter(values, np.float32)


def _overlap(first: frozenset[str], second: Iterable[str]) -> float:
    return len(first.intersection(second)) / max(1, len(first.union(second)))
