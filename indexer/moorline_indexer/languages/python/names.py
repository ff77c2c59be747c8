"""Follow a name through scopes, imports and re-exports to what it finally binds."""

from tree_sitter import Node

from moorline_indexer.languages.python.modules import Modules
from moorline_indexer.languages.python.scopes import COMPREHENSIONS, Binding, Module, Scope, reaching
from moorline_indexer.syntax.parsing import text_of

Target = Binding | Module

# Real chains of re-exports are a few links long; a longer one is a cycle.
_MAX_LINKS = 20


class Names:
    """What names are bound to, across modules. Valid until the sources change."""

    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self._exports: dict[Module, tuple[dict[str, list[Binding]], bool]] = {}

    def lookup(self, name: str, scope: Scope, use: Node | None) -> list[Binding]:
        """The bindings of a bare name in `scope`. Only code that runs straight on to `use` is read in order."""
        for visible in scope.visible():
            bindings = visible.contents.names.get(name, [])
            is_comprehension = visible.node.type in COMPREHENSIONS
            if found := reaching(bindings, None if is_comprehension else use):
                declared = [binding for binding in bindings if binding.annotation and binding not in found]
                return found + declared[:1] if all(binding.kind == "variable" for binding in found) else found
            if bindings and not visible.is_class:
                return bindings[:1]
            if not is_comprehension:
                use = None
        return scope.type_parameters().get(name) or self.globals_of(scope.module)[0].get(name, [])

    def follow(self, binding: Binding, links: int = 0) -> list[Target]:
        """Empty for an import that leads out of sight."""
        imported = binding.imported
        if imported is None:
            return [binding]
        name = imported.module if imported.name or imported.alias else imported.bound_name
        module = self.modules.find(name, binding.scope.module)
        if module is None or links > _MAX_LINKS:
            return []
        if not imported.name:
            return [module]
        # In a package's own `__init__`, `from . import x` means the submodule.
        submodule = self.modules.submodule(module, imported.name) if module is binding.scope.module else None
        return [submodule] if submodule else self.member(module, imported.name, links + 1)

    def member(self, module: Module, name: str, links: int = 0) -> list[Target]:
        bindings = reaching(module.scope.contents.names.get(name, []), None) or self.globals_of(module)[0].get(name, [])
        # With several bindings at each link of a cycle, following them all would take for ever.
        targets = [target for binding in bindings for target in self.follow(binding, links + 2 * len(bindings) - 2)]
        if targets:
            return targets
        if submodule := self.modules.submodule(module, name):
            return [submodule]
        return self.member(stub, name, links + 1) if (stub := self.modules.stub_of(module)) else []

    def globals_of(self, module: Module) -> tuple[dict[str, list[Binding]], bool]:
        """A module's names, those of its star imports included, and whether it can have no others."""
        if module not in self._exports:
            contents = module.scope.contents
            names: dict[str, list[Binding]] = {}
            self._exports[module] = names, False  # what a cycle of star imports finds
            is_closed = "__getattr__" not in contents.names and not module.makes_names
            for imported in contents.star_imports:
                origin = self.modules.find(imported.module, module)
                theirs, are_all = self.globals_of(origin) if origin else ({}, False)
                listed, is_whole = _listed_in_all(theirs.get("__all__", []), origin)
                are_public = not is_whole or not listed
                names |= {name: theirs[name] for name in theirs if name in listed or (are_public and name[0] != "_")}
                names |= {name: [] for name in listed if name not in names}
                is_closed &= are_all and not (origin and origin.is_stub)
            names |= {name: reaching(bindings, None) for name, bindings in contents.names.items()}
            names |= {name: module.bound_by_functions(name) for name in module.declared_globals if name not in names}
            self._exports[module] = names, is_closed and module.scope.node.type != "ERROR"
        return self._exports[module]


def _listed_in_all(bindings: list[Binding], module: Module | None) -> tuple[set[str], bool]:
    """The names in `__all__`, and whether it is one plain list that is never added to."""
    items = [item for it in bindings if it.source for item in it.source.named_children if item.type != "comment"]
    listed = {text_of(item).strip("\"'") for item in items if item.type == "string"}
    is_plain = all(item.type == "string" for item in items)
    return listed, is_plain and module is not None and module.text.count("__all__") == 1
