"""The definitions and imports of a file, read by its language's query.

A query captures each definition under its kind (`@class`, `@function`, `@variable`, `@attribute`), with
`@name` and, where it has them, `@body` and `@bases`. Nesting and qualified names follow from the ranges, or
from `@owner` for a method that stands outside its type. An `@import` has a `@module`, and may have a `@name` and
an `@alias`. `@local` marks a parameter or a variable that can hide a definition.
"""

import re
from dataclasses import dataclass

from tree_sitter import Node, QueryCursor, Tree

from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.languages import Language, query_of
from moorline_indexer.syntax.parsing import character_column, last_row, text_of

# A longer header is a table of data, not a signature.
MAX_SIGNATURE_CHARACTERS = 400
# Deeper nodes define nothing worth a symbol, and queries slow down sharply on them.
_MAX_QUERY_DEPTH = 60
_KINDS = ("class", "function", "variable", "attribute")
# These start above or before the definition that they hold, and belong to it.
_WRAPPERS = ("decorated_definition", "export_statement", "template_declaration", "lexical_declaration")


@dataclass(frozen=True)
class Symbol:
    """A definition. Lines count from 1; the column is that of the name, in characters from 0."""

    name: str
    qualified: str
    kind: str  # class, function, method, attribute, constant or variable
    line: int
    column: int
    start_line: int  # with decorators
    end_line: int
    signature: str
    bases: str
    is_local: bool  # defined inside a function

    @property
    def owner(self) -> str:
        """The qualified name of the definition that holds it, or nothing."""
        return self.qualified.rpartition(".")[0]


@dataclass(frozen=True)
class Outline:
    """What one file defines and imports."""

    symbols: tuple[Symbol, ...] = ()
    imports: tuple[Import, ...] = ()


def matches_in(root: Node, language: Language) -> list[dict[str, Node]]:
    cursor = QueryCursor(query_of(language))
    cursor.set_max_start_depth(_MAX_QUERY_DEPTH)
    return [{label: nodes[0] for label, nodes in found.items()} for _, found in cursor.matches(root)]


def outline(tree: Tree, text: str, language: Language, *, masked: str = "") -> Outline:
    """`masked` is the text with its secrets starred out. The outline then holds none of them either."""
    matches = matches_in(tree.root_node, language)
    source = _Source(text, masked or text)
    imports = [_import(match, source) for match in matches if "import" in match]
    definitions = [
        (kind, match)
        for match in matches
        for kind in _KINDS
        if kind in match and not (match["name"].is_missing or source.is_masked(match["name"]))
    ]
    # Of several patterns that match one name, the one that says most comes first, and stands.
    definitions.sort(key=lambda pair: (pair[1]["name"].start_byte, _KINDS.index(pair[0]), -len(pair[1])))
    named = {match["name"].start_byte: (kind, match) for kind, match in reversed(definitions)}
    definitions = [named[start] for start in sorted(named)]

    symbols: dict[tuple[str, int], Symbol] = {}
    enclosing: list[tuple[int, Symbol]] = []
    for kind, match in definitions:
        while enclosing and enclosing[-1][0] <= match["name"].start_byte:
            enclosing.pop()
        owners = [symbol for _, symbol in enclosing]
        if kind == "attribute":
            owners = [symbol for symbol in owners if symbol.kind == "class"]
        owner = owners[-1] if owners else None
        if (kind == "attribute" and not owner) or (kind == "variable" and owner and owner.kind != "class"):
            continue
        symbol = _symbol(kind, match, owner, source)
        has_scope = kind in ("class", "function")
        # A variable is defined where it is first assigned; a function may be defined again, as an overload.
        symbols.setdefault((symbol.qualified, match["name"].start_byte if has_scope else -1), symbol)
        if has_scope:
            enclosing.append((match[kind].end_byte, symbol))
    return Outline(tuple(symbols.values()), tuple(imports))


class _Source:
    """Reads the nodes of a text's tree, with stars wherever its masked copy has them."""

    def __init__(self, text: str, masked: str) -> None:
        self._lines = text.split("\n")
        pairs = enumerate(zip(self._lines, masked.split("\n"), strict=False)) if masked != text else ()
        self._masked_lines = {row: starred for row, (line, starred) in pairs if starred != line}

    def column_of(self, node: Node) -> int:
        row, byte_column = node.start_point
        return character_column(self._lines[row], byte_column)

    def text_of(self, node: Node | None, most_bytes: int | None = None) -> str:
        if node is None:
            return ""
        parts = (node.text or b"")[:most_bytes].decode(errors="ignore").split("\n")
        for number, part in enumerate(parts):
            if starred := self._masked_lines.get(node.start_point[0] + number):
                parts[number] = starred[0 if number else self.column_of(node) :][: len(part)]
        return "\n".join(parts)

    def is_masked(self, node: Node) -> bool:
        return node.start_point[0] in self._masked_lines and self.text_of(node) != text_of(node)


def _import(match: dict[str, Node], source: _Source) -> Import:
    name = source.text_of(match.get("name"))
    alias = source.text_of(match.get("alias"))
    line = (match.get("name") or match["module"]).start_point[0] + 1
    return Import(source.text_of(match["module"]).strip("\"'`<>"), name, alias, line)


def _symbol(kind: str, match: dict[str, Node], owner: Symbol | None, source: _Source) -> Symbol:
    node = match[kind]
    name = text_of(match["name"])
    whole = node.parent if node.parent and node.parent.type in _WRAPPERS else node
    header_bytes = (match["body"].start_byte if "body" in match else node.end_byte) - node.start_byte
    header = source.text_of(node, min(header_bytes, 8 * MAX_SIGNATURE_CHARACTERS))
    outside = re.search(r"\w+(?=\s*(?:[<\[]|$))", source.text_of(match.get("owner")))
    prefix = outside[0] if outside else owner.qualified if owner else ""
    if outside or (owner and owner.kind == "class"):
        kind = {"function": "method", "variable": "attribute"}.get(kind, kind)
    elif kind == "variable" and name.isupper():
        kind = "constant"
    return Symbol(
        name=name,
        qualified=f"{prefix}.{name}" if prefix else name,
        kind=kind,
        line=match["name"].start_point[0] + 1,
        column=source.column_of(match["name"]),
        start_line=whole.start_point[0] + 1,
        end_line=last_row(whole) + 1,
        signature=" ".join(header.split()).rstrip(":{; ")[:MAX_SIGNATURE_CHARACTERS],
        bases=" ".join(source.text_of(match.get("bases")).removeprefix("(").removesuffix(")").split()),
        is_local=bool(owner and (owner.is_local or owner.kind != "class")),
    )
