"""Make a library's declaration file ready for lookups. Every name keeps its line and its column."""

import re

from moorline_indexer.languages.libraries import parsed_now
from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.typescript.scopes import ambient_in, names_bound_by
from moorline_indexer.languages.typescript.tables import exports
from moorline_indexer.workspace.secrets import mask_secrets

# Most of such a file is documentation, which would only cost time and memory.
_COMMENT = re.compile(r"^[ \t]*/\*.*?(?:\*/|\Z)", re.MULTILINE | re.DOTALL)
# What the grammar cannot parse. Each is replaced by as many bytes that it can.
_MODIFIER = re.compile(r"(?<=\bexport )type(?= \*)|(?<=[<,\s])(?:in out|in|out)(?= [A-Z][\w$]*(?:[,>]| =| extends))")
_IMPORT_TYPE = re.compile(r"""import\(["']([\w@/.:#~-]+)["']\)(?=\.)""", re.ASCII)
_INNER_GLOBAL = re.compile(r"^([ \t]*)[ \t]global \{", re.MULTILINE)


def load(path: str, text: str) -> ParsedFile:
    """With its secrets masked, and with the tables made that would take a key too long."""
    file = parsed(path, mask_secrets(without_comments(text), path))
    for table in (names_bound_by, exports, ambient_in):
        file.root.derived(table)
    return file


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda it: "\n" * it[0].count("\n") + " " * len(it[0].rpartition("\n")[2]), text)


def parsed(path: str, text: str) -> ParsedFile:
    """A `global` block inside a module is parsed as a module without a name, and an `import("a")` as a name."""
    parsable = _MODIFIER.sub(_blanked_modifier, text)
    parsable = _IMPORT_TYPE.sub(lambda it: "$" * len(it[0]), parsable)
    return parsed_now(path, text, _INNER_GLOBAL.sub(r'\1module""{', parsable))


def imported_by(name: Syntax) -> str:
    """The module that a name stands for, if its file spells it `import("a")`."""
    found = _IMPORT_TYPE.match(name.file.source[name.start : name.end + 1].decode(errors="replace"))
    return found[1] if found else ""


def _blanked_modifier(found: re.Match[str]) -> str:
    """The `in` of `[K in Keys]` stays."""
    is_modifier = found[0] == "type" or found.string[max(0, found.start() - 80) : found.start()].rstrip()[-1:] in "<,"
    return " " * len(found[0]) if is_modifier else found[0]
