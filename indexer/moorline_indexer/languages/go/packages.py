"""Which folder an import path names, and what the files of a package declare."""

import os
import posixpath
import re
from collections import defaultdict
from functools import cache, cached_property

from moorline_indexer.languages.go.standard import STANDARD_ROOTS
from moorline_indexer.languages.manifests import Manifests, joined
from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.syntax.outline import Symbol

_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
# What an import path has besides its package's name: `go-isatty`, `yaml.v3`, `chi/v5`.
_DECORATION = re.compile(r"[./]v\d+$|(?<=/)go-|[-.]go$")


class Packages:
    """For one state of the workspace. The index says which file declares a name, and only that file is parsed."""

    def __init__(self, manifests: Manifests) -> None:
        self._sources = manifests.sources
        self._manifests = manifests
        self._symbols_in = cache(self._read_symbols)
        self.is_whole = cache(self._is_whole)
        self.folder_of = cache(self._folder_of)
        self.name_of = cache(self._name_of)

    def declared(self, folder: str, qualified: str, user: ParsedFile) -> list[Syntax]:
        """The declarations of `Name` or `Type.Method` that a file can see: several, if each is for one platform."""
        found = []
        for path, symbol in self._symbols_in(folder).get(qualified, []):
            is_beside = folder == posixpath.dirname(user.path)
            if path.endswith("_test.go") and not (is_beside and user.path.endswith("_test.go")):
                continue
            if name := self._sources.file(path).name_at(symbol.line, symbol.column):
                found.append(name)
        return found

    def names(self, folder: str, owner: str = "") -> list[str]:
        """Those at the top of a package, or of the members of one of its types."""
        parts = (qualified.rpartition(".") for qualified in self._symbols_in(folder))
        return [name for its_owner, _, name in parts if its_owner == owner]

    def import_path(self, folder: str) -> str:
        """Empty outside a module."""
        manifest = next(self._manifests.above(folder, "go.mod"), "")
        module = _MODULE.search(self._manifests.text(manifest))
        return joined(module[1], posixpath.relpath(f"/{folder}", f"/{posixpath.dirname(manifest)}")) if module else ""

    def _folder_of(self, import_path: str) -> str | None:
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

    def _name_of(self, import_path: str) -> str:
        """What a package is called in the files that import it."""
        folder = self.folder_of(import_path)
        paths = [] if folder is None else [it for it in self._paths_in(folder) if not it.endswith("_test.go")]
        names = (re.search(r"^package (\w+)", self._sources.text_of(path), re.MULTILINE) for path in paths)
        usual = posixpath.basename(_DECORATION.sub("", import_path))
        return next((name[1] for name in names if name and name[1] != "main"), usual)

    def _is_whole(self, folder: str) -> bool:
        """False where the index lacks one of its files, as it does those that are generated and ignored."""
        try:
            names = os.listdir(self._sources.root / folder)
        except OSError:
            return False
        return all(self._sources.has_file(posixpath.join(folder, it)) for it in names if it.endswith(".go"))

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        """Each module's path with its folder, longest first."""
        found = ((_MODULE.search(self._manifests.text(it)), it) for it in self._manifests.named("go.mod"))
        return sorted(((name[1], posixpath.dirname(it)) for name, it in found if name), key=lambda it: -len(it[0]))

    def _paths_in(self, folder: str) -> list[str]:
        names = self._sources.folders.get(folder, ())
        return sorted(posixpath.join(folder, name) for name in names if name.endswith(".go"))

    def _read_symbols(self, folder: str) -> dict[str, list[tuple[str, Symbol]]]:
        found = defaultdict(list)
        for path in self._paths_in(folder):
            for symbol in self._sources.symbols_of(path):
                if not symbol.is_local:
                    found[symbol.qualified].append((path, symbol))
        return dict(found)
