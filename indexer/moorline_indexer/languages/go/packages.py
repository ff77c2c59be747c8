"""Which folder an import path names, and what the files of a package declare."""

import os
import posixpath
import re
from functools import cached_property, partial

from moorline_indexer.languages.go.installed import (
    Package,
    files_of,
    installed_modules,
    load,
    read_package,
)
from moorline_indexer.languages.go.standard import STANDARD_ROOTS
from moorline_indexer.languages.parsed import ParsedFile, Syntax, grouped
from moorline_indexer.languages.sources import Sources, is_in_workspace, joined
from moorline_indexer.memo import memoised_method
from moorline_indexer.syntax.outline import Symbol

_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
# What an import path has besides its package's name: `go-isatty`, `yaml.v3`, `chi/v5`.
_DECORATION = re.compile(r"[./]v\d+$|(?<=/)go-|[-.]go$")


class Packages:
    """For one state of the workspace. Symbols say which file declares a name, and only that file is parsed."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._manifests = tuple(sources.paths_named("go.mod"))
        self.installed = installed_modules(sources.root, self._manifests)

    def declared(self, folder: str, qualified: str, user: ParsedFile) -> list[Syntax]:
        """The declarations of `Name` or `Type.Method` that a file can see: several, if each is for one platform."""
        found = []
        for path, symbol in self._symbols_in(folder).get(qualified, []):
            is_beside = folder == posixpath.dirname(user.path)
            if path.endswith("_test.go") and not (is_beside and user.path.endswith("_test.go")):
                continue
            file = self._sources.file(path) if is_in_workspace(path) else self._sources.libraries.file(path, load)
            if file and (name := file.name_at(symbol.line, symbol.column)):
                found.append(name)
        return found

    def names(self, folder: str, owner: str = "") -> list[str]:
        """Those at the top of a package, or of the members of one of its types."""
        parts = (qualified.rpartition(".") for qualified in self._symbols_in(folder))
        return [name for its_owner, _, name in parts if its_owner == owner]

    def import_path(self, folder: str) -> str:
        """Empty outside a module."""
        manifest = next(self._sources.paths_above(folder, "go.mod"), "")
        module = _MODULE.search(self._sources.manifest_text(manifest))
        return joined(module[1], posixpath.relpath(f"/{folder}", f"/{posixpath.dirname(manifest)}")) if module else ""

    @memoised_method()
    def folder_of(self, import_path: str) -> str | None:
        folders = [
            joined(folder, import_path[len(module) + 1 :])
            for module, folder in self._modules
            if f"{import_path}/".startswith(f"{module}/")
        ]
        folders.append(joined("vendor", import_path))
        parts = import_path.split("/")
        if not self._modules and parts[0] not in STANDARD_ROOTS:  # the workspace may lie anywhere inside its module
            folders += ["/".join(parts[start:]) for start in range(len(parts))]
        return next((folder for folder in folders if self._paths_in(folder)), None)

    @memoised_method()
    def source_of(self, import_path: str) -> str | None:
        """The package's folder in the workspace, or else where it is installed."""
        if (folder := self.folder_of(import_path)) is not None:
            return folder
        modules = (it for it in self.installed if not it.path or f"{import_path}/".startswith(f"{it.path}/"))
        folders = (joined(it.folder, import_path.removeprefix(it.path).lstrip("/")) for it in modules)
        return next(filter(os.path.isdir, folders), None) if import_path and ".." not in import_path else None

    @property
    def is_outdated(self) -> bool:
        """Whether a go.mod file or the toolchain has changed since this was made."""
        return self.installed != installed_modules(self._sources.root, self._manifests)

    @memoised_method()
    def name_of(self, import_path: str) -> str:
        """What a package is called in the files that import it."""
        folder = self.folder_of(import_path)
        paths = [] if folder is None else [it for it in self._paths_in(folder) if not it.endswith("_test.go")]
        names = (re.search(r"^package (\w+)", self._sources.text_of(path), re.MULTILINE) for path in paths)
        usual = posixpath.basename(_DECORATION.sub("", import_path))
        return next((name[1] for name in names if name and name[1] != "main"), usual)

    @memoised_method()
    def is_whole(self, folder: str) -> bool:
        """False where the index lacks one of its files, as it does those that are generated and ignored."""
        if not is_in_workspace(folder):
            return self._package_in(folder).is_whole
        try:
            names = os.listdir(self._sources.root / folder)
        except OSError:
            return False
        return all(self._sources.has_file(posixpath.join(folder, it)) for it in names if it.endswith(".go"))

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        """Each module's path with its folder, longest first."""
        found = ((_MODULE.search(self._sources.manifest_text(it)), it) for it in self._manifests)
        return sorted(((name[1], posixpath.dirname(it)) for name, it in found if name), key=lambda it: -len(it[0]))

    def _paths_in(self, folder: str) -> list[str]:
        names = self._sources.folders.get(folder, ())
        return sorted(posixpath.join(folder, name) for name in names if name.endswith(".go"))

    @memoised_method(16_000_000, result_bytes=200_000)  # a package has a few hundred symbols
    def _symbols_in(self, folder: str) -> dict[str, list[tuple[str, Symbol]]]:
        if not is_in_workspace(folder):
            return self._package_in(folder).symbols
        symbols = ((path, it) for path in self._paths_in(folder) for it in self._sources.symbols_of(path))
        return grouped((it.qualified, (path, it)) for path, it in symbols if not it.is_local)

    def _package_in(self, folder: str) -> Package:
        files = files_of(folder)
        size = sum(version[0] for _, version in files)
        return self._sources.libraries.obtain(files, partial(read_package, files), size) or Package({}, is_whole=False)
