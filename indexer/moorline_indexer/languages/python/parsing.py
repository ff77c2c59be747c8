"""Read Python's expressions, `# type:` comments and import statements."""

import re

from tree_sitter import Node, Parser

from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.languages import PYTHON, grammar_of
from moorline_indexer.syntax.parsing import text_of

# A longer receiver is a table of data, whose type is not worth the time.
_MAX_EXPRESSION_CHARACTERS = 2_000
_COMMENTED_SIGNATURE = re.compile(r"# *type: *\((.*)\) *->([^#]*)")
_COMMENTED_TYPE = re.compile(r"# *type:(?! *ignore)([^#]*)")


def parse_expression(text: str) -> Node | None:
    """The expression that `text` is, if it is one."""
    root = Parser(grammar_of(PYTHON)).parse(f"({text[:_MAX_EXPRESSION_CHARACTERS]}\n)".encode()).root_node
    if root.has_error or root.named_child_count != 1:
        return None
    wrapper = root.named_children[0].named_children[0]
    return wrapper.named_children[0] if wrapper.type == "parenthesized_expression" else None


def commented_signature(function: Node) -> tuple[list[Node], Node | None]:
    """The types of a function's parameters, which may leave out `self`, and the type that it returns."""
    comments = (_COMMENTED_SIGNATURE.match(text_of(child)) for child in function.children if child.type == "comment")
    if (found := next(filter(None, comments), None)) is None:
        return [], None
    listed = parse_expression(f"[{found[1]}]") if found[1].strip() != "..." else None
    return listed.named_children if listed else [], parse_expression(found[2])


def commented_type(assignment: Node) -> Node | None:
    """The type that a comment at the end of an assignment's line gives."""
    comment = assignment.parent and assignment.parent.next_sibling
    is_on_its_line = comment and comment.type == "comment" and comment.start_point[0] == assignment.end_point[0]
    found = _COMMENTED_TYPE.match(text_of(comment)) if is_on_its_line else None
    return parse_expression(found[1]) if found else None


def read_imports(statement: Node) -> list[tuple[Import, Node]]:
    """Each import of the statement, with the node that names it."""
    origin = statement.child_by_field_name("module_name")
    parts = statement.children_by_field_name("name")
    parts += [child for child in statement.named_children if child.type == "wildcard_import"]
    is_future = statement.type == "future_import_statement"
    imports = []
    for part in parts:
        alias = part.child_by_field_name("alias")
        target = _dotted(part.child_by_field_name("name") or part)
        module, name = (_dotted(origin), target) if origin else ("__future__", target) if is_future else (target, "")
        imports.append((Import(module, name, text_of(alias), part.start_point[0] + 1), alias or part))
    return imports


def statement_of(imported: Import) -> str:
    statement = f"from {imported.module} import {imported.name}" if imported.name else f"import {imported.module}"
    return f"{statement} as {imported.alias}" if imported.alias else statement


def _dotted(node: Node) -> str:
    return "".join(text_of(node).replace("\\", "").split())
