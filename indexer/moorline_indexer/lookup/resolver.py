"""The front of exact lookups: definitions, members and signatures, for one thread."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tree_sitter import Node

from moorline_indexer.lookup import containers
from moorline_indexer.lookup.environment import find_environment
from moorline_indexer.lookup.fixtures import fixture_for
from moorline_indexer.lookup.inference import Inference, Place
from moorline_indexer.lookup.modules import Modules
from moorline_indexer.lookup.names import Names, Target
from moorline_indexer.lookup.resolvers import Resolvers
from moorline_indexer.lookup.scopes import Binding, Module
from moorline_indexer.lookup.sources import Sources, is_in_workspace
from moorline_indexer.lookup.subclasses import Subclasses
from moorline_indexer.lookup.values import (
    Builtin,
    Class,
    Function,
    Instance,
    ModuleValue,
    Super,
    Unknown,
    Value,
    Values,
)
from moorline_indexer.lookup.workspace_imports import WorkspaceImports
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.syntax.imports import read_imports
from moorline_indexer.syntax.parsing import character_column, text_of

# The import system sets these on every module.
_MODULE_MEMBERS = ("__name__", "__file__", "__doc__", "__path__", "__package__", "__spec__", "__dict__")


@dataclass(frozen=True)
class Location:
    """The name of a definition. A module has no name of its own, so it is at the start of its file."""

    path: str
    line: int  # from 1
    column: int  # in characters, from 0
    name: str


@dataclass(frozen=True)
class Members:
    """The names that may follow a dot."""

    defined: frozenset[str] = frozenset()
    implied: frozenset[str] = frozenset()  # they exist, but have no definition to show
    is_closed: bool = False  # there can be no others
    is_foreign: bool = False  # the others belong to a library that cannot be read
    possible: frozenset[str] = frozenset()  # a subclass has them, or the class's own code expects them


class Resolver:
    """Call `refresh` at the start of each request; answers then hold for that state of the workspace."""

    def __init__(self, catalog: Catalog, root: Path, environment: Path | None = None) -> None:
        self.sources = Sources(catalog)
        self.others = Resolvers(self.sources, root)
        self._root, self._chosen = root, environment
        self.environment = find_environment(root, environment)
        self._generation = -1
        self._reset()

    def refresh(self, buffers: Mapping[str, str]) -> None:
        earlier, self.environment = self.environment, find_environment(self._root, self._chosen)
        if self.sources.refresh(buffers) or self.environment != earlier:
            self._reset()

    def definitions(self, path: str, line: int, column: int) -> list[Location]:
        """For the name at or just before this place. `line` counts from 1 and `column` from 0."""
        module = self.sources.module(path)
        if not 0 < line <= len(module.lines):
            return []
        offset = len(module.lines[line - 1][:column].encode())
        spans = ((line - 1, start) for start in (offset, offset - 1) if start >= 0)
        nodes = (module.scope.node.named_descendant_for_point_range(at, (at[0], at[1] + 1)) for at in spans)
        node = next((node for node in nodes if node and node.type == "identifier"), None)
        targets = self._targets(module, node) if node else []
        definitions = [
            target for target in targets if isinstance(target, Module) or target.kind in ("class", "function")
        ]
        return list(dict.fromkeys(filter(None, map(location_of, definitions or targets))))

    def member_definitions(self, owner: Location, name: str) -> list[Location]:
        """For a member of the module or the class that is defined at `owner`."""
        module = self.sources.module(owner.path)
        bindings = module.scope.contents.names.get(owner.name, [])
        owners = self.inference.value_of(bindings[-1]) if bindings else () if owner.name else (ModuleValue(module),)
        targets = (target for value in owners for target in self.inference.member_targets(value, name))
        return [found for found in map(location_of, targets) if found and is_in_workspace(found.path)]

    def members(self, owners: Values) -> Members:
        parts = [self._members(owner) for owner in owners]
        return Members(
            frozenset().union(*(part.defined for part in parts)),
            frozenset().union(*(part.implied for part in parts)),
            bool(parts) and all(part.is_closed for part in parts),
            any(part.is_foreign for part in parts),
            frozenset().union(*(part.possible for part in parts)),
        )

    def parameters(self, callee: Value) -> tuple[list[Binding], bool]:
        """What a call of `callee` may pass by keyword, and whether that is all."""
        if isinstance(callee, Class):
            return self._constructor_parameters(callee)
        if not isinstance(callee, Function):
            return [], False
        binding = callee.binding
        takes_self = binding.scope.is_class and "staticmethod" not in binding.decorators
        parameters = binding.body.parameters[int(takes_self) :]
        is_plain = all(
            name in ("staticmethod", "classmethod", "abstractmethod", "override") for name in binding.decorators
        )
        takes_any = "**" in text_of(binding.body.node.child_by_field_name("parameters"))
        return [parameter for parameter in parameters if not parameter.steps], is_plain and not takes_any

    def _reset(self) -> None:
        if self._generation != self.sources.generation:
            self._generation, self._subclasses = self.sources.generation, Subclasses(self.sources)
            self.imports = WorkspaceImports(self.sources.catalog)
        self.modules = Modules(self.sources, self._root, self.environment)
        self.names = Names(self.modules)
        self.inference = Inference(self.names)

    def _targets(self, module: Module, node: Node) -> list[Target]:
        parent = node.parent
        assert parent is not None
        place = Place(module.scope_of(node), node)
        if statement := _import_around(node):
            return self._imported(module, statement, node)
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
        return [fixture_for(it, self.names) or it for it in own if it.node == node] or self.inference.targets(
            node, place
        )

    def _imported(self, module: Module, statement: Node, node: Node) -> list[Target]:
        dotted = node.parent
        is_taken = statement.type == "import_from_statement" and not _holds(
            statement.child_by_field_name("module_name"), node
        )
        if is_taken or (dotted and dotted.type == "aliased_import"):
            for imported, name in read_imports(statement):
                if _holds(name, node) or (imported.alias and _holds(name.parent, node)):
                    return self.names.follow(
                        Binding(imported.bound_name, "import", name, module.scope, imported=imported)
                    )
        whole = dotted.parent if dotted and dotted.parent and dotted.parent.type == "relative_import" else dotted
        written = (whole.text or b"")[: node.end_byte - whole.start_byte].decode() if whole else ""
        found = self.modules.find(written, module)
        return [found] if found else []

    def _members(self, owner: Value) -> Members:
        match owner:
            case ModuleValue(module):
                return self._module_members(module)
            case Class() | Instance() | Super():
                return self._class_members(owner if isinstance(owner, Class) else owner.of, isinstance(owner, Super))
            case Builtin(name):
                known = containers.member_names({"mapping": "dict", "iterable": "list"}.get(name, name))
                # What is caught as a built-in exception is often of a subclass.
                is_closed = containers.member_names(name) is not None and not containers.is_exception(name)
                return Members(implied=known or frozenset(), is_closed=is_closed)
        return Members(is_foreign=isinstance(owner, Unknown) and owner.is_foreign)

    def _module_members(self, module: Module) -> Members:
        names, is_closed = self.names.globals_of(module)
        defined, implied = frozenset(names) | self.modules.submodule_names(module), frozenset(_MODULE_MEMBERS)
        if stub := self.modules.stub_of(module):
            declared = self.names.globals_of(stub)[0].keys() | self.modules.submodule_names(stub)
            implied |= declared
        is_readable = bool(module.text.strip()) or module.folder is not None or is_in_workspace(module.path)
        is_closed &= is_readable and not module.is_stub
        return Members(defined, implied, is_closed, not is_in_workspace(module.path) and not is_closed)

    def _class_members(self, cls: Class, skips_itself: bool) -> Members:
        classes = self.inference.classes
        lineage, (members, is_closed) = classes.lineage(cls), classes.members(cls, skip=int(skips_itself))
        implied = classes.implied_members(cls).union(*map(self._declared_in_a_stub, lineage.classes))
        below = self._subclasses.members_below(lineage) if is_closed else None
        # What `super()` reaches depends on the subclass, so it is never known in full.
        is_closed = below is not None and (not skips_itself or bool(members))
        possible = frozenset(classes.expected_members(cls)).union(below or ())
        return Members(frozenset(members), frozenset(implied), is_closed, lineage.has_foreign_base, possible)

    def _declared_in_a_stub(self, cls: Class) -> set[str]:
        """A stub also has what is compiled, and for the standard library, what other versions of Python have."""
        stub = self.modules.stub_of(cls.binding.scope.module)
        twins = [it for it in self.names.member(stub, cls.binding.name) if isinstance(it, Binding)] if stub else []
        return {name for it in twins if it.kind == "class" for name in self.inference.classes.members(Class(it))[0]}

    def _constructor_parameters(self, cls: Class) -> tuple[list[Binding], bool]:
        lineage = self.inference.classes.lineage(cls)
        fields: list[Binding] = []
        for ancestor in lineage.classes:
            names = ancestor.binding.body.contents.names
            if (constructors := names.get("__init__")) and constructors[-1].kind == "function":
                parameters, is_closed = self.parameters(Function(constructors[-1]))
                return fields + parameters, is_closed and lineage.is_whole and not fields
            fields[:0] = [found[0] for found in names.values() if found[0].annotation]
        are_dataclasses = all(ancestor.binding.decorators == ("dataclass",) for ancestor in lineage.classes)
        return fields, are_dataclasses and lineage.is_whole


def location_of(target: Target) -> Location | None:
    if isinstance(target, Module):
        return None if target.is_namespace else Location(target.path, 1, 0, "")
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
