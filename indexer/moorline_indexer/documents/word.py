"""Read a Word file as its reader sees it: with tracked insertions, tables at any depth, text boxes and notes."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from moorline_indexer.documents.blocks import Block
from moorline_indexer.errors import first_line
from moorline_indexer.workspace.reading import UnreadableError, normalize

if TYPE_CHECKING:
    from docx.document import Document

# A small archive can unpack to gigabytes. Real documents, pictures and all, stay below this.
_MAX_UNPACKED_BYTES = 100_000_000
# How both the old binary format and an encrypted file of the new one start.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# Text that was deleted or moved away, a paragraph's settings, and the copy of a text box that older readers get.
_UNSEEN = (
    f"{_W}del",
    f"{_W}moveFrom",
    f"{_W}pPr",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
_SIGNS = {f"{_W}tab": "\t", f"{_W}ptab": "\t", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
_NOTES = ("footnote", "endnote", "comment")

_Element = Any  # lxml has no types
_Notes = dict[tuple[str, str], str]  # by the tag and the id of what refers to each


def word_blocks(data: bytes) -> list[Block]:
    """Cited by section. Its "lines" are its paragraphs, and a note follows the paragraph that refers to it."""
    import docx

    if data.startswith(_COMPOUND_FILE):
        raise UnreadableError("is encrypted, or in the old Word format")
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _MAX_UNPACKED_BYTES:
            raise UnreadableError(f"unpacks to more than {_MAX_UNPACKED_BYTES:,} bytes")
        return list(_blocks(docx.Document(io.BytesIO(data))))
    except UnreadableError:
        raise
    except Exception as error:  # a damaged file can fail anywhere inside the library
        raise UnreadableError(f"is a damaged Word file ({first_line(error)})") from error


def _blocks(document: "Document") -> Iterator[Block]:
    """python-docx opens the file and knows its styles, but its own `text` leaves out all that the module names."""
    from docx.text.paragraph import Paragraph

    notes = _notes_of(document)
    number = 0
    for number, element in enumerate(_outermost(document.element.body, "p", "tbl"), 1):
        if text := normalize(_text_of(element)).strip():
            style = Paragraph(element, document).style if element.tag == f"{_W}p" else None
            heading = re.fullmatch(r"Title|Heading (\d)", (style and style.name) or "")
            level = int(heading[1] or 0) + 1 if heading else 0
            yield Block(text + "\n", number, number, text if heading else "", level)
        for reference in element.iter(*(f"{_W}{kind}Reference" for kind in _NOTES)):
            if note := notes.get((reference.tag, reference.get(f"{_W}id"))):
                yield Block(note + "\n", number, number)
    margins = (_text_of(part) for part in _parts(document, "header", "footer"))
    for text in dict.fromkeys(normalize(text).strip() for text in margins):
        yield from [Block(text + "\n", number or 1, number or 1)] if text else []


def _notes_of(document: "Document") -> _Notes:
    parts = _parts(document, *(f"{kind}s" for kind in _NOTES))
    notes = (note for part in parts for note in _outermost(part, *_NOTES))
    return {(f"{note.tag}Reference", note.get(f"{_W}id")): normalize(_text_of(note)).strip() for note in notes}


def _parts(document: "Document", *kinds: str) -> Iterator[_Element]:
    from docx.oxml.parser import parse_xml

    for relation in document.part.rels.values():
        if not relation.is_external and relation.reltype.rpartition("/")[2] in kinds:
            yield parse_xml(relation.target_part.blob)


def _outermost(parent: _Element, *names: str) -> Iterator[_Element]:
    """Looks through wrappers, such as content controls and tracked insertions."""
    for child in parent:
        if str(child.tag).removeprefix(_W) in names:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _outermost(child, *names)


def _text_of(element: _Element) -> str:
    if element.tag == f"{_W}t":
        return element.text or ""
    if element.tag == f"{_W}tr":
        return " | ".join(_text_of(cell).strip() for cell in _outermost(element, "tc")) + "\n"
    inner = "".join(_text_of(child) for child in element if child.tag not in _UNSEEN)
    if element.tag == f"{_W}p":
        return inner + "\n"
    return "\n" + inner if element.tag == f"{_W}txbxContent" else _SIGNS.get(element.tag, inner)
