"""Where an accepted suggestion's imports go in TypeScript and JavaScript."""

import re
from collections.abc import Sequence
from itertools import takewhile

from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.typescript.scopes import declared_in, names_bound_by
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.lexer import indentation
from moorline_indexer.words import names_in
from moorline_server.languages.typescript.import_style import ALIAS_STARTS, SOURCE

# A comment that describes the file, or directs a tool, stays above its imports.
_HEADER = re.compile(r"///|@license|@file|@ts-|@flow|@jsx|eslint-|(?i:copyright)")


def with_imports(path: str, text: str, statements: Sequence[str]) -> str:
    """A name joins the braces of an import from the same module, if there is one."""
    language = language_of(path, text)
    for statement in statements:
        file = ParsedFile(path, text, language)
        new = ParsedFile(path, statement, language).root.first
        if new and any(name.text not in names_bound_by(file.root) for name in declared_in(new)):
            text = _merged(file, new) or _inserted(file, new)
    return text


def _merged(file: ParsedFile, new: Syntax) -> str:
    added = _braces_of(new)
    for old in (it for run in _runs_of_imports(file, new) for it in run):
        is_alike = _source_of(old) == _source_of(new) and bool(old.child("type")) == bool(new.child("type"))
        if is_alike and added and (braces := _braces_of(old)) and (names := braces.children):
            name = added.children[0].text
            last = names[-1]
            row = last.node.start_point[0]
            gap = " " if row == braces.node.start_point[0] else "\n" + indentation(file.lines[row])
            is_sorted = [it.text.lower() for it in names] == sorted(it.text.lower() for it in names)
            following = next((it for it in names if is_sorted and it.text.lower() > name.lower()), None)
            offset, insertion = (following.start, f"{name},{gap}") if following else (last.end, f",{gap}{name}")
            return file.source[:offset].decode() + insertion + file.source[offset:].decode()
    return ""


def _inserted(file: ParsedFile, new: Syntax) -> str:
    """After the other imports, but a package before the project's own files."""
    lines = file.lines
    others = _runs_of_imports(file, new)[-1]
    if not others:
        row = _end_of_header(file)
        added = [*[""] * bool(row), new.file.text, *[""] * bool("".join(lines[row : row + 1]).strip())]
        return "\n".join([*lines[:row], *added, *lines[row:]])
    for_effect = takewhile(lambda it: not any(declared_in(it)), others)  # such as a polyfill, which must come first
    kin = others if _is_own(new) else [it for it in others if not _is_own(it)] or list(for_effect)
    row = kin[-1].node.end_point[0] + 1 if kin else others[0].node.start_point[0]
    return "\n".join([*lines[:row], new.file.text, *lines[row:]])


def _runs_of_imports(file: ParsedFile, new: Syntax) -> list[list[Syntax]]:
    """Those at the top. A statement between two runs, such as `dotenv.config()`, prepares for the later one."""
    wanted = {it.text for it in declared_in(new)}
    runs: list[list[Syntax]] = [[]]
    for statement in file.root.children:
        if statement.type == "import_statement" or _is_require(statement):
            runs[-1].append(statement)
        elif statement.type == "expression_statement" and wanted.isdisjoint(names_in(statement.text)):
            runs.append([])
        elif not _is_directive(statement):
            break
    return list(filter(None, runs)) or [[]]


def _is_own(statement: Syntax) -> bool:
    return _source_of(statement).startswith((".", *ALIAS_STARTS))


def _end_of_header(file: ParsedFile) -> int:
    """The row after a shebang, `"use client"` and the comments that do not describe the first definition."""
    row = 0
    for node in (Syntax(file, it) for it in file.root.node.named_children):
        after = node.node.end_point[0] + 1
        if node.type != "comment" and not _is_directive(node):
            break
        if node.type != "comment" or _HEADER.search(node.text) or not "".join(file.lines[after : after + 1]).strip():
            row = after
    return row


def _is_directive(statement: Syntax) -> bool:
    is_string = statement.type == "expression_statement" and statement.children[0].type == "string"
    return is_string or statement.type == "hash_bang_line"


def _is_require(statement: Syntax) -> bool:
    if statement.type == "expression_statement":
        return statement.text.startswith("require(")
    values = (it.text_in("value") for it in statement.children)
    return statement.type.endswith("declaration") and any(it.startswith("require(") for it in values)


def _source_of(statement: Syntax) -> str:
    found = SOURCE.search(statement.text)
    return found["specifier"] if found else statement.text_in("source")[1:-1]


def _braces_of(statement: Syntax) -> Syntax | None:
    return statement.first.child("named_imports", "object_pattern") if statement.first else None
