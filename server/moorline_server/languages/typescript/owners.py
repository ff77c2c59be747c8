"""Whose member a name is: after a dot, as a key of an object or a pattern, as a JSX prop, or in quotes."""

import re
from collections.abc import Iterator

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.languages.typed import FOREIGN, UNKNOWN, Declared, Instance, Unknown, Value, Values, union
from moorline_indexer.languages.typescript.inference import Inference
from moorline_indexer.languages.typescript.names import QUALIFIED
from moorline_indexer.languages.typescript.scopes import CLASSES, FUNCTIONS, PARAMETERS, parameters_of

SHORTHAND = "shorthand_property_identifier"
SHORTHAND_PATTERN = "shorthand_property_identifier_pattern"
_PASSES_PROPS_ON = re.compile(r"(?:\w+\.)?(?:memo|forwardRef|observer)")
# Here a string is a path, a label or a tag's value, and no key.
_NO_KEYS = ("import_statement", "export_statement", "jsx_attribute", "switch_case", "enum_assignment", "module")


def declarer_of(name: Syntax) -> Declared | Instance | None:
    """The class, type, enum or object literal of which the name declares a member."""
    name = name.parent if name.type == "string_fragment" else name
    member = name if name.type == SHORTHAND or name.parent.type == "enum_body" else name.parent
    body = member.parent
    if member.type in PARAMETERS and name == member.field("pattern"):
        is_property = member.child("accessibility_modifier", "readonly", "override_modifier")
        return Instance(body.parent.parent.parent) if is_property else None
    if member != name and name != member.field("name", "property", "key"):
        return None
    if body.type in ("object", "object_type"):
        return Declared(body) if body.type == "object" else Instance(body)
    if body.type in ("class_body", "interface_body", "enum_body"):
        return Declared(body.parent) if member.child("static") or body.type == "enum_body" else Instance(body.parent)
    return None


def may_be_a_key(name: Syntax) -> bool:
    """Whether a leaf may use a member that is declared elsewhere."""
    parent = name.parent
    if name.type != "string_fragment":
        is_after_a_dot = parent.type in QUALIFIED and name != parent.first
        return is_after_a_dot or parent.type == "jsx_attribute" or pattern_of(name) is not None
    holder = parent.parent
    if parent.type != "string" or len(parent.children) > 1 or holder.type in _NO_KEYS:
        return False
    if holder.type == "literal_type":
        return _type_with_key(holder) is not None
    is_compared = holder.type == "binary_expression" and holder.text_in("operator") != "in"
    is_first_argument = holder.type == "arguments" and holder.first == parent
    return not is_compared and not (is_first_argument and holder.parent.text_in("function") in ("require", "import"))


def pattern_of(name: Syntax) -> Syntax | None:
    """The object pattern of which it is a key."""
    parent = name.parent
    if name.type == SHORTHAND_PATTERN or (parent.type == "pair_pattern" and name == parent.field("key")):
        return parent if parent.type == "object_pattern" else parent.parent
    return None


def owners_at(inference: Inference, name: Syntax) -> Values:
    """For a name that `may_be_a_key`."""
    parent = name.parent
    if pattern := pattern_of(name):
        is_assigned = pattern.parent.type == "assignment_expression"
        return inference.infer(pattern.parent.field("right")) if is_assigned else inference.value_of(pattern)
    if parent.type in QUALIFIED:
        return inference.infer(parent.first)
    if parent.type == "jsx_attribute":
        return props_of(inference, parent.parent)
    holder = parent.parent
    if holder.type == "literal_type":
        return inference.evaluate(_type_with_key(holder))
    if holder.type in ("subscript_expression", "binary_expression"):
        return inference.infer(holder.field("object", "right"))
    return UNKNOWN


def props_of(inference: Inference, element: Syntax) -> Values:
    tag = element.field("name")
    if tag is None or (tag.type == "identifier" and tag.text[0].islower()):
        return FOREIGN
    found = inference.targets(tag)
    if found.is_foreign or any(not is_in_workspace(it.file.path) for it in found.names):
        return FOREIGN
    bases = (base for it in found.names if it.parent.type in CLASSES for base in _clauses(it.parent, "extends_clause"))
    given = [inference.evaluate(it) for base in bases for it in base.children_in("type_arguments")[:1]]
    return union([*given, *map(inference.value_of, receivers_of(inference, element))]) or UNKNOWN


def receivers_of(inference: Inference, passed: Syntax) -> list[Syntax]:
    """The parameters that get an argument, or a JSX element's props."""
    if passed.type.startswith("jsx_") and (tag := passed.field("name")):
        values = [it.parent.field("declaration", "value") or it.parent for it in inference.targets(tag).names]
        while wrapped := next((it for it in values if _PASSES_PROPS_ON.fullmatch(it.text_in("function"))), None):
            values = wrapped.children_in("arguments")[:1]
        callees, index = union([inference.infer(tag), *map(inference.infer, values)]), 0
    elif passed.parent.type == "arguments":
        call = passed.parent.parent
        callees, index = inference.infer(call.field("function", "constructor")), passed.parent.children.index(passed)
    else:
        return []
    declared = [it.at for it in callees if isinstance(it, Declared)]
    made = (it for at in declared if at.type in CLASSES for it in inference.find_member(Instance(at), "constructor"))
    functions = [*(it for it in declared if it.type in FUNCTIONS), *(it.name.parent for it in made)]
    return [parameter for it in functions for parameter in parameters_of(it)[index : index + 1]]


def expected_at(inference: Inference, value: Syntax) -> Values:
    """The type that a value's place calls for, also in JSX."""
    holder = value.parent.parent if value.parent.type == "spread_element" else value.parent
    if holder.type != "jsx_expression":
        return inference.expected(value) or UNKNOWN
    if holder.parent.type != "jsx_attribute":
        return props_of(inference, holder.parent)
    return inference.member_values(props_of(inference, holder.parent.parent), holder.parent.children[0].text)


def supertypes(inference: Inference, owner: Value) -> Iterator[tuple[Value, dict[str, list[Syntax]]]]:
    """A value, and all that it inherits, spreads or implements, each with the members that it spells out."""
    waiting = [owner]
    for each in waiting:
        for value, table in inference.origins(each):
            yield value, table.names
            clauses = _clauses(value.at, "implements_clause") if isinstance(value, Instance) else ()
            implemented = (it for clause in clauses for named in clause.children for it in inference.evaluate(named))
            waiting += [it for it in implemented if it not in waiting and not isinstance(it, Unknown)]


def _clauses(declaration: Syntax, kind: str) -> list[Syntax]:
    heritage = declaration.child("class_heritage") if declaration.type in CLASSES else None
    return [it for it in heritage.children if it.type == kind] if heritage else []


def _type_with_key(literal: Syntax) -> Syntax | None:
    """The `Pool` of `Pool["depth"]` or of `Pick<Pool, "depth" | "width">`."""
    while literal.parent.type == "union_type":
        literal = literal.parent
    holder = literal.parent
    return holder.first if holder.type in ("lookup_type", "type_arguments") and holder.first != literal else None
