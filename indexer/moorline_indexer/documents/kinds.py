"""Which files are indexed, and how each kind that is not source code is read."""

import posixpath
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from moorline_indexer.documents import formats, markup, records, word
from moorline_indexer.documents.blocks import Block, chunks_of
from moorline_indexer.syntax.chunks import Chunk
from moorline_indexer.syntax.languages import PLAIN_TEXT, language_of, parsed_language_of
from moorline_indexer.workspace.reading import MAX_SOURCE_BYTES, decode, read_bytes, read_source

# Pictures and outputs make these large, though their text is not.
MAX_DOCUMENT_BYTES = 30_000_000
# A file of no known kind that is larger than this is data.
MAX_PLAIN_BYTES = 200_000
# A book or a long changelog can be larger than any source file.
_MAX_PROSE_BYTES = 2 * MAX_SOURCE_BYTES

_Reader = Callable[[bytes], Iterable[Block]]
_PROSE: dict[str, Callable[[str], Iterable[Block]]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), markup.markdown_blocks),
    **dict.fromkeys((".rst", ".txt", ".text", ".adoc"), markup.prose_blocks),
}
_DOCUMENTS: dict[str, _Reader] = {
    **dict.fromkeys((".html", ".htm"), formats.html_blocks),
    ".ipynb": formats.notebook_blocks,
    ".pdf": formats.pdf_blocks,
    ".docx": word.word_blocks,
}
_RECORDS: dict[str, _Reader] = {
    **dict.fromkeys((".jsonl", ".ndjson"), records.json_lines_blocks),
    **dict.fromkeys((".csv", ".tsv"), records.csv_blocks),
}
_DATABASES = (".sqlite", ".sqlite3", ".db")
# Not worth opening: media, archives, built and generated files, and what editors and tools leave behind.
_NEVER_TEXT = re.compile(
    r"(?:\.(?:png|jpe?g|gif|webp|ico|bmp|tiff?|svg|psd|mp[34]|wav|ogg|mov|webm|woff2?|[ot]tf|eot|zip|[gx]z|tgz|bz2|7z"
    r"|zst|tar|jar|whl|egg|py[cod]|so|dll|dylib|exe|[oa]|class|wasm|bin|dat|gguf|safetensors|onnx|pth?|np[yz]|pkl"
    r"|parquet|h5|xlsx?|pptx?|doc|mo|pot?|map|lock|sum|log|bak|orig|tmp|sw[a-p]|snap|min\.js|min\.css|vsix)"
    r"|-lock\.(?:json|yaml)|-wal|-shm|-journal|~|(?:^|/)(?:\.ds_store|\.git|\.\w*ignore|\.gitattributes|\.#[^/]*|py\.typed))$"
)


def is_wanted(path: str, *, with_records: bool) -> bool:
    """Tables of data are indexed only where the `sources` setting names them."""
    if _extension(path) in (*_RECORDS, *_DATABASES):
        return with_records
    return not _NEVER_TEXT.search(path.lower())


def is_of_known_kind(path: str) -> bool:
    """Whether the file's name promises text. Only then is the user told that it holds something else."""
    return is_document(path) or language_of(path) is not PLAIN_TEXT


def is_document(path: str) -> bool:
    """Prose or records, in which only what stands in fences is code."""
    extension = _extension(path)
    return any(extension in kind for kind in (_PROSE, _DOCUMENTS, _RECORDS, _DATABASES))


def family_of(path: str, text: str = "") -> str:
    """Files of one family can help to complete each other."""
    language = parsed_language_of(path, text)
    return language.family if language else _extension(path) or posixpath.basename(path)


def read_document(file: Path, path: str) -> tuple[Chunk, ...]:
    """The chunks of any file that has no grammar, with its secrets masked."""
    extension = _extension(path)
    if extension in _DATABASES:
        return chunks_of(records.sqlite_blocks(file))
    if split := _PROSE.get(extension):
        return chunks_of(split(decode(read_bytes(file, _MAX_PROSE_BYTES))), path)
    if read := _DOCUMENTS.get(extension) or _RECORDS.get(extension):
        return chunks_of(read(read_bytes(file, MAX_DOCUMENT_BYTES)))
    return chunks_of(markup.paragraphs(read_source(file, MAX_PLAIN_BYTES)), path)


def _extension(path: str) -> str:
    return posixpath.splitext(path)[1].lower()
