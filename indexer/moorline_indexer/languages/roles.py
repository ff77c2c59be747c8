"""What a name does where it stands, in any language: it is called, imported, inherited from, or only used."""

import re
from itertools import islice

from moorline_indexer.languages.parsed import Syntax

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


def role_of(name: Syntax) -> str:
    """One of `call`, `import`, `base` and `use`, by the names that grammars commonly give their nodes."""
    whole = whole_of(name)
    parent = whole.parent
    kinds = [it.node.type for it in islice(whole.ancestors(), 1, 1 + _MAX_DEPTH)]
    if any(map(_IMPORTS.search, kinds)):
        return "import"
    outer = kinds[1:] if parent.type == "subscript" and parent.start == whole.start else kinds
    is_argument = parent.type in ("type_arguments", "type_argument_list")
    if outer[:2] == ["argument_list", "class_definition"] or (any(map(_BASES.search, kinds[:3])) and not is_argument):
        return "base"
    if parent.type.endswith(_DECLARATIONS) and whole != parent.field("value"):
        return "use"
    line, column = name.position
    opens_a_call = _OPENS_A_CALL.match(name.file.lines[line - 1], column + len(name.text))
    is_called = parent.type in _CALLERS or parent.field("method") == name or opens_a_call
    return "call" if is_called or (parent.type.startswith("call") and parent.node.child(0) == whole.node) else "use"


def alias_made_by(name: Syntax) -> Syntax | None:
    """The variable that `alias = name` or `alias = owner.name` assigns."""
    whole = whole_of(name)
    left = whole.parent.field("left")
    is_assigned = whole.parent.type == "assignment" and whole.parent.field("right") == whole
    return left if is_assigned and left and left.type == "identifier" else None


def whole_of(name: Syntax) -> Syntax:
    """The dotted expression that a name is the last part of, or else the name."""
    return name.parent if name.parent.field(_QUALIFIED.get(name.parent.type, "")) == name else name
