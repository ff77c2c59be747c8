"""Where prose speaks of a name: in a comment, a string, a template, a manual or a file of settings."""

import posixpath
import re
from collections.abc import Iterator

from moorline_indexer.syntax.languages import parsed_language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import split_name, whole_name
from moorline_server.analysis.edits import touches_secret
from moorline_server.languages.interface import Reference, SiteState

# What happened under an old name stays told under that name, and a package's metadata is generated.
_HISTORY = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|history|news|release.?notes|releases|upgrad\w+|pkg-info)\b")
# A name that is also a plain word counts only where it is written as code, or as the end of a path to code.
_CODE_BEFORE = re.compile(r"(?:[\w)\]`~]\.|[`@]|\w:|:: |\{\{ ?|\bimport )\Z")
_CODE_AFTER = re.compile(r"[(`]|\.\w")
_LEAD_CHARACTERS = 8
# An editor shows these as cells, in which a place in the file's text means nothing.
_NOTEBOOK = ".ipynb"


def mentions_in(path: str, text: str, name: str) -> Iterator[Reference]:
    """None is sure, since nothing says which definition prose means."""
    language = parsed_language_of(path, text)
    if not language and _HISTORY.search(path):
        return
    code = lex(text, language).code if language else ""
    is_plain_word = len(split_name(name)) == 1 and "_" not in name
    where = "in a comment or a string" if language else f"in {posixpath.basename(path)}"
    state = SiteState.MANUAL if path.endswith(_NOTEBOOK) else SiteState.UNSURE
    for start, end in (it.span() for it in whole_name(name).finditer(text)):
        is_as_code = _CODE_BEFORE.search(text, max(0, start - _LEAD_CHARACTERS), start) or _CODE_AFTER.match(text, end)
        if language and language.template and text.startswith("=", end):
            continue  # an attribute of a component's markup, which its language judges
        if code[start:end] != name and (is_as_code or not is_plain_word) and not touches_secret(path, text, start, end):
            yield Reference(start, end, state, f"It is only named {where}, which may mean another {name}.")
