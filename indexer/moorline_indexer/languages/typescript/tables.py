"""The members that a class, a type, an object or a module spells out itself. Knows one file only."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from moorline_indexer.languages.parsed import Syntax, grouped
from moorline_indexer.languages.typed import Declared, Instance
from moorline_indexer.languages.typescript.components import declares_props
from moorline_indexer.languages.typescript.scopes import (
    CLASSES,
    FUNCTIONS,
    NAMESPACES,
    PARAMETERS,
    declared_in,
    is_declaration_file,
    is_javascript,
    parameters_of,
)

# The names under which members that have none are kept. No identifier is spelled so.
CALLED = "()"
CONSTRUCTED = "new()"
INDEXED = "[]"
NUMBERED = "[0]"
WHOLE_MODULE = "="
_UNNAMED = {"call_signature": CALLED, "construct_signature": CONSTRUCTED, "index_signature": INDEXED}
_MEMBER_NAME = re.compile(r"#?[\w$]+|[^\0-\x7f]")
_COMPUTED = "computed_property_name"
_ASSIGNMENT = re.compile(rb"(?<![\w$.])([\w$.]+)\.(#?[\w$]++)\s*(?:\|\||\?\?)?=(?![=>])")
_MIXIN = re.compile(rb"Object\.assign\(\s*([\w$.]+)\s*,")
_DYNAMIC = re.compile(rb"\bthis\[|\(\s*this\s*,|\bProxy\b|\.prototype\b(?!\.)")


@dataclass(frozen=True)
class Table:
    """Members by name, and the expressions or modules whose members are spread among them."""

    names: dict[str, list[Syntax]] = field(default_factory=dict)
    spread: tuple[Syntax, ...] = ()
    is_whole: bool = True  # false if a member's name is computed, or the code is broken

    @cached_property
    def spelled(self) -> list[str]:
        """The names that can follow a dot."""
        return [name for name in self.names if _MEMBER_NAME.match(name) and name != "constructor"]

    @cached_property
    def public(self) -> list[str]:
        """Those of them that are not private."""
        return [name for name in self.spelled if not _is_private(self.names[name][0])]


def table_of(value: Declared | Instance) -> Table:
    if value.at.type == "program" or value.at.type in NAMESPACES:
        return value.at.derived(exports)
    return value.at.derived(_instance_members if isinstance(value, Instance) else _static_members)


def exports(module: Syntax) -> Table:
    """Of a file or a namespace. What `export *` spreads is the string that names the other module."""
    names: list[tuple[str, Syntax]] = []
    stars = []
    is_file = module.type == "program"
    statements = module.children if is_file else module.children_in("body")
    is_ambient = is_declaration_file(module) or any(it.child("declare") for it in module.ancestors())
    lists = (it for it in statements if it.type == "export_statement" and it.child("export_clause", "=", "*"))
    exports_all = is_ambient and not any(lists)
    for statement in statements:
        if statement.type != "export_statement" or declares_props(statement):
            is_exported = exports_all and statement.type != "import_statement"
            names += [(it.text, it) for it in declared_in(statement)] if is_exported else []
        elif keyword := statement.child("default", "="):
            value = statement.field("declaration", "value")
            names.append((keyword.type, (value and value.field("name")) or keyword))
        elif clause := statement.child("export_clause", "namespace_export"):
            listed = (it.field("alias", "name") or it for it in clause.children)
            names += [(it.text, it) for it in listed]
        elif source := statement.field("source"):
            stars.append(source)
        else:
            names += [(it.text, it) for it in declared_in(statement)]
    is_whole = bool(names or stars) and not module.node.has_error
    if is_file and is_javascript(module):
        names += [(it.text, it) for owner in ("exports", "module.exports") for it in _assigned(owner, module)]
        names += [(WHOLE_MODULE, it) for it in _assigned("module", module) if it.text == "exports"][-1:]
    return Table(grouped(names), tuple(stars), is_whole)


def assigned_value(name: Syntax) -> Syntax:
    """The right side of `owner.name = value`."""
    return name.parent.parent.field("right") or name


def this_holder(node: Syntax) -> Syntax:
    """The function, field or file that decides what `this` is at a node."""
    holders = (it for it in node.ancestors() if it.type != "arrow_function")
    kinds = ("public_field_definition", "field_definition", "class_static_block")
    return next((it for it in holders if it.type in FUNCTIONS or it.type in kinds), node.file.root)


def _instance_members(declaration: Syntax) -> Table:
    """Of a class, an interface, an object type, or a function that is called with `new`."""
    members = [it for it in _body_of(declaration) if not it.child("static")]
    names = [name for member in members if (name := _name_of(member))]
    for member in members:
        if member.text_in("name") == "constructor":
            properties = (it for it in parameters_of(member) if it.child("accessibility_modifier", "readonly"))
            names += filter(None, (it.field("pattern") for it in properties))
    spread: list[Syntax] = []
    is_whole = not declaration.node.has_error
    if is_javascript(declaration):
        for owner in _spellings_of(declaration):
            names += _assigned(f"{owner}.prototype", declaration)
            spread += _mixed_into(f"{owner}.prototype", declaration)
            spread += [assigned_value(it) for it in _assigned(owner, declaration) if it.text == "prototype"]
        taken = {name.text for name in names}
        own = [it for it in _assigned("this", declaration) if declaration.holds(it) and it.text not in taken]
        names += [it for it in own if declaration in (holder := this_holder(it), holder.parent.parent)]
        is_whole &= declaration.type in CLASSES and not _DYNAMIC.search(declaration.file.source)
    return _table(names, spread, is_whole=is_whole)


def _static_members(declaration: Syntax) -> Table:
    """Of a class, a function, an enum or an object literal itself, with those that are assigned to it later."""
    members = [it for it in _body_of(declaration) if declaration.type not in CLASSES or it.child("static")]
    names = [name for member in members if (name := _name_of(member))]
    spread = [it.first for it in members if it.type == "spread_element" and it.first]
    for owner in () if is_declaration_file(declaration) else _spellings_of(declaration):
        taken = {name.text for name in names} | {"prototype"}
        names += [it for it in _assigned(owner, declaration) if it.text not in taken]
        spread += _mixed_into(owner, declaration)
    is_open = declaration.type in FUNCTIONS or is_javascript(declaration) or declaration.node.has_error
    return _table(names, spread, is_whole=not is_open)


def _table(names: list[Syntax], spread: list[Syntax], *, is_whole: bool) -> Table:
    by_name = grouped((_key_of(it), it) for it in names)
    is_whole &= INDEXED not in by_name and all("symbol" in it.text.lower() for it in names if it.type == _COMPUTED)
    return Table(by_name, tuple(spread), is_whole)


def _key_of(name: Syntax) -> str:
    if name.type == "index_signature" and name.text_in("index_type") == "number":
        return NUMBERED
    return _UNNAMED.get(name.type) or name.text.strip("\"'")


def _is_private(member: Syntax) -> bool:
    if member.type == "identifier" and member.parent.type not in PARAMETERS:
        return False
    modifier = member.parent.child("accessibility_modifier")
    return member.text.startswith("#") or (modifier is not None and modifier.text == "private")


def _body_of(declaration: Syntax) -> list[Syntax]:
    if declaration.type in FUNCTIONS:
        return []
    return declaration.children if declaration.type in ("object", "object_type") else declaration.children_in("body")


def _name_of(member: Syntax) -> Syntax | None:
    if member.type in _UNNAMED or member.type in ("shorthand_property_identifier", "property_identifier"):
        return member
    return member.field("name", "property", "key")


def _spellings_of(value: Syntax) -> Iterator[str]:
    """The names that a class, a function or an object goes by: `a` and `b.c` in `var a = b.c = {}`."""
    if value.type != "method_definition" and (name := value.text_in("name")):
        yield name
    while (value := value.parent).type in ("assignment_expression", "variable_declarator", "parenthesized_expression"):
        yield value.text_in("left", "name")


def _assigned(owner: str, near: Syntax) -> list[Syntax]:
    """The names in each `owner.name = value` of the block that holds `near`."""
    offsets = near.file.root.derived(_assignments).get(owner.encode(), [])
    block = next(it for it in near.ancestors() if it.type == "statement_block" or it == it.parent) if offsets else near
    names = (near.file.node_at(offset) for offset in offsets if block.start <= offset < block.end)
    return [name for name in names if name.type.endswith("property_identifier")]


def _mixed_into(owner: str, near: Syntax) -> list[Syntax]:
    """The other arguments of each `Object.assign(owner, ...)`."""
    commas = (near.file.node_at(offset) for offset in near.file.root.derived(_mixins).get(owner.encode(), []))
    return [argument for comma in commas if comma.type == "," for argument in comma.parent.children[1:]]


def _assignments(root: Syntax) -> dict[bytes, list[int]]:
    """Found in the text, which is many times quicker than a walk of the whole tree."""
    return grouped((match[1], match.start(2)) for match in _ASSIGNMENT.finditer(root.file.source))


def _mixins(root: Syntax) -> dict[bytes, list[int]]:
    return grouped((match[1], match.end() - 1) for match in _MIXIN.finditer(root.file.source))
