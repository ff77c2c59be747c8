"""The resolver of TypeScript and JavaScript."""

import re
from collections.abc import Callable
from itertools import islice

from moorline_indexer.languages.interface import LanguageResolver, Location
from moorline_indexer.languages.parsed import ParsedFile, Syntax, TreePoint
from moorline_indexer.languages.roles import whole_of
from moorline_indexer.languages.sources import Change
from moorline_indexer.languages.typed import Declared, MemberList, Resolution, TypedResolver, Unknown, Value, Values
from moorline_indexer.languages.typescript.builtins import is_builtin
from moorline_indexer.languages.typescript.calls import fits
from moorline_indexer.languages.typescript.components import is_component_tag
from moorline_indexer.languages.typescript.inference import Inference
from moorline_indexer.languages.typescript.names import QUALIFIED
from moorline_indexer.languages.typescript.scopes import (
    CLASSES,
    FUNCTIONS,
    NAMESPACES,
    bindings_of,
    globals_of,
    is_javascript,
)
from moorline_indexer.languages.typescript.tables import CALLED, CONSTRUCTED
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.words import names_in

# What every object has, every class and function, and every module.
IMPLIED = frozenset({
    "constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf",
    "__proto__", "prototype", "name", "length", "call", "apply", "bind", "default",
})  # fmt: skip
_MEMBER_NAME = re.compile(r"#?[\w$]+|[^\0-\x7f]")
_AUGMENTATION = re.compile(r"\bdeclare (?:module|global)\b")
# A call of a method that returns `this is Other` gives its receiver more members.
_GUARD = re.compile(rb"\bthis is ")
_DEFAULT_EXPORT = re.compile(r"\bexport (?:default\b|=)|\bas default\b|\bmodule\.exports *=")


class TypeScriptResolver(TypedResolver):
    """Resolves by imports and declared types. Installed packages are not read."""

    constructor = "constructor"
    unnamed_export = "default"
    variables_hold_code = True  # `const Page = memo(() => ...)`

    def refresh(self, change: Change) -> None:
        """Nothing is kept that an edit to a buffer could outdate."""
        if change >= Change.LAYOUT:
            self._inference = Inference(self.sources)
            self.modules = self._inference.modules

    def resolve(self, name: Syntax) -> Resolution:
        found = self._inference.limit.attempt("resolve", lambda: self._targets(name), Resolution())
        names = [it for it in found.names if not is_builtin(it) and not it.file.outer]
        whole = name.parent if name.parent.type in QUALIFIED and name != name.parent.first else name
        if (call := whole.parent).type == "call_expression":
            names.sort(key=lambda it: it.parent.type in FUNCTIONS and not fits(it.parent, call))
        return Resolution(tuple(names), found.is_foreign or any(map(is_builtin, found.names)))

    def resolve_at(self, place: TreePoint, expression: str) -> Resolution:
        node = _fragment(place, expression)
        name = node.children[-1] if node and node.type in QUALIFIED else node
        return self.resolve(name) if name and "identifier" in name.type else Resolution()

    def members_at(self, place: TreePoint, expression: str) -> MemberList:
        def listed() -> MemberList:
            return self._members(self._inference.infer(_fragment(place, expression)), place)

        return self._inference.limit.attempt("members", listed, MemberList())

    def is_bound(self, name: Syntax) -> bool:
        return self._inference.is_bound(name)

    def leads_to(self, importer: str, imported: Import, path: str) -> bool:
        return self.modules.find(imported.module, importer) == path

    def role_of(self, name: Syntax) -> str:
        if is_component_tag(whole_of(name)):
            return "call"
        return "import" if _is_required(whole_of(name)) else super().role_of(name)

    def is_private(self, target: Location, symbol: Symbol | None) -> bool:
        """Inner functions are handed out, as the members of objects."""
        return symbol is None and super().is_private(target, symbol)

    def exported_names(self, target: Location, imports: Callable[[], list[Import]]) -> list[str]:
        """By `export { a as b }`, or as a default export, which each importer names anew."""
        text = self.sources.text_of(target.path)
        renamed = re.findall(rf"\b{re.escape(target.name)} as (?!default\b)([\w$]+)\s*[,}}]", text)
        spelled = set(names_in(text)) - {"default"}
        defaults = [it for it in imports() if it.name not in spelled] if _DEFAULT_EXPORT.search(text) else []
        return renamed + [it.alias or it.name for it in defaults if it.alias or it.name]

    def exported(self, file: ParsedFile, name: str) -> Resolution:
        """What `import { name }` would get from a file."""
        return self._inference.member_targets((Declared(file.root),), name)

    def followed(self, name: Syntax) -> Resolution:
        """What the name of an import or an export stands for."""
        return self._inference.followed([name])

    def _members_of(self, owner: Syntax) -> MemberList:
        """JavaScript can add a member to anything, from anywhere."""
        if is_javascript(owner):
            return MemberList()
        return self._members(self._meanings(owner), TreePoint(owner, owner.start))

    def _member_of(self, owner: Syntax, name: str) -> list[Syntax]:
        found = self._inference.member_targets(self._meanings(owner), name)
        return [it for it in found.names if not is_builtin(it) and not it.file.outer]

    def _meanings(self, owner: Syntax) -> Values:
        """A declaration as a value and as a type."""
        inference = self._inference
        as_value = () if owner.parent.type == "type_alias_declaration" else inference.value_of(owner)
        is_type = owner.type == "type_identifier" or owner.parent.type in CLASSES
        return (*as_value, *inference.named_type(owner)) if is_type else as_value

    def _targets(self, name: Syntax) -> Resolution:
        inference = self._inference
        parent = name.parent
        is_type = name.type == "type_identifier"
        if parent.type in QUALIFIED and name != parent.first:
            return inference.targets(parent, is_type=is_type)
        if parent.type in ("import_specifier", "export_specifier") or name in next(bindings_of(name.text, name), []):
            return inference.followed([name])
        if parent.type == "pair_pattern" and name == parent.field("key"):
            return inference.member_targets(inference.value_of(parent.parent), name.text)
        if parent.type == "pair" and name == parent.field("key"):
            declared = inference.member_targets(inference.expected(parent.parent), name.text)
            return declared if declared.names else Resolution((name,))
        if parent.type == "jsx_attribute" or (parent.type.startswith("jsx_") and _is_tag(name)):
            return Resolution(is_foreign=True)
        if name.type in ("property_identifier", "private_property_identifier"):
            return Resolution((name,))
        return inference.targets(name, is_type=is_type)

    def _members(self, owners: Values, place: TreePoint) -> MemberList:
        names = set[str]()
        is_closed = bool(owners)
        for owner in owners:
            for value, table in self._inference.origins(owner):
                is_closed &= table.is_whole and not self._may_grow(value)
                is_closed &= CALLED not in table.names and CONSTRUCTED not in table.names
                for name, (declared, *_) in table.names.items():
                    if _MEMBER_NAME.match(name) and name != "constructor" and _is_visible(declared, place):
                        names.add(name)
        return MemberList(frozenset(names), is_closed and bool(names), IMPLIED)

    def _may_grow(self, value: Value) -> bool:
        """Whether a decorator, a guard or a declaration in another file may give a type more members."""
        if isinstance(value, Unknown):
            return True
        at = value.at
        if at.child("decorator") or at.parent.child("decorator") or _GUARD.search(at.file.source, at.start, at.end):
            return True
        if not (name := at.text_in("name")):
            return False
        may_merge = at.type == "interface_declaration" or at.type in NAMESPACES
        if may_merge and name in at.file.root.derived(globals_of):  # a library may declare it too
            return True
        others = {it.path for it in self.sources.catalog.symbols_named(name) if it.path != at.file.path}
        return any(_AUGMENTATION.search(self.sources.text_of(path)) for path in others)


RESOLVER: type[LanguageResolver] = TypeScriptResolver


def _is_required(name: Syntax) -> bool:
    """For a name that `const ... = require(...)` binds."""
    declarator = next((it for it in islice(name.ancestors(), 1, None) if not it.type.endswith("_pattern")), name)
    return declarator.type == "variable_declarator" and declarator.text_in("value").startswith("require(")


def _fragment(place: TreePoint, expression: str) -> Syntax | None:
    file = place.inside.file
    root = ParsedFile(file.path, f"({expression}\n)", file.script_language, place).root
    wrapper = root.first and root.first.first
    return wrapper.first if wrapper and not root.node.has_error and wrapper.type == "parenthesized_expression" else None


def _is_tag(name: Syntax) -> bool:
    """`<button>` is HTML's, and `<Button>` a name in scope."""
    return name == name.parent.field("name") and name.text[0].islower()


def _is_visible(member: Syntax, place: TreePoint) -> bool:
    """A private member is so only inside its class. Those of builtins.d.ts are too few to be offered."""
    modifier = member.parent.child("accessibility_modifier")
    if member.text.startswith("#") or (modifier and modifier.text == "private"):
        return any(it.type == "class_body" and it.holds(member) for it in place.inside.ancestors())
    return not is_builtin(member)
