"""Find the module that an import names, as Python would, without knowing the user's `sys.path`."""

import posixpath
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property

from moorline_indexer.lookup.scopes import Module
from moorline_indexer.lookup.sources import Sources, is_in_workspace

_ENDINGS = ("/__init__.py", "/__init__.pyi", ".py", ".pyi")


class Modules:
    """Valid until the sources change."""

    def __init__(self, sources: Sources, root_name: str, libraries: Sequence[str]) -> None:
        self._sources, self._root_name, self._libraries = sources, root_name, libraries
        self._found: dict[tuple[str, str], Module | None] = {}

    @property
    def knows_installed_packages(self) -> bool:
        return len(self._libraries) > 1

    def find(self, name: str, importer: Module) -> Module | None:
        """`name` is as written, with the dots of a relative import."""
        key = name, posixpath.dirname(importer.path)
        if key not in self._found:
            self._found[key] = self._find(*key)
        return self._found[key]

    def submodule(self, package: Module, name: str) -> Module | None:
        found = (self._at(folder, [name]) for folder in self._portions(package))
        return next(filter(None, found), None)

    def submodule_names(self, package: Module) -> set[str]:
        entries = (entry for folder in self._portions(package) for entry in self._sources.names_in(folder))
        stems = (entry.partition(".")[0] for entry in entries if "." not in entry or entry.endswith(_MODULE_FILES))
        return {stem for stem in stems if stem.isidentifier()} - {"__init__", "__pycache__"}

    def top_level_names(self, importer: Module) -> set[str]:
        folders = [*self._roots(posixpath.dirname(importer.path)), *self._package_roots, *self._libraries[1:]]
        names = {name for folder in folders for name in self.submodule_names(Module(folder, None))}
        return names | sys.stdlib_module_names | ({self._root_name} if self._is_package("") else set())

    def dotted_name(self, path: str, importer: Module) -> str | None:
        """The shortest name by which `importer` can import a module of the workspace."""
        for root in self._roots(posixpath.dirname(path)):
            parts = posixpath.splitext(path.removeprefix(root))[0].strip("/").split("/")
            parts = [self._root_name, *parts] if not root and self._is_package("") else parts
            name = ".".join(part for part in parts if part != "__init__")
            if all(map(str.isidentifier, parts)) and (reached := self.find(name, importer)) and reached.path == path:
                return name
        return None

    def _find(self, name: str, folder: str) -> Module | None:
        parts = [part for part in name.split(".") if part]
        if level := len(name) - len(name.lstrip(".")):
            for _ in range(level - 1):
                if not folder:
                    return None
                folder = posixpath.dirname(folder)
            return self._at(folder, parts)
        if not parts:
            return None
        if parts[0] == self._root_name and self._is_package("") and (own := self._at("", parts[1:])):
            return own
        near = [self._at(root, parts) for root in self._roots(folder)]
        if file := next((module for module in near if module and not module.is_namespace), None):
            return file
        is_standard = parts[0] in sys.stdlib_module_names
        elsewhere = [] if is_standard else [module for root in self._package_roots if (module := self._at(root, parts))]
        if len(elsewhere) == 1 and not elsewhere[0].is_namespace:
            return elsewhere[0]
        installed = [self._at(library, [parts[0] + end, *parts[1:]]) for library in self._libraries for end in _STUBS]
        found = [module for module in ([] if is_standard else near) + installed if module]
        return min(found, key=lambda module: module.is_namespace, default=None)

    def _at(self, folder: str, parts: Sequence[str]) -> Module | None:
        base = posixpath.join(folder, *parts)
        for ending in _ENDINGS if parts else _ENDINGS[:2]:
            if self._sources.has_file(path := base + ending if base else ending[1:]):
                return self._sources.module(path)
        return Module(base, None) if self._sources.names_in(base) else None

    def _roots(self, folder: str) -> list[str]:
        """Where an absolute import may start: above the importer's outermost package, the root, and `src`."""
        above = list(_ancestors(folder))[::-1] if is_in_workspace(folder) else [""]
        inside = next((depth for depth, name in enumerate(above) if name and self._is_package(name)), len(above))
        return list(dict.fromkeys([*above[:inside][::-1], "src"])) if is_in_workspace(folder) else []

    @cached_property
    def _package_roots(self) -> list[str]:
        """The folders that hold top-level packages, as in a repository of several projects."""
        packages = [folder for folder in self._sources.folders if folder and self._is_package(folder)]
        roots = {posixpath.dirname(package) for package in packages}
        roots |= {folder for folder in self._sources.folders if posixpath.basename(folder) == "src"}
        return sorted(root for root in roots if not any(name and self._is_package(name) for name in _ancestors(root)))

    def _portions(self, package: Module) -> list[str]:
        """A namespace package may be spread over several source folders."""
        if package.folder is None:
            return []
        if not package.is_namespace or not is_in_workspace(package.path):
            return [package.folder]
        roots = [root for root in self._package_roots if package.path.startswith(root + "/")]
        names = [package.path[len(root) + 1 :] for root in roots] or [package.path]
        return [package.path, *(posixpath.join(root, names[-1]) for root in self._package_roots if package.path)]

    def _is_package(self, folder: str) -> bool:
        return "__init__.py" in self._sources.names_in(folder)


_MODULE_FILES = (".py", ".pyi", ".so", ".pyd")
_STUBS = ("-stubs", "")


def _ancestors(folder: str) -> Iterator[str]:
    yield folder
    while folder:
        folder = posixpath.dirname(folder)
        yield folder
