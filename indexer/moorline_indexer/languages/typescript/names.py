"""From a name to its declarations, through scopes, imports, re-exports and `require`."""

from collections.abc import Iterable
from functools import partial

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.typed import FOREIGN, Declared, Instance, Resolution, Values, is_installed
from moorline_indexer.languages.typescript.builtins import builtins_named
from moorline_indexer.languages.typescript.components import instance_parts, is_cut_off, is_in_template
from moorline_indexer.languages.typescript.declarations import imported_by
from moorline_indexer.languages.typescript.jsdoc import type_definitions
from moorline_indexer.languages.typescript.members import MemberLookup
from moorline_indexer.languages.typescript.scopes import (
    FUNCTIONS,
    NAMESPACES,
    ONLY_TYPES,
    TYPES,
    Home,
    bindings_of,
    is_javascript,
    names_bound_by,
)
from moorline_indexer.languages.typescript.tables import WHOLE_MODULE, assigned_value, exports

QUALIFIED = ("member_expression", "nested_type_identifier", "nested_identifier")
_OF_ANY_FUNCTION = ("call", "apply", "bind")


class Names(MemberLookup):
    """The layer of the `Evaluator` that finds declarations."""

    def targets(self, node: Syntax, *, is_type: bool = False) -> Resolution:
        """For a bare or a qualified name. A type and a value may have one name, so `is_type` says which is meant."""
        if node.type in QUALIFIED:
            owner = node.children[0]
            name = node.children[-1]
            return _meant(self.member_targets(self.infer(owner), name.text), is_type=is_type)
        if node.text.startswith("$$$") and (specifier := imported_by(node)):
            return self._exported(self.module_named(specifier, node.file.path), WHOLE_MODULE)
        for bound in self._scopes(node):
            found = _meant(self.followed(bound), is_type=is_type)
            if found.names or found.is_foreign:
                return found
        # A component's framework may give it any name of the workspace: by a mixin, a plugin or an automatic import.
        is_foreign = not node.file.language.template
        return _meant(Resolution(self.followed(self._globals_named(node.text)).names, is_foreign), is_type=is_type)

    def is_bound(self, name: Syntax) -> bool:
        """Or cannot be: no import reaches a template that is cut off from its script."""
        return any(self._scopes(name)) or is_cut_off(name, name.file.root)

    def member_targets(self, owners: Values, name: str) -> Resolution:
        if found := [it.name for owner in owners for it in self.find_member(owner, name, as_declared=True)]:
            return self.followed(found)
        if name in _OF_ANY_FUNCTION and any(isinstance(it, Declared) and it.at.type in FUNCTIONS for it in owners):
            kinds = self.ambient.declared("CallableFunction", Home())
            return self.member_targets(tuple(Instance(it.parent) for it in kinds[:1]), name)
        return Resolution(is_foreign=self.is_foreign(owners))

    def followed(self, names: Iterable[Syntax]) -> Resolution:
        """What these declarations stand for. One that is no alias stands for itself."""
        parts = [self.limit.attempt(("follow", name), partial(self._follow, name), Resolution()) for name in names]
        found = tuple(dict.fromkeys(name for part in parts for name in part.names))
        return Resolution(found, any(part.is_foreign for part in parts))

    def _globals_named(self, name: str) -> list[Syntax]:
        """The declarations that need no import. A script's own function or variable hides a library's."""
        found = self.ambient.declared(name, Home())
        own = [
            it for it in found if not is_installed(it) and it.parent.type not in ("interface_declaration", *NAMESPACES)
        ]
        return own if own and not builtins_named(name) else found

    def _scopes(self, name: Syntax) -> Iterable[list[Syntax]]:
        yield from bindings_of(name.text, name)
        if is_in_template(name):
            yield self._instance_members(name)
        if outer := name.file.outer:
            while outer.inside.file.outer:
                outer = outer.inside.file.outer
            root = outer.inside.file.root
            if is_javascript(root) and name.type == "type_identifier":
                yield root.derived(type_definitions).derived(names_bound_by).get(name.text, [])

    def _instance_members(self, name: Syntax) -> list[Syntax]:
        """The props and options of that name. `methods: { save }` is left out: its key is another name's use."""
        parts = [*name.ancestors()][-1].derived(instance_parts)
        owners = (owner for it in parts for owner in (self.evaluate(it) if "type" in it.type else self.infer(it)))
        found = (member.name for owner in owners for member in self.find_member(owner, name.text))
        return [it for it in found if it.type != "shorthand_property_identifier"]

    def _follow(self, name: Syntax) -> Resolution:
        parent = name.parent
        itself = Resolution((name,))
        match parent.type:
            case "import_specifier" | "export_specifier":
                original = parent.field("name") or name
                if source := _source_around(parent):
                    return self._exported(self.module(source), original.text)
                return self.followed(next(bindings_of(original.text, parent), []))
            case "import_clause":
                return self._exported(self.module(_source_around(parent)), "default")
            case "namespace_import" | "namespace_export" | "import_require_clause":
                return self._exported(self.module(_source_around(parent)), WHOLE_MODULE)
            case "export_statement" if parent.child("as"):  # `export as namespace React`
                return self._exported((Declared(name.file.root),), WHOLE_MODULE)
            case "import_alias" if (original := parent.children[-1]).type in QUALIFIED:
                return self.member_targets(self.infer(original.first), original.children[-1].text)
            case "variable_declarator":
                return self._required(parent.field("value")) or itself
            case "object_pattern" | "pair_pattern":
                pattern = parent if parent.type == "object_pattern" else parent.parent
                if self._required(value := pattern.parent.field("value")):
                    return self.member_targets(self.infer(value), parent.text_in("key") or name.text)
                return itself
        value = aliased_value(name)
        found = self._required(value)
        if not found and value and value.type in ("identifier", "shorthand_property_identifier"):
            found = self.followed(next(bindings_of(value.text, value), []))
        elif not found and value and value.type == "member_expression" and value.text_in("property") == name.text:
            found = self.targets(value) if parent.text_in("object") != "this" else None
        is_definite = found and found.names and all(_is_at_the_top(it) for it in found.names)
        is_renamed = parent.type == "pair" and parent.text_in("value") != name.text
        return found if found and is_definite and not is_renamed else itself

    def _exported(self, module: Values, name: str) -> Resolution:
        """A CommonJS module's default export is all that it exports."""
        if not isinstance(module[0], Declared):
            return Resolution(is_foreign=module == FOREIGN)
        found = self.member_targets(module, name) if name != WHOLE_MODULE else Resolution()
        if found.names or name not in (WHOLE_MODULE, "default"):
            return found
        at = module[0].at
        whole = at.derived(exports).names.get(WHOLE_MODULE)
        return self.followed(whole) if whole else Resolution((at.field("name") or at,))

    def _required(self, value: Syntax | None) -> Resolution | None:
        """For `require("./a")` or `require("./a").name`."""
        owner = value.field("object") if value and value.type == "member_expression" else None
        call = owner or value
        if not (value and call and call.type == "call_expression" and call.text_in("function") == "require"):
            return None
        if owner:
            return self.targets(value)
        return self._exported(self.module(next(iter(call.children_in("arguments")), None)), WHOLE_MODULE)


def aliased_value(name: Syntax) -> Syntax | None:
    """The value of a property or an export, such as `b` in `{a: b}`, `exports.a = b` and `export default b`."""
    parent = name.parent
    if name.type == "shorthand_property_identifier":
        return name
    if parent.type == "export_statement":
        return parent.field("declaration", "value") or next(reversed(parent.children), None)
    if parent.type == "member_expression":
        value = assigned_value(name)
        while value.type == "assignment_expression" and (right := value.field("right")):
            value = right
        return value
    return parent.field("value") if parent.type == "pair" else None


def _source_around(node: Syntax) -> Syntax | None:
    return next(filter(None, (it.field("source") for it in node.ancestors())), None)


def _is_at_the_top(name: Syntax) -> bool:
    """Whether it is a function, a class or a module's own name, rather than a value that is passed around."""
    blocks = (it for it in name.ancestors() if it.type in ("statement_block", "formal_parameters", "arrow_function"))
    is_local = any(it.parent.type not in NAMESPACES for it in blocks)
    return not is_local or name.parent.type.endswith(("function_declaration", "class_declaration"))


def _meant(found: Resolution, *, is_type: bool) -> Resolution:
    types = [it for it in found.names if it.parent.type in TYPES]
    values = [it for it in found.names if it.parent.type not in ONLY_TYPES]
    names = (types or [it for it in values if is_javascript(it)]) if is_type else values
    return Resolution(tuple(names), found.is_foreign)
