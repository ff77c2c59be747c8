"""A document is a list of blocks. They become chunks that start at headings, overlap, and keep the heading path."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from moorline_indexer.syntax.chunks import Chunk
from moorline_indexer.workspace.secrets import mask_secrets

# About what the default embedder reads of prose.
_TARGET_CHARACTERS = 1_100
# A short paragraph is repeated in the next chunk, since what follows often leans on it.
_OVERLAP_CHARACTERS = 300
# A longer heading is a paragraph that was styled as one.
_MAX_HEADING_CHARACTERS = 100


@dataclass(frozen=True)
class Block:
    """A paragraph, a heading, a fence or a record, with the lines of the file that it comes from."""

    text: str  # ends with a line end
    line: int
    end_line: int
    heading: str = ""
    level: int = 0  # of the heading, from 1
    page: int = 0


def chunks_of(blocks: Iterable[Block], path: str = "") -> tuple[Chunk, ...]:
    """With secrets masked. `path` is given where the blocks are the file's own text, and not text taken out of it."""
    chunks: list[Chunk] = []
    headings: list[Block] = []
    run: list[Block] = []

    def finish() -> None:
        if any(block.text.strip() for block in run):
            trail = " > ".join(block.heading[:_MAX_HEADING_CHARACTERS] for block in headings)
            chunks.append(Chunk(run[0].line, run[-1].end_line, trail, "".join(it.text for it in run), run[0].page))

    for block in (part for whole in _masked(list(blocks), path) for part in _parts(whole)):
        has_text = any(not earlier.level and earlier.text.strip() for earlier in run)
        is_sibling = bool(run) and 0 < block.level <= run[-1].level
        if (block.level and has_text) or is_sibling or (run and block.page != run[0].page):
            finish()
            run = []
        elif has_text and sum(len(it.text) for it in (*run, block)) > _TARGET_CHARACTERS:
            finish()
            run = run[-1:] if len(run) > 1 and len(run[-1].text) <= _OVERLAP_CHARACTERS else []
        if block.level:
            headings = [*(outer for outer in headings if outer.level < block.level), block]
        run.append(block)
    finish()
    return tuple(chunks)


def fenced(code: str, language: str = "") -> str:
    return f"```{language}\n{code.strip(chr(10))}\n```\n"


def _masked(blocks: list[Block], path: str) -> Iterator[Block]:
    """All blocks are masked as one text, since a key or a sentence can run over paragraphs and pages."""
    whole = mask_secrets("".join(block.text for block in blocks), path)
    start = 0
    for block in blocks:
        text = whole[start : start + len(block.text)]
        place = block.text.find(block.heading)
        heading = text[place : place + len(block.heading)] if place >= 0 else mask_secrets(block.heading)
        yield replace(block, text=text, heading=heading)
        start += len(text)


def _parts(block: Block) -> Iterator[Block]:
    """A long block is cut between lines, and a long line between words. Code is kept whole for longer."""
    if len(block.text) <= _TARGET_CHARACTERS * (4 if block.text.lstrip().startswith("```") else 1):
        yield block
        return
    lines = block.text.split("\n")[:-1]
    is_verbatim = len(lines) == block.end_line - block.line + 1
    for offset, line in enumerate(lines):
        pieces = textwrap.wrap(line, _OVERLAP_CHARACTERS - 1) if len(line) > _TARGET_CHARACTERS else [line]
        start, end = (block.line + offset,) * 2 if is_verbatim else (block.line, block.end_line)
        for number, piece in enumerate(pieces):
            yield Block(piece + "\n", start, end, block.heading, 0 if offset or number else block.level, block.page)
