"""Look up which version of its language a project needs, in the file that its tools read. Prose goes stale."""

import posixpath
import re

from moorline_indexer.lookup.hits import Hit
from moorline_indexer.store.catalog import Catalog

# For each language as a question names it: the files that declare its version, and the line that does.
_DECLARATIONS = {
    r"python": (("pyproject.toml", "setup.cfg", "setup.py"), r"\s*(?:requires-python|python_requires|python)\s*=.*\d"),
    r"node(?:\.?js)?": (("package.json",), r'.*"node"\s*:\s*"[^"]*\d'),
    r"go(?:lang)?": (("go.mod",), r"go \d"),
    r"rustc?": (("Cargo.toml",), r"\s*rust-version\s*="),
}
_ASKS_FOR_VERSION = (
    r"(?i)\b(?:{0} versions?|versions? of {0}"
    r"|(?:oldest|minimum|lowest|earliest|which) {0}(?= (?:is|does|do|that|can)\b|\W*$))"
)
_NEEDS = re.compile(r"(?i)\b(?:minimum|oldest|lowest|earliest|least|support|requir|need|runs? on|compatible|target)")
_ABOUT_THE_PAST = re.compile(r"(?i)\b(?:when|why|dropped|added|removed|where|how)\b")


def declared_version(question: str, catalog: Catalog) -> Hit | None:
    """The line of the topmost manifest that answers the question, if it asks which version is needed."""
    if not _NEEDS.search(question) or _ABOUT_THE_PAST.search(question):
        return None
    for language, (names, declaration) in _DECLARATIONS.items():
        if re.search(_ASKS_FOR_VERSION.format(language), question):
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
    return None
