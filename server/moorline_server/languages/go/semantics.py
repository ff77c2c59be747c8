"""`Semantics` for Go."""

import posixpath
from collections import Counter
from functools import cached_property

from moorline_indexer.languages.go.resolver import GoResolver
from moorline_indexer.languages.go.scopes import imports_of, path_of
from moorline_indexer.languages.go.standard import STANDARD_PACKAGES
from moorline_indexer.languages.parsed import Syntax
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
        here = posixpath.dirname(self._context.path)
        found = (*self._catalog.imports_naming(name), *self._catalog.imports_binding(name))
        used = {(path, it.alias, it.module) for path, it in found if path.endswith(".go")}
        votes = Counter((alias, module) for _, alias, module in used if name == (alias or packages.name_of(module)))
        folders = {posixpath.dirname(it.path) for it in self._catalog.symbols_named(member) if it.path.endswith(".go")}
        own = [path for folder in folders if (path := packages.import_path(folder)) and packages.name_of(path) == name]
        homes = [home for home, _ in votes.most_common()] + [("", path) for path in own if len(own) == 1]
        homes += [("", STANDARD_PACKAGES[name])] if name in STANDARD_PACKAGES else []
        homes.sort(key=lambda home: home[1] not in own)
        for alias, path in homes:
            folder = packages.folder_of(path)
            if folder is None or (folder != here and member in packages.names(folder)):
                return f'import {alias} "{path}"' if alias else f'import "{path}"'
        return ""
