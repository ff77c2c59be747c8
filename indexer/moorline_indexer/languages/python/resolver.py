"""The resolver of Python."""

import builtins
from collections.abc import Sequence
from pathlib import Path

from tree_sitter import Node

from moorline_indexer.languages.interface import Definitions, EnvironmentReport, LanguageResolver, Location, Release
from moorline_indexer.languages.libraries import library_text
from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.python.environment import Environment, find_environment, report_on
from moorline_indexer.languages.python.fixtures import fixture_for
from moorline_indexer.languages.python.inference import Inference
from moorline_indexer.languages.python.library_names import library_names
from moorline_indexer.languages.python.members import MemberLists, Members
from moorline_indexer.languages.python.modules import Modules
from moorline_indexer.languages.python.names import Names, Target
from moorline_indexer.languages.python.parsing import read_imports
from moorline_indexer.languages.python.scopes import Binding, Module
from moorline_indexer.languages.python.stored_names import WorkspaceImports
from moorline_indexer.languages.python.subclasses import Subclasses
from moorline_indexer.languages.python.values import Class, Function, ScopePoint, Unknown, Value, Values, instances_of
from moorline_indexer.languages.roles import whole_of
from moorline_indexer.languages.sources import Change, is_in_workspace
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.syntax.parsing import character_column, text_of

# These decorators leave a function's parameters as they are.
_KEEP_THE_PARAMETERS = frozenset({"staticmethod", "classmethod", "abstractmethod", "override"})


class PythonResolver(LanguageResolver):
    """Resolves Python by its scopes, imports and inferred types, in the workspace and in its environment."""

    constructor = "__init__"
    environment: Environment

    def refresh(self, change: Change) -> None:
        environment = find_environment(self.sources.root, self.sources.environment)
        if change >= Change.INDEX:
            self._subclasses = Subclasses(self.sources)
            self.imports = WorkspaceImports(self.sources.catalog)
        if change >= Change.TEXT or environment != self.environment:
            self.environment = environment
            self.modules = Modules(self.sources, environment)
            self.names = Names(self.modules)
            self.inference = Inference(self.names)
            self._members = MemberLists(self.inference, self._subclasses)

    def module(self, path: str) -> Module:
        return Module.of(self.sources.file(path))

    def definitions(self, name: Syntax) -> Definitions:
        targets = self._targets(name)
        declared = [it for it in targets if isinstance(it, Module) or it.kind in ("class", "function")]
        return Definitions(_locations_of(declared or targets))

    def go_to(self, name: Syntax) -> tuple[Location, ...]:
        """From a class's own member, to the one that it overrides. From any other assignment, nowhere else.

        `definitions` differs there: it says which name this is, as references and renames need.
        """
        scope = _point_at(name).scope
        own = [it for it in scope.contents.names.get(name.text, []) if it.node == name.node and not it.imported]
        if own and scope.is_class and scope.binding:
            own = self.inference.classes.member(Class(scope.binding), name.text, skip=1)[:1] or own
        return _locations_of(own) or self.definitions(name).exact

    def leads_to(self, importer: str, imported: Import, path: str) -> bool:
        module = self.modules.find(imported.module, Module(importer, ""))
        submodule = module and imported.name and self.modules.submodule(module, imported.name)
        return any(found and found.path == path for found in (module, submodule))

    def member_definitions(self, owner: Location, name: str) -> list[Location]:
        targets = [it for value in self._defined_at(owner) for it in self.inference.member_targets(value, name)]
        return list(_locations_of(targets))

    def lacks_member(self, owner: Location, name: str) -> bool:
        values = self._defined_at(owner)
        parts = [self.members(values), *([self.members(instances_of(values))] if owner.name else [])]
        return all(it.is_closed and name not in it.defined | it.implied for it in parts)

    def may_be_ours(self, name: Syntax, found: Definitions, *, is_member: bool) -> bool:
        """Only a member of something whose type is unknown can be."""
        receiver = whole_of(name).node.child_by_field_name("object") if is_member else None
        return receiver is not None and Unknown() in self.inference.infer(receiver, _point_at(name))

    def is_private(self, target: Location, symbol: Symbol | None) -> bool:
        """Any file may name a parameter, as a keyword."""
        return symbol is not None and symbol.is_local

    def behind_alias(self, target: Location) -> tuple[Location, ...]:
        is_ours = target.name and is_in_workspace(target.path)
        name = self.sources.file(target.path).name_at(target.line, target.column) if is_ours else None
        value = name.parent.field("right") if name and name.parent.type == "assignment" else None
        if value is None or value.type not in ("identifier", "attribute"):
            return (target,)
        return self.definitions(value.field("attribute") or value).exact

    def has_library_name(self, name: str) -> bool:
        libraries = library_names(self.environment)
        libraries.read_all()
        return bool(name in dir(builtins) or libraries.homes(name) or self.modules.find(name, Module("_.py", "")))

    def library_modules(self, name: str) -> list[Location]:
        is_a_name = all(map(str.isidentifier, name.split(".")))
        module = self.modules.find(name, Module("_.py", "")) if is_a_name else None
        return list(_locations_of([module] if module else []))

    def release_of(self, path: str) -> Release | None:
        """By the list of files that an installer leaves in a package's `.dist-info` folder."""
        environment = self.environment
        for site in (it for it in environment.packages if path.startswith(it + "/")):
            row = f"\n{path.removeprefix(site + '/')},"
            records = (it for it in Path(site).glob("*.dist-info/RECORD") if row in "\n" + library_text(it))
            name, _, version = next((it.parent.stem for it in records), "").partition("-")
            return Release(name, version) if name else None
        return Release("python", ".".join(map(str, environment.version or ())), is_standard=True)

    @staticmethod
    def report_environment(root: Path, chosen: Path | None) -> EnvironmentReport:
        return report_on(root, chosen)

    @staticmethod
    def read_libraries(root: Path, chosen: Path | None) -> None:
        library_names(find_environment(root, chosen)).read_all()

    def members(self, owners: Values) -> Members:
        return self._members.of(owners)

    def parameters(self, callee: Value) -> tuple[list[Binding], bool]:
        """What a call of `callee` may pass by keyword, and whether that is all."""
        if isinstance(callee, Class):
            return self._constructor_parameters(callee)
        if not isinstance(callee, Function):
            return [], False
        binding = callee.binding
        takes_self = callee.owner is not None and binding.scope.is_class and "staticmethod" not in binding.decorators
        parameters = binding.body.parameters[int(takes_self) :]
        is_plain = _KEEP_THE_PARAMETERS.issuperset(binding.decorators)
        takes_any = "**" in text_of(binding.body.node.child_by_field_name("parameters"))
        # The project's Python may be newer than the one whose standard library stands in for its own.
        may_be_old = binding.scope.module.path.startswith(self.environment.standard_library + "/")
        may_be_old &= not self.environment.own_standard_library and "-packages/" not in binding.scope.module.path
        return [it for it in parameters if not it.steps], is_plain and not takes_any and not may_be_old

    def _defined_at(self, owner: Location) -> Values:
        module = self.module(owner.path)
        if bindings := module.scope.contents.names.get(owner.name):
            return self.inference.value_of(bindings[-1])
        return () if owner.name else (module,)

    def _targets(self, name: Syntax) -> list[Target]:
        node = name.node
        parent = name.parent.node
        place = _point_at(name)
        if statement := _import_around(node):
            return self._imported(place.scope.module, statement, node)
        if parent.type == "attribute" and node == parent.child_by_field_name("attribute"):
            return self.inference.targets(parent, place)
        if parent.type == "keyword_argument" and node == parent.child_by_field_name("name"):
            call = parent.parent.parent if parent.parent else None
            callees = self.inference.infer(call.child_by_field_name("function"), place) if call else ()
            return [found for callee in callees for found in self.parameters(callee)[0] if found.name == text_of(node)]
        if own := [binding for binding in place.scope.contents.names.get(text_of(node), []) if binding.node == node]:
            return [own[0] if own[0].kind != "variable" else place.scope.contents.names[own[0].name][0]]
        owner: Node | None = parent
        while owner and owner.type.endswith(("parameter", "parameters", "splat_pattern")):
            owner = owner.parent
        own = place.scope.child(owner).parameters if owner and owner.type in ("function_definition", "lambda") else []
        parameters: list[Target] = [fixture_for(it, self.names) or it for it in own if it.node == node]
        return parameters or self.inference.targets(node, place)

    def _imported(self, module: Module, statement: Node, node: Node) -> list[Target]:
        dotted = node.parent
        origin = statement.child_by_field_name("module_name")
        is_taken = statement.type == "import_from_statement" and not _holds(origin, node)
        if is_taken or (dotted and dotted.type == "aliased_import"):
            for imported, name in read_imports(statement):
                if _holds(name, node) or (imported.alias and _holds(name.parent, node)):
                    binding = Binding(imported.bound_name, "import", name, module.scope, imported=imported)
                    return self.names.follow(binding)
        whole = dotted.parent if dotted and dotted.parent and dotted.parent.type == "relative_import" else dotted
        written = (whole.text or b"")[: node.end_byte - whole.start_byte].decode() if whole else ""
        found = self.modules.find(written, module)
        return [found] if found else []

    def _constructor_parameters(self, cls: Class) -> tuple[list[Binding], bool]:
        lineage = self.inference.classes.lineage(cls)
        fields: list[Binding] = []
        for ancestor in lineage.classes:
            names = ancestor.binding.body.contents.names
            if (constructors := names.get("__init__")) and constructors[-1].kind == "function":
                parameters, is_closed = self.parameters(Function(constructors[-1], cls))
                return fields + parameters, is_closed and lineage.is_whole and not fields
            fields[:0] = [found[0] for found in names.values() if found[0].annotation]
        are_dataclasses = all(ancestor.binding.decorators == ("dataclass",) for ancestor in lineage.classes)
        return fields, are_dataclasses and lineage.is_whole


RESOLVER: type[LanguageResolver] = PythonResolver


def _point_at(name: Syntax) -> ScopePoint:
    return ScopePoint(Module.of(name.file).scope_of(name.node), name.node)


def _locations_of(targets: Sequence[Target]) -> tuple[Location, ...]:
    return tuple(dict.fromkeys(filter(None, map(_location_of, targets))))


def _location_of(target: Target) -> Location | None:
    if isinstance(target, Module):
        return None if target.is_namespace or target.is_unread else Location(target.path)
    row, byte_column = target.node.start_point
    module = target.scope.module
    return Location(module.path, row + 1, character_column(module.lines[row], byte_column), target.name)


def _import_around(node: Node) -> Node | None:
    parent = node.parent
    while parent and parent.type in ("dotted_name", "aliased_import", "relative_import"):
        parent = parent.parent
    return parent if parent and parent.type in ("import_statement", "import_from_statement") else None


def _holds(outer: Node | None, node: Node) -> bool:
    return outer is not None and outer.start_byte <= node.start_byte < outer.end_byte
