"""Where an accepted suggestion's imports go in Go: as goimports would put them."""

from collections.abc import Sequence
from posixpath import commonprefix

from moorline_indexer.languages.go.scopes import imports_of, path_of
from moorline_indexer.languages.go.standard import STANDARD_ROOTS
from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.syntax.languages import language_of

_RARE_ROOTS = ("debug", "expvar", "index", "plugin", "structs", "unique", "weak")  # of the standard library


def with_imports(path: str, text: str, statements: Sequence[str]) -> str:
    """In order, with the standard library in a group of its own."""
    for statement in statements:
        text = "\n".join(_with(ParsedFile(path, text, language_of(path)), statement.removeprefix("import ")))
    return text


def _with(file: ParsedFile, new: str) -> list[str]:
    lines = file.lines
    specs = imports_of(file.root)
    path = new.rpartition(" ")[2].strip('"')
    if any(spec.text == new for spec in specs):
        return lines
    grouped = [it for it in specs if lines[it.node.start_point[0]].lstrip().startswith(it.text)]
    if not grouped:
        last = specs[-1] if specs else file.root.child("package_clause")
        row = last.node.end_point[0] + 1 if last else 0
        if len(specs) == 1 and lines[row - 1] == f"import {specs[0].text}" and path_of(specs[0]) != "C":
            block = [*lines[: row - 1], "import (", f"\t{specs[0].text}", ")", *lines[row:]]
            return _with(ParsedFile(file.path, "\n".join(block), file.language), new)
        return [*lines[:row], *[""] * (not specs), f"import {new}", *lines[row:]]
    kin = [it for it in grouped if _is_standard(path_of(it)) == _is_standard(path)]
    if kin and not _is_standard(path):
        kin = _group_of(max(kin, key=lambda it: _likeness(path_of(it), path)), kin, lines)
    if earlier := [it for it in kin if path_of(it) < path]:
        row = max(earlier, key=path_of).node.end_point[0] + 1
        added = [f"\t{new}"]
    elif kin or _is_standard(path):
        row = (kin or grouped)[0].node.start_point[0]
        added = [f"\t{new}", *[""] * (not kin)]
    else:
        row = grouped[-1].node.end_point[0] + 1
        added = ["", f"\t{new}"]
    return [*lines[:row], *added, *lines[row:]]


def _group_of(spec: Syntax, specs: list[Syntax], lines: list[str]) -> list[Syntax]:
    """Those that no blank line parts from it. Many projects keep their own packages in a third group."""
    spans = ((it, sorted((it.node.start_point[0], spec.node.start_point[0]))) for it in specs)
    return [it for it, (first, last) in spans if all(map(str.strip, lines[first:last]))]


def _likeness(path: str, other: str) -> int:
    return len(commonprefix([path.split("/"), other.split("/")]))


def _is_standard(path: str) -> bool:
    """A module's own path need not have a dot either."""
    return path.partition("/")[0] in {*STANDARD_ROOTS, *_RARE_ROOTS}
