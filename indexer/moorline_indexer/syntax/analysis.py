"""Everything that the index keeps of one file's text."""

from dataclasses import dataclass, field

from moorline_indexer.syntax.chunks import Chunk, chunk
from moorline_indexer.syntax.languages import Language
from moorline_indexer.syntax.outline import Outline, outline
from moorline_indexer.syntax.parsing import parse


@dataclass(frozen=True)
class Analysis:
    """A file's definitions and imports, and its text cut into chunks. A document has chunks alone."""

    outline: Outline = field(default_factory=Outline)
    chunks: tuple[Chunk, ...] = ()


def analyse(text: str, language: Language, *, masked: str = "", being_edited: bool = False) -> Analysis:
    """`text` is parsed, so that stars cannot break its syntax. All that is kept is cut from `masked`, if given."""
    tree = parse(text, language, being_edited=being_edited)
    found = outline(tree, text, language, masked=masked)
    return Analysis(found, tuple(chunk(tree, masked or text, found.symbols, language)))
