"""JavaScript's types, from its JSDoc comments. Each is rewritten as TypeScript, and parsed where it stands."""

import re
from collections.abc import Iterator

from moorline_indexer.languages.parsed import ParsedFile, Syntax, TreePoint
from moorline_indexer.languages.typescript.scopes import is_javascript
from moorline_indexer.syntax.languages import language_of

TYPESCRIPT = language_of("any.ts")
# A tag, its type with up to two levels of braces inside, and the name after that.
_TAG = re.compile(r"@(\w+)\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}[ \t]*\[?([\w$.]*)")
_IMPORT = re.compile(r"@(import\s[^@'\"]{1,500}['\"][^'\"\n]*['\"])")
_COMMENT = re.compile(r"/\*\*.*?(?:\*/|\Z)", re.DOTALL)
_MARGIN = re.compile(r"\n[ \t]*\*(?!/)")
# Closure's `?Foo`, `!Foo`, `Foo=`, `Foo?` and `Array.<Foo>`.
_NOT_TYPESCRIPT = re.compile(r"(?:^|(?<=[<(|]))[?!]|[=?]$|\.(?=<)")
# A comment above one of these describes the function or the value inside it.
_CARRIERS = frozenset({
    "variable_declarator", "lexical_declaration", "variable_declaration", "export_statement", "assignment_expression",
    "expression_statement", "pair", "field_definition",
})  # fmt: skip


def documented_type(node: Syntax, tag: str, name: str = "") -> Syntax | None:
    """The type that the comment above a node gives in `@type`, `@returns`, or `@param` with that name."""
    return node.derived(_tags_of).get((tag, name)) if is_javascript(node) else None


def type_definitions(root: Syntax) -> Syntax:
    """A fragment that declares all of a file's `@typedef` and `@import` names."""
    comments = [_MARGIN.sub("\n", comment) for comment in _COMMENT.findall(root.file.text)]
    statements = [statement for comment in comments for statement in _statements_in(comment)]
    return ParsedFile(root.file.path, ";\n".join(statements), TYPESCRIPT, TreePoint(root, 0)).root


def _statements_in(comment: str) -> Iterator[str]:
    yield from _IMPORT.findall(comment)
    for part in comment.split("@typedef")[1:]:
        tags = _TAG.findall("@typedef" + part)
        fields = [f"{name}: {_rewritten(text)}" for tag, text, name in tags if "prop" in tag and "." not in name]
        if tags and tags[0][2]:
            yield f"type {tags[0][2]} = " + (f"{{{'; '.join(fields)}}}" if fields else _rewritten(tags[0][1]))


def _tags_of(node: Syntax) -> dict[tuple[str, str], Syntax]:
    carrier = node
    while not (comment := _comment_before(carrier)) and carrier.parent.type in _CARRIERS:
        carrier = carrier.parent
    found = {}
    for tag, text, name in _TAG.findall(_MARGIN.sub("\n", comment)):
        if tag in ("param", "type", "return", "returns"):
            statement = f"type _ = {_rewritten(text)}"
            fragment = ParsedFile(node.file.path, statement, TYPESCRIPT, TreePoint(node, node.start))
            if (alias := fragment.root.first) and (value := alias.field("value")):
                found["returns" if tag == "return" else tag, name if tag == "param" else ""] = value
    return found


def _comment_before(node: Syntax) -> str:
    before = node.node.prev_sibling
    return Syntax(node.file, before).text if before and before.type == "comment" else ""


def _rewritten(text: str) -> str:
    text = _NOT_TYPESCRIPT.sub("", " ".join(text.split()))
    return "any" if text in ("*", "") else f"({text[3:]})[]" if text.startswith("...") else text
