"""Markdown, reStructuredText and plain text, as paragraphs and headings. A block's text is its lines as they are."""

import re
from collections.abc import Iterator

from moorline_indexer.documents.blocks import Block
from moorline_indexer.words import split_lines

_HASHED = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_RULE = re.compile(r"([=\-~^\"'*+#_])\1{2,}\s*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([\w+#-]*)")


def markdown_blocks(text: str) -> Iterator[Block]:
    return _blocks(split_lines(text), is_markdown=True, has_headings=True)


def prose_blocks(text: str) -> Iterator[Block]:
    """A heading is underlined, and its level is the order in which its kind of line first appears."""
    return _blocks(split_lines(text), is_markdown=False, has_headings=True)


def paragraphs(text: str) -> Iterator[Block]:
    return _blocks(split_lines(text), is_markdown=False, has_headings=False)


def code_in(text: str, languages: tuple[str, ...] | None = None) -> str:
    """`text` with every line blanked but those in fences, unmarked or marked with one of `languages`."""
    lines = []
    fence = ""
    is_wanted = False
    for line in text.split("\n"):
        mark = _FENCE.match(line)
        if mark and not fence:
            fence = mark[1]
            is_wanted = languages is None or mark[2].lower() in ("", *languages)
        elif mark and mark[1].startswith(fence):
            fence = ""
        lines.append(line if fence and is_wanted and not mark else "")
    return "\n".join(lines)


def _blocks(lines: list[str], *, is_markdown: bool, has_headings: bool) -> Iterator[Block]:
    styles = ["=", "-"] if is_markdown else []
    row = 0
    while row < len(lines):
        end = _paragraph_end(lines, row, is_markdown=is_markdown)
        heading = ""
        level = 0
        first = row + bool(not is_markdown and _RULE.fullmatch(lines[row]))  # a title may have a line above it too
        if is_markdown and (hashed := _HASHED.match(lines[row])):
            end = row + 1
            heading = hashed[2].rstrip("# \t")
            level = len(hashed[1])
        elif has_headings and first + 1 < end and lines[first].strip() and _RULE.fullmatch(lines[first + 1]):
            style = lines[first + 1][0] * (1 + first - row)
            if style in styles or not is_markdown:
                styles += [] if style in styles else [style]
                end = first + 2
                heading = lines[first].strip()
                level = styles.index(style) + 1
        while end < len(lines) and not lines[end].strip():
            end += 1
        yield Block("".join(lines[row:end]).removesuffix("\n") + "\n", row + 1, end, heading, level)
        row = end


def _paragraph_end(lines: list[str], row: int, *, is_markdown: bool) -> int:
    if is_markdown and (fence := _FENCE.match(lines[row])):
        closers = (end for end in range(row + 1, len(lines)) if lines[end].lstrip().startswith(fence[1]))
        return next(closers, len(lines) - 1) + 1
    end = row + 1
    while end < len(lines) and lines[end].strip() and lines[row].strip():
        if is_markdown and (_HASHED.match(lines[end]) or _FENCE.match(lines[end])):
            break
        end += 1
    return end
