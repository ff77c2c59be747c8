"""The changes that a user could type into one file's definitions: a new name, or two parameters swapped."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.syntax.languages import language_of

KINDS = ("function", "method", "class", "parameter", "order", "field")  # Python's fields are not renamed
# By the type of the node that has the name, in the grammars of TypeScript and Go.
_KIND_OF = {
    "function_declaration": "function",
    **dict.fromkeys(["method_definition", "method_signature", "abstract_method_signature"], "method"),
    **dict.fromkeys(["method_declaration", "method_elem"], "method"),
    **dict.fromkeys(["class_declaration", "abstract_class_declaration", "interface_declaration", "type_spec"], "class"),
    **dict.fromkeys(["public_field_definition", "property_signature", "field_declaration"], "field"),
}
_HOLDS_CODE = ("statement_block", "block", "formal_parameters", "parameter_list", "object")


@dataclass(frozen=True)
class Change:
    """What the user types: `new` in place of `old`, which starts at `start` in the file."""

    kind: str
    owner: str  # the name of the definition
    path: str
    start: int
    old: str
    new: str

    def made_in(self, text: str) -> str:
        return text[: self.start] + self.new + text[self.start + len(self.old) :]


def changes_in(path: str, text: str) -> Iterator[Change]:
    """For the definitions at the top of a file, and their members."""
    return _in_python(path, text) if path.endswith(".py") else _in_typed_code(path, text)


def _in_python(path: str, text: str) -> Iterator[Change]:
    tree = ast.parse(text)
    lines = text.split("\n")
    owned = [("function", node) for node in tree.body]
    owned += [("method", node) for owner in tree.body if isinstance(owner, ast.ClassDef) for node in owner.body]

    def offset(line: int, byte_column: int) -> int:
        return sum(len(it) + 1 for it in lines[: line - 1]) + len(lines[line - 1].encode()[:byte_column].decode())

    def span(node: ast.arg) -> tuple[int, int]:
        return offset(node.lineno, node.col_offset), offset(node.end_lineno or 0, node.end_col_offset or 0)

    for kind, node in owned:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            continue
        if node.name.startswith("__") and node.name != "__init__":
            continue
        named = next(re.compile(r"(?:def|class) +").finditer(text, offset(node.lineno, node.col_offset))).end()
        if isinstance(node, ast.ClassDef):
            yield Change("class", node.name, path, named, node.name, f"{node.name}Next")
            continue
        if node.name != "__init__":
            yield Change(kind, node.name, path, named, node.name, f"{node.name}_next")
        parameters = [it for it in node.args.args if it.arg not in ("self", "cls")]
        for it in (*parameters, *node.args.kwonlyargs):
            yield Change("parameter", node.name, path, span(it)[0], it.arg, f"{it.arg}_next")
        if len(parameters) - len(node.args.defaults) >= 2:
            yield _swap(node.name, path, text, span(parameters[0]), span(parameters[1]))


def _in_typed_code(path: str, text: str) -> Iterator[Change]:
    file = ParsedFile(path, text, language_of(path))

    def span(node: Syntax) -> tuple[int, int]:
        return len(file.source[: node.start].decode()), len(file.source[: node.end].decode())

    for node in file.root.walk(lambda it: it.type not in _HOLDS_CODE):
        name = node.field("name")
        if node.type not in _KIND_OF or name is None or "identifier" not in name.type:
            continue
        if name.text != "constructor":
            yield Change(_KIND_OF[node.type], name.text, path, span(name)[0], name.text, f"{name.text}Next")
        parameters = node.children_in("parameters")
        names = [it.field("pattern", "name") for it in parameters]
        for it in (it for it in names if it and it.type == "identifier"):
            yield Change("parameter", name.text, path, span(it)[0], it.text, f"{it.text}Next")
        if len(parameters) >= 2 and all(map(_is_plain, parameters[:2])):
            yield _swap(name.text, path, text, span(parameters[0]), span(parameters[1]))


def _is_plain(parameter: Syntax) -> bool:
    """Whether it is one required parameter, with a name and a type of its own."""
    names = [*parameter.fields("pattern"), *parameter.fields("name")]
    is_required = parameter.type in ("required_parameter", "parameter_declaration") and not parameter.field("value")
    return is_required and [it.type for it in names] == ["identifier"]


def _swap(owner: str, path: str, text: str, first: tuple[int, int], second: tuple[int, int]) -> Change:
    swapped = text[slice(*second)] + text[first[1] : second[0]] + text[slice(*first)]
    return Change("order", owner, path, first[0], text[first[0] : second[1]], swapped)
