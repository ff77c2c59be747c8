"""The resolver of TypeScript and JavaScript."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from moorline_indexer.languages.interface import LanguageResolver, Location, Release
from moorline_indexer.languages.parsed import ParsedFile, Syntax, TreePoint
from moorline_indexer.languages.roles import whole_of
from moorline_indexer.languages.sources import Change, is_in_workspace, joined
from moorline_indexer.languages.typed import (
    Declared,
    Instance,
    MemberList,
    Resolution,
    TypedResolver,
    Unknown,
    Value,
    Values,
    is_installed,
)
from moorline_indexer.languages.typescript.builtins import is_builtin
from moorline_indexer.languages.typescript.calls import misfit
from moorline_indexer.languages.typescript.components import is_component_tag
from moorline_indexer.languages.typescript.inference import Inference
from moorline_indexer.languages.typescript.installed import release_of
from moorline_indexer.languages.typescript.modules import Modules
from moorline_indexer.languages.typescript.names import QUALIFIED
from moorline_indexer.languages.typescript.scopes import (
    CLASSES,
    FUNCTIONS,
    NAMESPACES,
    Home,
    ambient_in,
    bindings_of,
    is_declaration_file,
    is_javascript,
)
from moorline_indexer.languages.typescript.source_maps import in_source
from moorline_indexer.languages.typescript.tables import table_of
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.words import names_in

# What every object has, every class and function, and every module.
_IMPLIED = frozenset({
    "constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf",
    "__proto__", "prototype", "name", "length", "call", "apply", "bind", "default",
})  # fmt: skip
# A call of a method that returns `this is Other` gives its receiver more members, unless it is an array's `every`.
_GUARD = re.compile(rb"(?::|=>)\s*(?:asserts )?this is (?!readonly |\w+\[\])")
_DEFAULT_EXPORT = re.compile(r"\bexport (?:default\b|=)|\bas default\b|\bmodule\.exports *=")


class TypeScriptResolver(TypedResolver):
    """Resolves by imports and declared types. Of installed packages it reads the declarations."""

    constructor = "constructor"
    unnamed_export = "default"
    variables_hold_code = True  # `const Page = memo(() => ...)`

    def refresh(self, change: Change) -> None:
        """Nothing is kept that an edit to a buffer, or an install, could outdate."""
        if change >= Change.LAYOUT:
            self.modules = Modules(self.sources)
        self.inference = Inference(self.sources, self.modules)

    def resolve(self, name: Syntax) -> Resolution:
        found = self.inference.limit.attempt("resolve", lambda: self._targets(name), Resolution())
        names = [it for it in found.names if not is_builtin(it) and not it.file.outer]
        whole = name.parent if name.parent.type in QUALIFIED and name != name.parent.first else name
        names.sort(key=lambda it: it.parent.type in NAMESPACES)
        if (call := whole.parent).type == "call_expression":
            names.sort(
                key=lambda it: misfit(it.parent, call) if it.parent.type in FUNCTIONS else it.parent.type in NAMESPACES
            )
        return Resolution(tuple(names), found.is_foreign or any(map(is_builtin, found.names)))

    def go_to(self, name: Syntax) -> tuple[Location, ...]:
        return tuple(dict.fromkeys(it if is_in_workspace(it.path) else in_source(it) for it in super().go_to(name)))

    def resolve_at(self, place: TreePoint, expression: str) -> Resolution:
        node = _fragment(place, expression)
        name = node.children[-1] if node and node.type in QUALIFIED else node
        return self.resolve(name) if name and "identifier" in name.type else Resolution()

    def members_at(self, place: TreePoint, expression: str) -> MemberList:
        return self._members_after(_fragment(place, expression), place)

    def members_inside(self, place: TreePoint, lead: str, expression: str, closers: str) -> MemberList:
        """For an expression inside another that is not in the file, as the `a` of `all.map((a) => a.` is."""
        whole = _fragment(place, f"{lead}({expression}){closers}")
        return self._members_after(whole and whole.file.node_at(len(f"({lead}".encode())).parent, place)

    def may_narrow(self, place: TreePoint, callee: str) -> bool:
        """Whether calling a function can change the type of an argument."""
        return self.inference.may_narrow(self.inference.infer(_fragment(place, callee)))

    def is_bound(self, name: Syntax) -> bool:
        return self.inference.is_bound(name)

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
        return self.inference.member_targets((Declared(file.root),), name)

    def followed(self, name: Syntax) -> Resolution:
        """What the name of an import or an export stands for."""
        return self.inference.followed([name])

    def library_modules(self, name: str) -> list[Location]:
        importers = (joined(it, "package.json") for it in ("", *self.modules.package_folders))
        modules = (self.inference.module_named(name, it)[0] for it in importers)
        roots = (it.at for it in modules if isinstance(it, Declared) and is_installed(it.at))
        return [Location.of_name(it.field("name") or it) for it in islice(roots, 1)]

    def release_of(self, path: str) -> Release | None:
        return release_of(path)

    def _members_of(self, owner: Syntax) -> MemberList:
        """JavaScript can add a member to anything, from anywhere."""
        if is_javascript(owner):
            return MemberList()
        return self._members(self._meanings(owner), TreePoint(owner, owner.start))

    def _member_of(self, owner: Syntax, name: str) -> list[Syntax]:
        found = self.inference.member_targets(self._meanings(owner), name)
        return [it for it in found.names if not is_builtin(it) and not it.file.outer]

    def _meanings(self, owner: Syntax) -> Values:
        """A declaration as a value and as a type."""
        inference = self.inference
        as_value = () if owner.parent.type == "type_alias_declaration" else inference.value_of(owner)
        is_type = owner.type == "type_identifier" or owner.parent.type in CLASSES
        return (*as_value, *inference.named_type(owner)) if is_type else as_value

    def _targets(self, name: Syntax) -> Resolution:
        inference = self.inference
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

    def _members_after(self, receiver: Syntax | None, place: TreePoint) -> MemberList:
        inference = self.inference
        inference.cursor = place.inside
        found = inference.limit.attempt(
            "members", lambda: self._members(inference.infer(receiver), place), MemberList()
        )
        inference.cursor = None
        return found

    def _members(self, owners: Values, place: TreePoint) -> MemberList:
        """JavaScript may use more of a library than it declares."""
        inference = self.inference
        origins = [it for owner in owners for it in inference.origins(owner)]
        names = frozenset(name for value, _ in origins for name in _visible_in(value, place))
        is_closed = bool(names) and all(table.is_whole and not self._may_grow(value) for value, table in origins)
        is_declared = any(is_declaration_file(it.at) for it, _ in origins if not isinstance(it, Unknown))
        if not is_closed or (is_declared and is_javascript(place.inside)):
            return MemberList(names, implied=_IMPLIED)
        universal = (it.parent for name in ("Object", "Function") for it in inference.ambient.declared(name, Home()))
        implied = _IMPLIED.union(*(table_of(Instance(it)).names for it in universal))
        return MemberList(names, not self.sources.libraries.is_behind, implied)

    def _may_grow(self, value: Value) -> bool:
        """Whether a decorator, a guard or a declaration that is not at hand may give a type more members."""
        if isinstance(value, Unknown):
            return True
        at = value.at
        if at.derived(_is_decorated_or_guarded):
            return True
        # A library's empty interface is there to be added to, often by generated files, which git ignores.
        is_empty = (
            at.type == "interface_declaration" and not table_of(value).names and not at.child("extends_type_clause")
        )
        return is_empty and is_installed(at) and at.text_in("name") not in at.file.root.derived(ambient_in)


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


def _is_decorated_or_guarded(declaration: Syntax) -> bool:
    if declaration.type == "program" or declaration.type in NAMESPACES:
        return False
    is_guarded = _GUARD.search(declaration.file.source, declaration.start, declaration.end)
    return bool(is_guarded or declaration.child("decorator") or declaration.parent.child("decorator"))


def _visible_in(value: Value, place: TreePoint) -> Iterable[str]:
    """A private member is so only inside its class. Those of builtins.d.ts are too few to be offered."""
    if isinstance(value, Unknown) or is_builtin(value.at):
        return ()
    table = table_of(value)
    is_inside = value.at.file is place.inside.file and value.at.holds(place.inside)
    return table.spelled if is_inside else table.public
