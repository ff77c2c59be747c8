"""The front of exact lookups: definitions, members and signatures, for one thread."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from tree_sitter import Node

from moorline_indexer.languages.python.environment import find_environment
from moorline_indexer.languages.python.fixtures import fixture_for
from moorline_indexer.languages.python.inference import Inference, Place
from moorline_indexer.languages.python.members import MemberLists
from moorline_indexer.languages.python.members import Members as Members
from moorline_indexer.languages.python.modules import Modules
from moorline_indexer.languages.python.names import Names, Target
from moorline_indexer.languages.python.scopes import Binding, Module
from moorline_indexer.languages.python.subclasses import Subclasses
from moorline_indexer.languages.python.values import (
    Class,
    Function,
    ModuleValue,
    Value,
    Values,
)
from moorline_indexer.languages.python.workspace_imports import WorkspaceImports
from moorline_indexer.languages.resolvers import Resolvers
from moorline_indexer.languages.sources import Sources, is_in_workspace
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.syntax.imports import read_imports
from moorline_indexer.syntax.parsing import character_column, text_of

_Kind = TypeVar("_Kind")


@dataclass(frozen=True)
class Location:
    """The name of a definition. A module has no name of its own, so it is at the start of its file."""

    path: str
    line: int  # from 1
    column: int  # in characters, from 0
    name: str


class Resolver:
    """Call `refresh` at the start of each request; answers then hold for that state of the workspace."""

    def __init__(self, catalog: Catalog, root: Path, environment: Path | None = None) -> None:
        self.sources = Sources(catalog)
        self.others = Resolvers(self.sources, root)
        self.sources.file = self.others.files.get
        self._root = root
        self._chosen = environment
        self.environment = find_environment(root, environment)
        self._generation = -1
        self._reset()

    def refresh(self, buffers: Mapping[str, str]) -> None:
        earlier = self.environment
        self.environment = find_environment(self._root, self._chosen)
        if self.sources.refresh(buffers) or self.environment != earlier:
            self._reset()

    def get(self, kind: type[_Kind]) -> _Kind:
        return cast("_Kind", next(it for it in (self, self.others.go, self.others.typescript) if isinstance(it, kind)))

    def module(self, path: str) -> Module:
        return self.sources.module(path)

    def definitions(self, path: str, line: int, column: int) -> list[Location]:
        """For the name at or just before this place. `line` counts from 1 and `column` from 0."""
        module = self.sources.module(path)
        node = module.name_at(line, column)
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
        is_plain = all(
            name in ("staticmethod", "classmethod", "abstractmethod", "override") for name in binding.decorators
        )
        takes_any = "**" in text_of(binding.body.node.child_by_field_name("parameters"))
        # The project's Python may be newer than the one whose standard library stands in for its own.
        may_be_old = binding.scope.module.path.startswith(self.environment.standard_library + "/")
        may_be_old &= not self.environment.own_standard_library and "-packages/" not in binding.scope.module.path
        return [it for it in parameters if not it.steps], is_plain and not takes_any and not may_be_old

    def _reset(self) -> None:
        if self._generation != self.sources.generation:
            self._generation, self._subclasses = self.sources.generation, Subclasses(self.sources)
            self.imports = WorkspaceImports(self.sources.catalog)
        self.modules = Modules(self.sources, self._root, self.environment)
        self.names = Names(self.modules)
        self.inference = Inference(self.names)
        self._members = MemberLists(self.inference, self._subclasses)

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


PythonResolver = Resolver


def location_of(target: Target) -> Location | None:
    if isinstance(target, Module):
        return None if target.is_namespace or target.is_unread else Location(target.path, 1, 0, "")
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
