"""Read Python's expressions and import statements."""

from tree_sitter import Node, Parser

from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.languages import PYTHON, grammar_of
from moorline_indexer.syntax.parsing import text_of

# A longer receiver is a table of data, whose type is not worth the time.
_MAX_EXPRESSION_CHARACTERS = 2_000


def parse_expression(text: str) -> Node | None:
    """The expression that `text` is, if it is one."""
    root = Parser(grammar_of(PYTHON)).parse(f"({text[:_MAX_EXPRESSION_CHARACTERS]}\n)".encode()).root_node
    if root.has_error or root.named_child_count != 1:
        return None
    wrapper = root.named_children[0].named_children[0]
    return wrapper.named_children[0] if wrapper.type == "parenthesized_expression" else None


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


def _dotted(node: Node) -> str:
    return "".join(text_of(node).replace("\\", "").split())
