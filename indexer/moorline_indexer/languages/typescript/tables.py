"""The members that a class, a type, an object or a module spells out itself. Knows one file only."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.typescript.scopes import (
    CLASSES,
    FUNCTIONS,
    Declarations,
    declared_in,
    is_javascript,
    parameters_of,
)

# The names under which members that have none are kept. No identifier is spelled so.
CALLED = "()"
CONSTRUCTED = "new()"
INDEXED = "[]"
WHOLE_MODULE = "="
_UNNAMED = {"call_signature": CALLED, "construct_signature": CONSTRUCTED, "index_signature": INDEXED}
_ASSIGNMENT = re.compile(rb"(?<![\w$.])([\w$.]+)\.(#?[\w$]++)\s*(?:\|\||\?\?)?=(?![=>])")
_MIXIN = re.compile(rb"Object\.assign\(\s*([\w$.]+)\s*,")
_DYNAMIC = re.compile(rb"\bthis\[|\(\s*this\s*,|\bProxy\b|\.prototype\b(?!\.)")


@dataclass(frozen=True)
class Table:
    """Members by name, and the expressions or modules whose members are spread among them."""

    names: Declarations = field(default_factory=dict)
    spread: tuple[Syntax, ...] = ()
    is_whole: bool = True  # false if a member's name is computed, or the code is broken


def instance_members(declaration: Syntax) -> Table:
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


def static_members(declaration: Syntax) -> Table:
    """Of a class, a function, an enum or an object literal itself, with those that are assigned to it later."""
    members = [it for it in _body_of(declaration) if declaration.type not in CLASSES or it.child("static")]
    names = [name for member in members if (name := _name_of(member))]
    spread = [it.first for it in members if it.type == "spread_element" and it.first]
    for owner in _spellings_of(declaration):
        taken = {name.text for name in names} | {"prototype"}
        names += [it for it in _assigned(owner, declaration) if it.text not in taken]
        spread += _mixed_into(owner, declaration)
    is_open = declaration.type in FUNCTIONS or is_javascript(declaration) or declaration.node.has_error
    return _table(names, spread, is_whole=not is_open)


def exports(module: Syntax) -> Table:
    """Of a file or a namespace. What `export *` spreads is the string that names the other module."""
    names = defaultdict(list)
    stars = []
    is_file = module.type == "program"
    for statement in module.children if is_file else module.children_in("body"):
        if statement.type != "export_statement":
            is_ambient = not is_file and (module.file.path.endswith(".d.ts") or module.parent.child("declare"))
            for name in declared_in(statement) if is_ambient else ():
                names[name.text].append(name)
        elif keyword := statement.child("default", "="):
            value = statement.field("declaration", "value")
            names[keyword.type].append((value and value.field("name")) or keyword)
        elif clause := statement.child("export_clause", "namespace_export"):
            for name in filter(None, (it.field("alias", "name") or it for it in clause.children)):
                names[name.text].append(name)
        elif source := statement.field("source"):
            stars.append(source)
        else:
            for name in declared_in(statement):
                names[name.text].append(name)
    is_whole = bool(names or stars) and not module.node.has_error and not module.file.path.endswith(".d.ts")
    if is_file and is_javascript(module):
        for name in (*_assigned("exports", module), *_assigned("module.exports", module)):
            names[name.text].append(name)
        if whole := [it for it in _assigned("module", module) if it.text == "exports"]:
            names[WHOLE_MODULE] = whole[-1:]
    return Table(dict(names), tuple(stars), is_whole)


def assigned_value(name: Syntax) -> Syntax:
    """The right side of `owner.name = value`."""
    return name.parent.parent.field("right") or name


def this_holder(node: Syntax) -> Syntax:
    """The function, field or file that decides what `this` is at a node."""
    holders = (it for it in node.ancestors() if it.type != "arrow_function")
    kinds = ("public_field_definition", "field_definition", "class_static_block")
    return next((it for it in holders if it.type in FUNCTIONS or it.type in kinds), node.file.root)


def _table(names: Iterable[Syntax], spread: list[Syntax], *, is_whole: bool) -> Table:
    by_name = defaultdict(list)
    for name in names:
        by_name[_UNNAMED.get(name.type) or name.text.strip("\"'")].append(name)
        is_whole &= name.type not in ("computed_property_name", "index_signature") or "[Symbol." in name.text
    return Table(dict(by_name), tuple(spread), is_whole)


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
    found = defaultdict(list)
    for match in _ASSIGNMENT.finditer(root.file.source):
        found[match[1]].append(match.start(2))
    return found


def _mixins(root: Syntax) -> dict[bytes, list[int]]:
    found = defaultdict(list)
    for match in _MIXIN.finditer(root.file.source):
        found[match[1]].append(match.end() - 1)
    return found
