"""`Semantics` for Go."""

import posixpath
from collections import Counter
from functools import cached_property

from moorline_indexer.languages.go.resolver import GoResolver
from moorline_indexer.languages.go.scopes import imports_of, package_of, path_of
from moorline_indexer.languages.go.standard import STANDARD_PACKAGES
from moorline_indexer.languages.parsed import Syntax, grouped
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.memo import memoised_method
from moorline_indexer.words import IDENTIFIER
from moorline_server.analysis.context import CursorContext
from moorline_server.languages.generic.typed import TypedSemantics


class GoSemantics(TypedSemantics):
    """Answers from scopes, packages and declared types. The resolver must hold the buffer without the cursor's line."""

    def __init__(self, resolver: Resolver, context: CursorContext) -> None:
        super().__init__(resolver, context, resolver.get(GoResolver))
        self._packages = resolver.get(GoResolver).packages
        self._folder = posixpath.dirname(context.path)

    def _import_for(self, name: str, after: str) -> str:
        """For a package's name, which stands before a dot and an exported name."""
        member = IDENTIFIER.match(after, 1) if after.startswith(".") else None
        return self._home(name, member[0]) if member and member[0][0].isupper() else ""

    def _is_use(self, name: Syntax) -> bool:
        return name.type in ("identifier", "package_identifier", "type_identifier")

    @cached_property
    def _imported(self) -> frozenset[str]:
        specs = imports_of(self._file.root)
        return frozenset(spec.text_in("name") or self._packages.name_of(path_of(spec)) for spec in specs)

    @memoised_method()
    def _home(self, name: str, member: str) -> str:
        """As the workspace's files import it, or else its one package with that member, or the standard library's."""
        packages = self._packages
        found = (*self._catalog.imports_naming(name), *self._catalog.imports_binding(name))
        used = {(path, it.alias, it.module) for path, it in found if path.endswith(".go")}
        votes = Counter((alias, module) for _, alias, module in used if name == (alias or packages.name_of(module)))
        folders = {posixpath.dirname(it.path) for it in self._catalog.symbols_named(member) if it.path.endswith(".go")}
        own = [path for folder in folders if (path := packages.import_path(folder)) and packages.name_of(path) == name]
        own = [path for path in own if self._may_import(path, member)]
        homes = [home for home, _ in votes.most_common()] + [("", path) for path in own if len(own) == 1]
        homes += [("", STANDARD_PACKAGES[name])] if name in STANDARD_PACKAGES else []
        homes.sort(key=lambda home: home[1] not in own)
        for alias, path in homes:
            if self._may_import(path, member):
                return f'import {alias} "{path}"' if alias else f'import "{path}"'
        return ""

    def _may_import(self, path: str, member: str) -> bool:
        """The compiler refuses another tree's `internal` package, a program, a test's names, and a circle."""
        here = self._folder
        folder = self._packages.folder_of(path)
        importer, imported = (self._packages.import_path(here), path) if folder is None else (here, folder)
        tree, is_internal, _ = f"/{imported}/".rpartition("/internal/")
        if is_internal and not f"/{importer}/".startswith(f"{tree}/"):
            return False
        if folder is None:
            return True
        own = package_of(self._file.root)
        owners = {package_of(it.file.root) for it in self._packages.declared(folder, member, self._file)}
        if own.endswith("_test"):  # nothing imports it
            return bool(owners - {"main", own})
        return bool(owners - {"main"}) and folder not in self._dependents

    @cached_property
    def _dependents(self) -> set[str]:
        """The folder of this package, and of each that imports it, however indirectly."""
        importers = grouped(
            (self._packages.folder_of(it.module), posixpath.dirname(path))
            for path, it in self._catalog.imports_naming(self._packages.import_path(self._folder).partition("/")[0])
            if path.endswith(".go") and not path.endswith("_test.go")
        )
        found = [self._folder]
        for folder in found:
            found += set(importers.get(folder, ())).difference(found)
        return set(found)
