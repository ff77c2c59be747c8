"""Cut a file into chunks at its definitions. Joined in order, the chunks are exactly the file."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

from tree_sitter import Node, Tree

from moorline_indexer.syntax.languages import Blocks, Language
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.words import split_lines

# About what the default embedder reads of a text (256 tokens).
TARGET_CHARACTERS = 1_400
# One statement or docstring is kept whole up to here; a longer one is cut between lines.
MAX_CHARACTERS = 6_000
# How the names of nodes that hold statements end, in all the grammars.
_BLOCKS = (
    "module", "program", "source_file", "_unit", "chunk", "block", "body", "_list", "compound_statement",
    "body_statement", "statements", "do_group",
)  # fmt: skip
_NOT_BLOCKS = ("argument_list", "parameter_list", "expression_list", "pattern_list")
# Besides its comments, the lines that belong to the definition below them: in a block comment, or an attribute.
_LEADS_IN_WITH_BRACES = ("/*", "* ", "*/", "*\n", "#[", "@")


@dataclass(frozen=True)
class Chunk:
    """Whole lines of a file, which are searched and retrieved as one."""

    start_line: int  # from 1
    end_line: int
    symbol: str  # the qualified name of the definition that it is, or is a part of
    text: str
    page: int = 0  # in a PDF


def chunk(tree: Tree, text: str, symbols: Sequence[Symbol], language: Language) -> list[Chunk]:
    if not text.strip():
        return []
    lines = split_lines(text)
    offsets = [0, *accumulate(map(len, lines))]
    chunks = []
    for owner, group in groupby(enumerate(_owners(lines, symbols, language)), key=lambda pair: pair[1]):
        rows = [row for row, _ in group]
        for start, end in _split(tree.root_node, offsets, rows[0], rows[-1] + 1):
            chunks.append(Chunk(start + 1, end, owner[0], text[offsets[start] : offsets[end]]))
    return chunks


def _owners(lines: list[str], symbols: Sequence[Symbol], language: Language) -> list[tuple[str, int]]:
    """For each row, its innermost definition. That takes the comments above it and the blank lines below."""
    owners = [("", 0)] * len(lines)
    for symbol in symbols:
        if symbol.kind in ("class", "function", "method") and not symbol.is_local:
            start, end = symbol.start_line - 1, min(symbol.end_line, len(lines))
            leads_in = (language.comment, *(_LEADS_IN_WITH_BRACES if language.blocks is Blocks.BRACED else ()))
            while start and lines[start - 1].lstrip().startswith(leads_in):
                start -= 1
            owners[start:end] = [(symbol.qualified, symbol.line)] * (end - start)
    first = next(row for row, line in enumerate(lines) if line.strip())
    for row, line in enumerate(lines):
        if not line.strip():
            owners[row] = owners[max(first, row - 1)]
    return owners


def _split(root: Node, offsets: list[int], start: int, end: int) -> Iterator[tuple[int, int]]:
    """Ranges of rows near the target size, cut between statements, as little nested as can be."""
    if offsets[end] - offsets[start] > TARGET_CHARACTERS:
        depths = _statement_depths(root, start, end)
        rows = sorted(depths)
        while offsets[end] - offsets[start] > TARGET_CHARACTERS:
            soon, target, limit = (
                bisect_right(offsets, offsets[start] + size) - 1
                for size in (TARGET_CHARACTERS // 3, TARGET_CHARACTERS, MAX_CHARACTERS)
            )
            first = bisect_left(rows, max(soon, start + 1))
            if fitting := rows[first : bisect_right(rows, target)]:
                cut = min(fitting, key=lambda row: (depths[row], -row))
            elif first < len(rows) and rows[first] <= limit:
                cut = rows[first]
            else:
                cut = end if end <= limit else max(limit, start + 1)
            if cut >= end:
                break
            yield start, cut
            start = cut
    yield start, end


def _statement_depths(root: Node, start: int, end: int) -> dict[int, int]:
    """The rows where a chunk may start. A header keeps its first statement, and a comment what follows it."""
    depths: dict[int, int] = {}
    waiting = [(root, 0)]
    while waiting:
        node, depth = waiting.pop()
        is_block = node.type.endswith(_BLOCKS) and node.type not in _NOT_BLOCKS
        previous = None
        for child in node.named_children:
            first, last = child.start_point[0], child.end_point[0]
            if first >= end:
                break
            if is_block and previous and start < first > previous.end_point[0]:
                is_explained = previous.type.endswith("comment") and previous.start_point[1] == child.start_point[1]
                depths[first] = depth + (100 if is_explained else 0)
            if first < last >= start:
                waiting.append((child, depth + is_block))
            previous = child
    return depths
