"""Find the module that an import names, as Python would, without knowing the user's `sys.path`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from moorline_indexer.languages.python.environment import Environment
from moorline_indexer.languages.python.scopes import UNREAD, Module
from moorline_indexer.languages.python.search_path import folders_added_for
from moorline_indexer.languages.python.typeshed import standard_modules, stubs_folder
from moorline_indexer.languages.sources import Sources, folders_around, is_in_workspace
from moorline_indexer.memo import memoised_method

# In the order in which they are tried. Source comes before its stub, since it is what a reader wants to see.
_ENDINGS = ("/__init__.py", "/__init__.pyi", ".py", ".pyi")
_COMPILED = (".so", ".pyd", ".pyx")
_MANIFESTS = frozenset({"pyproject.toml", "setup.py", "setup.cfg"})


class Modules:
    """The modules of the workspace and of its environment. Valid until the sources change."""

    def __init__(self, sources: Sources, environment: Environment) -> None:
        self._sources = sources
        self._root = sources.root
        self.environment = environment
        self.standard_names = standard_modules(environment.version)

    def find(self, name: str, importer: Module) -> Module | None:
        """`name` is as written, with the dots of a relative import."""
        return self._find(name, posixpath.dirname(importer.path)) or self._find_as_run(name, importer.path)

    def submodule(self, package: Module, name: str) -> Module | None:
        found = (self._at(folder, [name]) for folder in self._portions(package))
        return next(filter(None, found), None)

    def submodule_names(self, package: Module) -> set[str]:
        entries = (entry for folder in self._portions(package) for entry in self._sources.names_in(folder))
        stems = (entry.partition(".")[0] for entry in entries if "." not in entry or entry.endswith(_ENDINGS))
        unread = self._unread_in(package.folder) if package.folder is not None else ()
        return {stem for stem in (*stems, *unread) if stem.isidentifier()} - {"__init__", "__pycache__"}

    def top_level_names(self, importer: Module) -> frozenset[str]:
        return self._top_level_names(posixpath.dirname(importer.path))

    def dotted_name(self, path: str, importer: Module) -> str | None:
        """The shortest name by which `importer` can import a module of the workspace."""
        for root in self._roots(posixpath.dirname(path)):
            parts = posixpath.splitext(path.removeprefix(root))[0].strip("/").split("/")
            parts = [self._root.name, *parts] if not root and self._is_package("") else parts
            name = ".".join(part for part in parts if part != "__init__")
            if all(map(str.isidentifier, parts)) and (reached := self.find(name, importer)) and reached.path == path:
                return name
        return None

    @memoised_method()
    def stub_of(self, module: Module) -> Module | None:
        """The stub of a module that has source: the one beside it, in a `-stubs` package, or in typeshed."""
        if not module.path.endswith(".py"):
            return None
        stubs = [module.path + "i"]
        for folder in (*self.environment.packages, self.environment.standard_library):
            if module.path.startswith(folder + "/"):
                inner = module.path[len(folder) + 1 :].removesuffix(".py").removesuffix("/__init__")
                top, slash, rest = inner.partition("/")
                is_standard = folder == self.environment.standard_library
                base = f"{stubs_folder()}/{inner}" if is_standard else f"{folder}/{top}-stubs{slash}{rest}"
                stubs += [base + ".pyi", base + "/__init__.pyi"]
                break
        return next(map(self._read, filter(self._sources.has_file, stubs)), None)

    @memoised_method(2_000_000)  # finding references asks for the imports of thousands of files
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
        if parts[0] == self._root.name and self._is_package("") and (own := self._at("", parts[1:])):
            return own
        near = [self._at(root, parts) for root in self._roots(folder)]
        if file := next((module for module in near if module and not module.is_namespace), None):
            return file
        standard = self._standard(parts)
        if standard and parts[0] in self.standard_names:
            return standard
        # A module beside the importer is likelier than one in a far folder, unless that is a project of its own.
        beside = self._at(folder, parts[:1])
        far = filter(self._is_project, self._package_roots) if beside else self._package_roots
        elsewhere = [module for root in far if (module := self._at(root, parts))]
        if len(elsewhere) == 1 and not elsewhere[0].is_namespace:
            return elsewhere[0]
        tops = (parts[0], parts[0] + "-stubs")
        installed = [self._at(site, [top, *parts[1:]]) for top in tops for site in self._installed]
        # Any folder could be a namespace package, so one that is merely near an example or a script is passed over.
        likely = ("", "src", folder, *self._package_roots)
        near = [self._at(root, parts) for root in self._roots(folder) if root in likely]
        found = [module for module in (*near, *self._editable(parts), *installed, standard) if module]
        return min(found, key=lambda module: (module.is_namespace, module.is_unread), default=None)

    @memoised_method(1_000_000)
    def _find_as_run(self, name: str, importer: str) -> Module | None:
        """Where nothing else has the name. A `celery.py` that imports `celery` only wraps the library."""
        parts = name.split(".")
        if not parts[0] or parts[0] in self.standard_names or not is_in_workspace(importer):
            return None
        imports_itself = re.compile(rf"^\s*(?:from|import) {re.escape(parts[0])}\b", re.MULTILINE)
        for folder in self._folders_added_for(importer):
            top = self._at(folder, parts[:1])
            is_a_wrapper = top and top.folder is None and imports_itself.search(top.text)
            found = self._at(folder, parts) if top and not is_a_wrapper else None
            if found and (
                not found.is_namespace or any(it.endswith(_ENDINGS) for it in self._sources.names_in(found.path))
            ):
                return found
        return None

    @memoised_method()
    def _folders_added_for(self, path: str) -> list[str]:
        return folders_added_for(path, self._sources)

    @memoised_method(result_bytes=50_000)
    def _top_level_names(self, folder: str) -> frozenset[str]:
        roots = [*self._roots(folder), *self._package_roots, *self._installed]
        names = {name for root in roots for name in self.submodule_names(Module(root, None))}
        names |= {name.partition(".")[0] for name, _ in self.environment.editable}
        return self.standard_names.union(names, [self._root.name] * self._is_package(""))

    def _standard(self, parts: Sequence[str]) -> Module | None:
        """Typeshed stands in for what is compiled, and for what only other versions of Python have."""
        source = self._at(self.environment.standard_library, parts) if parts[0] != "test" else None
        return source or (self._at(stubs_folder(), parts) if parts[0] in standard_modules(None) else None)

    def _editable(self, parts: list[str]) -> Iterator[Module | None]:
        for name, path in self.environment.editable:
            if parts[: (depth := name.count(".") + 1)] == name.split("."):
                yield self._at(self._localized(posixpath.dirname(path)), [posixpath.basename(path), *parts[depth:]])

    @cached_property
    def _installed(self) -> list[str]:
        return [self._localized(folder) for folder in self.environment.packages]

    def _localized(self, folder: str) -> str:
        """The project is often installed into its own environment, and must not be read as a second copy."""
        inner = (folder + "/").removeprefix(self._root.as_posix() + "/").rstrip("/")
        return inner if inner in self._sources.folders else folder

    def _at(self, folder: str, parts: Sequence[str]) -> Module | None:
        base = posixpath.join(folder, *parts)
        for ending in _ENDINGS if parts else _ENDINGS[:2]:
            if self._sources.has_file(path := base + ending if base else ending[1:]):
                return self._read(path)
        if self._sources.names_in(base):
            return Module(base, None)
        beside, stem = posixpath.split(base)
        return Module(base + UNREAD, "") if parts and stem in self._unread_in(beside) else None

    def _read(self, path: str) -> Module:
        if not is_in_workspace(path) and (inner := self.environment.in_workspace(path)):
            return self._read(inner) if self._sources.has_file(inner) else Module(path + UNREAD, "")
        return Module.of(self._sources.file(path))

    @memoised_method()
    def _unread_in(self, folder: str) -> set[str]:
        """The modules on the disk that cannot be read: compiled ones, and those that the index leaves out."""
        is_there = not is_in_workspace(folder) or folder in self._sources.folders
        entries = self._sources.names_in((self._root / folder).as_posix()) if is_there else ()
        indexed = self._sources.names_in(folder) if is_in_workspace(folder) else entries
        unread = (it for it in entries if it.endswith(_COMPILED) or (it.endswith(".py") and it not in indexed))
        return {entry.partition(".")[0] for entry in unread}

    def _roots(self, folder: str) -> list[str]:
        """Where an absolute import may start: above the importer's outermost package, the root, and `src`."""
        if not is_in_workspace(folder):
            return []
        above = list(folders_around(folder))[::-1]
        inside = next((depth for depth, name in enumerate(above) if name and self._is_package(name)), len(above))
        return list(dict.fromkeys([*above[:inside][::-1], "src"]))

    @cached_property
    def _package_roots(self) -> list[str]:
        """The folders that hold top-level packages, as in a repository of several projects."""
        packages = [folder for folder in self._sources.folders if folder and self._is_package(folder)]
        roots = {posixpath.dirname(package) for package in packages}
        roots |= {folder for folder in self._sources.folders if posixpath.basename(folder) == "src"}
        return sorted(root for root in roots if not any(it and self._is_package(it) for it in folders_around(root)))

    def _portions(self, package: Module) -> list[str]:
        """A namespace package may be spread over several source folders."""
        if package.folder is None:
            return []
        if not package.is_namespace or not is_in_workspace(package.path):
            return [package.folder]
        roots = [root for root in self._package_roots if package.path.startswith(root + "/")]
        names = [package.path[len(root) + 1 :] for root in roots] or [package.path]
        return [package.path, *(posixpath.join(root, names[-1]) for root in self._package_roots if package.path)]

    def _is_project(self, folder: str) -> bool:
        return posixpath.basename(folder) == "src" or not _MANIFESTS.isdisjoint(self._sources.names_in(folder))

    def _is_package(self, folder: str) -> bool:
        return "__init__.py" in self._sources.names_in(folder)
