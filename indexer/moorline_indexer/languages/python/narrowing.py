"""Find the `isinstance` tests that hold at a place in a function."""

from collections.abc import Iterator

from tree_sitter import Node

from moorline_indexer.syntax.parsing import text_of

_LEAVES = ("return_statement", "raise_statement", "continue_statement", "break_statement")


def narrowed_to(expression: str, use: Node) -> Node | None:
    """The class argument of the nearest `isinstance(expression, ...)` that must be true at `use`."""
    node = use
    while (parent := node.parent) and node.type != "function_definition":
        for test in _true_before(node, parent):
            arguments = test.child_by_field_name("arguments")
            if text_of(test.child_by_field_name("function")) == "isinstance" and arguments:
                parts = arguments.named_children
                if len(parts) == 2 and text_of(parts[0]) == expression:
                    return parts[1]
        node = parent
    return None


def _true_before(node: Node, parent: Node) -> Iterator[Node]:
    if parent.type in ("if_statement", "elif_clause") and node.type == "block":
        yield from _conjuncts(parent.child_by_field_name("condition"))
    elif parent.type == "boolean_operator" and node == parent.child_by_field_name("right"):
        yield from _conjuncts(parent.child_by_field_name("left")) if _is_and(parent) else ()
    elif parent.type == "conditional_expression" and node == parent.named_children[0]:
        yield from _conjuncts(parent.named_children[1])
    elif parent.type == "block" and b"isinstance" in (parent.text or b""):
        earlier = node
        while sibling := earlier.prev_named_sibling:
            earlier = sibling
            condition = earlier.child_by_field_name("condition")
            body = earlier.child_by_field_name("consequence")
            if earlier.type == "assert_statement":
                yield from _conjuncts(earlier.named_children[0])
            elif condition and condition.type == "not_operator" and body and body.named_child_count:
                yield from _conjuncts(condition.named_children[0]) if body.named_children[-1].type in _LEAVES else ()


def _conjuncts(condition: Node | None) -> Iterator[Node]:
    waiting = [condition] if condition else []
    while waiting:
        node = waiting.pop()
        if node.type == "call":
            yield node
        elif node.type == "parenthesized_expression" or (node.type == "boolean_operator" and _is_and(node)):
            waiting += node.named_children


def _is_and(operation: Node) -> bool:
    return text_of(operation.child_by_field_name("operator")) == "and"
