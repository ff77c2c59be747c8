"""The symbols, imports and chunks of unsaved text, which all threads share."""

import contextlib
import sys
import threading

from cachetools import LRUCache

from moorline_indexer.syntax.analysis import Analysis, analyse
from moorline_indexer.syntax.languages import parsed_language_of
from moorline_indexer.syntax.parsing import UnparsableError
from moorline_indexer.workspace.secrets import mask_secrets

_Versions = dict[str, Analysis]  # one file's, by their text, latest first
# Every open buffer is looked at for each key, so all of them must fit: this is a few hundred ordinary files.
_MAX_BYTES = 32_000_000
# A buffer is seen as it is, without the line being typed, and before and after the last edit. Older text is never seen.
_MAX_VERSIONS = 4
# An analysis with the text that it is kept under, as measured on the standard library.
_BYTES_PER_BYTE_OF_TEXT = 4


def analyse_buffer(path: str, text: str) -> Analysis:
    """Empty if the text is not source code, or cannot be parsed."""
    with _lock:
        versions = _analyses.get(path, {})
    if text not in versions:
        versions = dict([(text, _analyse(path, text)), *versions.items()][:_MAX_VERSIONS])
        with _lock:
            _analyses[path] = versions
    return versions[text]


def _analyse(path: str, text: str) -> Analysis:
    if language := parsed_language_of(path, text):
        with contextlib.suppress(UnparsableError):
            return analyse(text, language, masked=mask_secrets(text, path), being_edited=True)
    return Analysis()


def _size_of(versions: _Versions) -> int:
    return min(_BYTES_PER_BYTE_OF_TEXT * sum(map(sys.getsizeof, (versions, *versions))), _MAX_BYTES)


_analyses = LRUCache[str, _Versions](_MAX_BYTES, _size_of)
_lock = threading.Lock()
