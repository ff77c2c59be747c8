"""Write an import of one of the workspace's modules as a given file would: by its whole name, or relative to it."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from moorline_indexer.languages.python import stored_names
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Module
from moorline_indexer.syntax.languages import module_path_of

_ADDS_A_FOLDER = re.compile(r"""(?m)^[^#\n]*\bsys\.path\.(?:insert|append)\(.*["'/\\]([\w-]+)/?["']""")


class ImportStyle:
    """The habits of one file, or where it shows none, of its package."""

    def __init__(self, resolver: PythonResolver, module: Module) -> None:
        self._resolver = resolver
        self._module = module

    def module_name(self, target: Module) -> str | None:
        """What would stand after `from`. None if the file cannot import that module."""
        if self._is_run_from_its_folder and (bare := self._name_from_its_folder(target)):
            return bare
        absolute = self._resolver.modules.dotted_name(target.path, self._module)
        package = self._package
        is_in_the_package = package is not None and f"{target.path}/".startswith(posixpath.join(package, ""))
        if is_in_the_package and (absolute is None or self._is_relative):
            path = posixpath.splitext(target.path)[0].removesuffix("__init__")
            parts = posixpath.relpath("/" + path, "/" + posixpath.dirname(self._module.path)).split("/")
            names = [part for part in parts if part not in (".", "..")]
            return "." * (1 + parts.count("..")) + ".".join(names) if all(map(str.isidentifier, names)) else None
        return self._name_on_the_path(target) or absolute

    def _name_on_the_path(self, target: Module) -> str:
        """Its name inside a folder that the file adds to `sys.path`, which is known by the last word in quotes."""
        added = {it[1] for it in _ADDS_A_FOLDER.finditer(self._module.text)}
        parts = posixpath.splitext(target.path)[0].removesuffix("/__init__").split("/")
        names = next((parts[depth:] for depth in range(len(parts) - 1, 0, -1) if parts[depth - 1] in added), [])
        return ".".join(names) if all(map(str.isidentifier, names)) else ""

    def _name_from_its_folder(self, target: Module) -> str | None:
        """The name that reaches a module from the file's own folder, if it does."""
        inner = target.path.removeprefix(posixpath.dirname(self._module.path) + "/")
        name = module_path_of(inner).replace("/", ".")
        found = self._resolver.modules.find(name, self._module) if inner != target.path else None
        return name if found and found.path == target.path else None

    @cached_property
    def _is_run_from_its_folder(self) -> bool:
        """Whether it is a script in a package that imports a module beside it, and so may not know the package."""
        imports = (it.imported.module for it, *_ in self._module.scope.contents.names.values() if it.imported)
        found = ((name, self._resolver.modules.find(name, self._module)) for name in imports if self._package)
        return any(it and self._name_from_its_folder(it) == name for name, it in found)

    @cached_property
    def _package(self) -> str | None:
        """The folder of the outermost package that holds the file."""
        folder = self._module.path
        outermost = None
        while folder.strip("/"):
            folder = posixpath.dirname(folder)
            if "__init__.py" in self._resolver.sources.folders.get(folder, ()):
                outermost = folder
        return outermost

    @cached_property
    def _is_relative(self) -> bool:
        bindings = (found[0] for found in self._module.scope.contents.names.values())
        lead = self._lead_of_relative(it.imported.module for it in bindings if it.imported)
        others = stored_names.modules_imported_under(self._resolver.sources.catalog, self._package or "")
        return (lead or self._lead_of_relative(others)) > 0

    def _lead_of_relative(self, modules: Iterable[str]) -> int:
        """How many more of these imports of the package's own modules are relative than not."""
        own = (self._resolver.modules.dotted_name(self._module.path, self._module) or "").partition(".")[0]
        return sum(1 if name.startswith(".") else -(name.partition(".")[0] == own) for name in modules)
