"""Where a new import goes in a Python file, and how it is written there: as the file's other imports are."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from moorline_indexer.languages.python.parsing import read_imports, statement_of
from moorline_indexer.languages.python.typeshed import standard_modules
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.syntax.parsing import UnparsableError, last_row, parse, text_of
from moorline_indexer.words import split_lines
from moorline_server.languages.words import BARE_NAME

_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
# Black's and Ruff's default. A file with longer lines among its first ones is allowed as much.
_LINE_CHARACTERS = 88
# How files sort the names of one statement: constants, classes and the rest; by character; in any letter case.
_ORDERS: tuple[Callable[[str], str], ...] = (
    lambda name: f"{name[0].islower():d}{not name.isupper() or len(name) == 1:d}{name.lower()}", str, str.lower,
)  # fmt: skip
# Imports stand above the first definition, so the rest of a long file is not parsed.
_FIRST_DEFINITION = re.compile(r"^\n(?:def |class |async def |@\w)[^\n]*[(:]", re.MULTILINE)
_CHANGES_THE_PATH = re.compile(r"\bsys\.path(?:\.(?:insert|append|extend)\(|(?:\[.*\])? *\+?=(?!=))|\baddsitedir\(")
_PREPARES = re.compile(r"[\w.]+\(|os\.environ\[")
_STANDARD = 1  # the section of the standard library, which needs no set-up


@dataclass(frozen=True)
class _Statement:
    """An import statement at the top level."""

    start: int
    end: int  # one past its last row
    imports: tuple[Import, ...]


def with_imports(path: str, text: str, statements: Sequence[str]) -> str:
    """A statement that is no import adds nothing."""
    first = _FIRST_DEFINITION.search(text)
    end = first.start() + 1 if first and not lex(text[: first.start()], PYTHON).inside else len(text)
    lines = split_lines(text[:end])
    for found in (it for statement in statements for it in _statements(_nodes(statement))):
        for imported in found.imports:
            _add(imported, lines, path, has_code_below=first is not None)
    return "".join(lines) + text[end:]


def _add(imported: Import, lines: list[str], path: str, *, has_code_below: bool) -> None:
    nodes = _nodes("".join(lines))
    if any(statement_of(it) == statement_of(imported) for found in _statements(nodes) for it in found.imports):
        return
    row, header = _header(nodes)
    if _section(imported, path) > _STANDARD and (set_up := _last_set_up(nodes, imported)):
        row = last_row(set_up) + 1
        header = _header(nodes[nodes.index(set_up) + 1 :])[1]
    if not header:
        is_followed_closely = bool(lines[row].strip()) if row < len(lines) else has_code_below
        _insert(lines, row, "\n" * bool(row) + statement_of(imported) + "\n" + "\n" * is_followed_closely)
    elif (host := _host(imported, header)) and (joined := _joined(imported, host, lines)):
        lines[host.start : host.end] = joined
    else:
        _insert(lines, *_own_line(imported, header, lines, path))


def _insert(lines: list[str], row: int, text: str) -> None:
    if row and not lines[row - 1].endswith("\n"):
        lines[row - 1] += "\n"
    lines[row:row] = split_lines(text)


def _nodes(text: str) -> list[Node]:
    try:
        return parse(text, PYTHON, being_edited=True).root_node.named_children
    except UnparsableError:
        return []


def _statements(nodes: Sequence[Node]) -> Iterator[_Statement]:
    for node in nodes:
        if node.type in _IMPORTS and (imports := tuple(imported for imported, _ in read_imports(node))):
            yield _Statement(node.start_point[0], last_row(node) + 1, imports)


def _header(nodes: list[Node]) -> tuple[int, list[_Statement]]:
    """The row after the opening comments and the docstring, and the imports that come before any other code."""
    row = 0
    has_code = False
    header = list[Node]()
    for node in nodes:
        is_docstring = not has_code and node.type == "expression_statement" and node.children[0].type == "string"
        if is_docstring or (node.type == "comment" and not has_code and node.start_point[0] == row):
            row = last_row(node) + 1
            has_code = is_docstring
        elif node.type in _IMPORTS:
            header.append(node)
            has_code = True
        elif node.type != "comment" and not (node.text or b"").startswith(b"__"):  # as in `__version__ = "1"`
            break
    return row, list(_statements(header))


def _last_set_up(nodes: list[Node], imported: Import) -> Node | None:
    """The last statement that imports depend on, above any use of the new name.

    It changes `sys.path`, or is one like `django.setup()` that the author has put above an import.
    """
    found = None
    prepares = None
    for node in nodes:
        if node.type in _IMPORTS:
            found = prepares or found
        elif node.type != "comment":
            code = lex(text_of(node), PYTHON).code
            if imported.bound_name in BARE_NAME.findall(code):
                break
            found = node if _CHANGES_THE_PATH.search(code) else found
            prepares = node if prepares or _PREPARES.match(code) or found == node else None
    return found


def _host(imported: Import, header: list[_Statement]) -> _Statement | None:
    """The statement to join, unless the file gives each name a line of its own."""
    plain = [it for it in header if all(one.name not in ("", "*") and not one.alias for one in it.imports)]
    modules = [it.imports[0].module for it in plain]
    is_one_to_a_line = len(set(modules)) < len(modules) and all(len(it.imports) == 1 for it in plain)
    if is_one_to_a_line or not imported.name or imported.alias:
        return None
    return next((it for it in plain if it.imports[0].module == imported.module), None)


def _joined(imported: Import, host: _Statement, lines: list[str]) -> list[str]:
    """The host's lines with the name among them. None if the host is written in some unusual way."""
    names = [it.name for it in host.imports]
    old = lines[host.start : host.end]
    order = next((key for key in _ORDERS if names == sorted(names, key=key)), None)
    place = sum(order(name) < order(imported.name) for name in names) if order else len(names)
    if len(old) == 1 and (found := re.fullmatch(r"(from +\S+ +import) [^#;]*?( *#.*)?\n?", old[0])):
        names.insert(place, imported.name)
        line = f"{found[1]} {', '.join(names)}"
        if len(line) <= max(_LINE_CHARACTERS, *map(len, lines[: host.end + 50])):
            return [f"{line}{found[2] or ''}\n"]
        return [f"{found[1]} ({found[2] or ''}\n", *(f"    {name},\n" for name in names), ")\n"]
    rows = [it.line - 1 - host.start for it in host.imports]
    if len(set(rows)) < len(rows) or not all(re.fullmatch(r"\s+\w+,?\s*(?:#.*\n)?", old[row]) for row in rows):
        return []
    old[rows[-1]] = re.sub(r"^(\s+\w+),?", r"\1,", old[rows[-1]])
    indent = old[rows[0]].removesuffix(old[rows[0]].lstrip())
    old.insert(rows[place - 1] + 1 if place else rows[0], f"{indent}{imported.name},\n")
    return old


def _own_line(imported: Import, header: list[_Statement], lines: list[str], path: str) -> tuple[int, str]:
    """Sorted into its section, as isort would. A new section is set apart if the file's others are."""
    section = _section(imported, path)
    line = statement_of(imported) + "\n"
    peers = [it for it in header if _section(it.imports[0], path) == section]
    earlier = [it for it in peers if _sort_key(it.imports[0]) <= _sort_key(imported)]
    if peers:
        return earlier[-1].end if earlier else peers[0].start, line
    above = [it for it in header if _section(it.imports[0], path) < section]
    is_spaced = any(not row.strip() for row in lines[header[0].start : header[-1].end])
    gap = "\n" * (is_spaced or header[-1].imports[0].module == "__future__")
    return (above[-1].end, gap + line) if above else (header[0].start, line + gap)


def _section(imported: Import, path: str) -> int:
    """`__future__`, the standard library, other packages, the file's own package, and relative imports."""
    top = imported.module.partition(".")[0]
    tests = (top == "__future__", top in standard_modules(None), bool(top) and top not in path.split("/"), bool(top))
    return (*tests, True).index(True)


def _sort_key(imported: Import) -> tuple[object, ...]:
    dots = len(imported.module) - len(imported.module.lstrip("."))
    return bool(imported.name), -dots, imported.module.lower(), imported.name.lower()
