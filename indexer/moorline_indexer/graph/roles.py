"""What a name does where it stands, in any language: it is called, imported, inherited from, or only used."""

import re
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

_OPENS_A_CALL = re.compile(r"\s*(?:<[\w\s,.<>\[\]|]*>|!|\?\.)?[(`]")
_BASES = re.compile(
    r"heritage|superclass|super_interfaces|extends_|implements_|base_class|trait_bounds|base_list|base_clause"
    r"|class_interface_clause|delegation_specifier|inheritance_specifier"
)
_IMPORTS = re.compile(r"import|export_specifier|use_declaration|using_directive")
_DECLARATIONS = ("_definition", "_declarator", "_declaration", "_signature", "method_elem", "method")
# Besides brackets, these make a call: a decorator, a component's tag, `new Plot`, and a shell's or Ruby's command.
_CALLERS = ("decorator", "jsx_opening_element", "jsx_self_closing_element", "new_expression", "command_name")
_QUALIFIED = {"attribute": "attribute", "member_expression": "property", "selector_expression": "field"}
# A name lies at most this deep inside the import or the list of bases that it belongs to.
_MAX_DEPTH = 4


def role_of(name: Node, rest_of_line: str) -> str:
    """One of `call`, `import`, `base` and `use`."""
    whole = whole_of(name)
    ancestors = list(islice(_ancestors(whole), _MAX_DEPTH))
    kinds = [ancestor.type for ancestor in ancestors]
    if any(map(_IMPORTS.search, kinds)) or _is_required(ancestors):
        return "import"
    outer = kinds[1:] if kinds[:1] == ["subscript"] and ancestors[0].start_byte == whole.start_byte else kinds
    is_argument = kinds[:1] in (["type_arguments"], ["type_argument_list"])
    if outer[:2] == ["argument_list", "class_definition"] or (any(map(_BASES.search, kinds[:3])) and not is_argument):
        return "base"
    if not ancestors or (kinds[0].endswith(_DECLARATIONS) and whole != ancestors[0].child_by_field_name("value")):
        return "use"
    is_method = ancestors[0].child_by_field_name("method") == name
    is_called = kinds[0] in _CALLERS or is_method or _OPENS_A_CALL.match(rest_of_line)
    return "call" if is_called or (kinds[0].startswith("call") and ancestors[0].children[0] == whole) else "use"


def whole_of(name: Node) -> Node:
    """The dotted expression that a name is the last part of, or else the name."""
    parent = name.parent
    return parent if parent and parent.child_by_field_name(_QUALIFIED.get(parent.type, "")) == name else name


def _ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def _is_required(ancestors: list[Node]) -> bool:
    """For a name that `const ... = require(...)` binds."""
    declarator = next((it for it in ancestors if not it.type.endswith("_pattern")), None)
    value = declarator.child_by_field_name("value") if declarator and declarator.type == "variable_declarator" else None
    return value is not None and (value.text or b"").startswith(b"require(")
