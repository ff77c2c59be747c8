"""Declarations that no import leads to: globals, modules declared by name, and additions to a module's types."""

import posixpath
from functools import cached_property

from moorline_indexer.languages.buffers import analyse_buffer
from moorline_indexer.languages.libraries import MAX_FILE_BYTES
from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.sources import Sources, is_in_workspace
from moorline_indexer.languages.typescript.builtins import builtins_named
from moorline_indexer.languages.typescript.declarations import load
from moorline_indexer.languages.typescript.installed import Installation, installation_of
from moorline_indexer.languages.typescript.manifests import EXTENSION
from moorline_indexer.languages.typescript.modules import Modules
from moorline_indexer.languages.typescript.scopes import Home, ambient_in
from moorline_indexer.languages.typescript.survey import Program, Survey
from moorline_indexer.memo import memoised_method


class Ambient:
    """Finds them in builtins.d.ts, in the workspace and in its libraries, for one request."""

    def __init__(self, sources: Sources, modules: Modules) -> None:
        self._sources = sources
        self._modules = modules

    @memoised_method(2_000_000)
    def root_of(self, path: str) -> Syntax | None:
        """Of a file in the workspace or a library. None for one that is not read, or not yet."""
        if is_in_workspace(path):
            return self._sources.file(path).root if self._sources.has_file(path) else None
        return file.root if (file := self._sources.libraries.file(path, load)) else None

    def installed(self, specifier: str, importer: str) -> Syntax | None:
        """The root of the file that an import names in node_modules."""
        path = self._installation.find(specifier, posixpath.dirname(importer))
        return self.root_of(path) if path else None

    @memoised_method(2_000_000, result_bytes=500)
    def declared(self, name: str, home: Home) -> list[Syntax]:
        """The declarations of a name in one home: in builtins.d.ts, then in the workspace, then in libraries."""
        paths = [*self._own_paths(name), *(it.path for it in self.survey.declarers.get(name, ()) if it.home == home)]
        roots = filter(None, map(self.root_of, paths))
        found = (it for root in roots for it in root.derived(ambient_in).get(name, {}).items())
        return [*(builtins_named(name) if home == Home() else ()), *(it for it, its in found if its == home)]

    @memoised_method(2_000_000, result_bytes=500)
    def additions(self, name: str, of_libraries: bool) -> dict[Home, str]:
        """The homes that add to another module's type of this name, each with the path of one file that does so."""
        found = {it.home: it.path for it in self.survey.declarers.get(name, ())} if of_libraries else {}
        for root in filter(None, map(self.root_of, self._own_paths(name))):
            found |= dict.fromkeys(root.derived(ambient_in).get(name, {}).values(), root.file.path)
        return {home: path for home, path in found.items() if home.is_addition}

    @cached_property
    def survey(self) -> Survey:
        if not self._installation.folders:
            return Survey()
        modules = self._modules
        unsaved = (it.module for buffer in self._buffers.items() for it in analyse_buffer(*buffer).outline.imports)
        specifiers = modules.saved_specifiers.union(it for it in unsaved if not it.startswith("."))
        program = Program(self._installation, specifiers, modules.configs)
        return self._sources.libraries.obtain(program, program.survey, MAX_FILE_BYTES) or Survey(is_whole=False)

    @cached_property
    def _installation(self) -> Installation:
        return installation_of(self._sources.root, self._modules.package_folders)

    @cached_property
    def _buffers(self) -> dict[str, str]:
        return {path: text for path, text in self._sources.buffers.items() if EXTENSION.search(path)}

    @cached_property
    def _declaring_texts(self) -> dict[str, str]:
        texts = self._modules.declaring_texts | self._buffers
        return {path: text for path, text in texts.items() if "declare global" in text or "declare module" in text}

    def _own_paths(self, name: str) -> list[str]:
        spelling = (path for path, text in self._declaring_texts.items() if name.strip('"') in text)
        return [*dict.fromkeys([*self._modules.scripts_declaring(name), *spelling])]
