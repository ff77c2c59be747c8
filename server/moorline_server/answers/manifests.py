"""Look up a project's licence, or the version of its language, in the file that its tools read. Prose goes stale."""

import posixpath
import re
from collections.abc import Sequence

from moorline_indexer.search.hits import Hit
from moorline_indexer.store.catalog import Catalog
from moorline_server.languages.registry import MANIFESTS

_ASKS_FOR_VERSION = (
    r"(?i)\b(?:{0} versions?|versions? of {0}"
    r"|(?:oldest|minimum|lowest|earliest|which) {0}(?= (?:is|does|do|that|can)\b|\W*$))"
)
_NEEDS = re.compile(r"(?i)\b(?:minimum|oldest|lowest|earliest|least|support|requir|need|runs? on|compatible|target)")
_ABOUT_THE_PAST = re.compile(r"(?i)\b(?:when|why|dropped|added|removed|where|how)\b")
_ASKS_FOR_LICENCE = re.compile(
    r"(?i)\b(?:what|which)(?:(?: is|'s)(?: \S+){1,2}| open.source)? licen[cs]e(?: (?:is|does|do|of|for)\b|\W*$)"
    r"|\bhow is (?:\S+ ){1,2}licen[cs]ed"
)
_LICENCE_LINE = r"""(?!.*\bfile\b)(?:\s*license\s*=|.*"license"\s*:)\s*\S|\W*License :: """


def declared(question: str, catalog: Catalog) -> Hit | None:
    """The line of the topmost manifest that answers the question, if it is one that manifests answer."""
    if _ASKS_FOR_LICENCE.search(question):
        return _line_of([name for it in MANIFESTS for name in it.file_names], _LICENCE_LINE, catalog)
    if not _NEEDS.search(question) or _ABOUT_THE_PAST.search(question):
        return None
    for manifest in MANIFESTS:
        if re.search(_ASKS_FOR_VERSION.format(manifest.platform), question):
            return _line_of(manifest.file_names, manifest.version_line, catalog)
    return None


def _line_of(names: Sequence[str], declaration: str, catalog: Catalog) -> Hit | None:
    paths = [path for path in catalog.digests() if posixpath.basename(path) in names]
    depth = min((path.count("/") for path in paths), default=0)
    lines = (
        Hit(path, row, row, "", line.strip(), ("exact",), is_exact=True)
        for path in sorted(paths)
        if path.count("/") == depth
        for chunk in catalog.chunks_of(path)
        for row, line in enumerate(chunk.text.split("\n"), chunk.start_line)
        if re.match(declaration, line)
    )
    return next(lines, None)
