"""Read notebooks, saved HTML pages and PDF. Each reader raises `UnreadableError` with its reason."""

import io
import json
import logging
import re
import time
from dataclasses import replace
from html.parser import HTMLParser

from moorline_indexer.documents.blocks import Block, fenced
from moorline_indexer.documents.markup import markdown_blocks, paragraphs
from moorline_indexer.errors import first_line
from moorline_indexer.workspace.reading import UnreadableError, decode, normalize

# A PDF can be made to take for ever, and one file must not hold up the index.
_MAX_PDF_SECONDS = 60.0
# Browsers look for a page's encoding only near its start.
_HEAD_BYTES = 2_000
_CHARSET = re.compile(rb"(?i)<meta[^>]{0,200}charset=")
# What these hold is not shown, or is the same on every page of a site.
_NOT_CONTENT = ("script", "style", "nav", "noscript", "svg", "template", "footer", "title")
# The tags that start a new block of text.
_BREAKS = re.compile(r"p|div|li|tr|h[1-6]|pre|section|article|blockquote|table|ul|ol|dt|dd|br|main|header|body")


def notebook_blocks(data: bytes) -> list[Block]:
    """Outputs are left out. A cell is cited by the lines that hold it in the file."""
    text = decode(data)
    try:
        cells = [(cell["cell_type"], normalize("".join(cell.get("source", "")))) for cell in json.loads(text)["cells"]]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UnreadableError(f"is not a valid notebook ({first_line(error)})") from error
    starts = [row for row, line in enumerate(text.split("\n"), 1) for _ in range(line.count('"cell_type":'))]
    starts += [text.rstrip().count("\n") + 1] * (len(cells) + 1)
    blocks = []
    for (kind, source), start, end in zip(cells, starts, starts[1:], strict=False):
        parts = markdown_blocks(fenced(source) if kind == "code" else source) if source.strip() else ()
        blocks += [replace(part, line=start, end_line=max(start, end - 1)) for part in parts]
    return blocks


def html_blocks(data: bytes) -> list[Block]:
    page = _Page()
    text = decode(data, names_its_encoding=_CHARSET.search(data, 0, _HEAD_BYTES) is not None)
    page.feed(text.replace("<![", "<!-["))  # the parser raises on a marked section that it does not know
    page.close()
    page.finish()
    return page.blocks


def pdf_blocks(data: bytes) -> list[Block]:
    """Cited by page. Lines count from the top of that page."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its messages quote the document
    blocks: list[Block] = []
    deadline = time.thread_time() + _MAX_PDF_SECONDS
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise UnreadableError("is encrypted")
        for number, page in enumerate(reader.pages, 1):
            if time.thread_time() > deadline:
                raise UnreadableError(f"takes more than {_MAX_PDF_SECONDS:g} s to read")
            text = normalize(page.extract_text()).replace("\0", "")
            blocks += [replace(block, page=number) for block in paragraphs(text)]
    except UnreadableError:
        raise
    except pypdf.errors.DependencyError as error:
        raise UnreadableError("is encrypted") from error
    except Exception as error:  # a damaged file can fail anywhere inside the library
        raise UnreadableError(f"is a damaged PDF ({first_line(error)})") from error
    if not any(block.text.strip() for block in blocks):
        raise UnreadableError("has no text, as a scanned document has none; run OCR on it")
    return blocks


class _Page(HTMLParser):
    """Gathers the visible text of an HTML page into blocks, each with its lines in the file."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self._text: list[str] = []
        self._start = 0
        self._end = 0
        self._tag = ""
        self._skipping = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _NOT_CONTENT:
            self._skipping = self._skipping or tag
        elif _BREAKS.fullmatch(tag) and self._tag != "pre":
            self.finish()
            self._tag = tag
        elif tag in ("td", "th"):
            self._text.append(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._skipping:
            self._skipping = ""
        elif tag == "pre" or (_BREAKS.fullmatch(tag) and self._tag != "pre"):
            self.finish()

    def handle_data(self, data: str) -> None:
        if not self._skipping:
            if data.strip():
                self._start = self._start or self.getpos()[0]
                self._end = self.getpos()[0] + data.rstrip().count("\n")
            self._text.append(data)

    def finish(self) -> None:
        raw = normalize("".join(self._text))
        tag = self._tag
        start = self._start
        self._text = []
        self._tag = ""
        self._start = 0
        if text := " ".join(raw.split()):
            level = int(tag[1]) if re.fullmatch(r"h\d", tag) else 0
            body = fenced(raw) if tag == "pre" else text + "\n"
            self.blocks.append(Block(body, start, self._end, text.rstrip("¶# ") if level else "", level))
