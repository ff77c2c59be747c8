"""Who uses a definition, and what it uses. Each link is resolved when it is asked for, so none can be stale."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from moorline_indexer.graph.definitions import definitions_at
from moorline_indexer.languages.buffers import analyse_buffer
from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.roles import alias_made_by
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.words import WORD_CHARACTER, names_in, whole_name

_NAME = re.compile(rf"#?(?:{WORD_CHARACTER}|\$)+")
# People alias a name once or twice. The limit ends a circle of assignments.
_MAX_ALIAS_LINKS = 4


@dataclass(frozen=True)
class Use:
    """A place that names a definition."""

    at: Location
    role: str  # call, import, base or use
    is_exact: bool  # false: only the name matches, as the receiver is unknown or is a base or an interface


class Graph:
    """The links between definitions and their uses, for one state of the resolver."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._sources = resolver.sources

    def definitions(self, path: str, line: int, column: int) -> list[Location]:
        """Only those that are sure. `definitions_at` also gives the candidates."""
        return list(definitions_at(self._resolver, path, line, column).exact)

    def uses(self, target: Location, links: int = 0) -> list[Use]:
        """Through `import ... as` and through plain assignments such as `undo = pay.refund`."""
        if not target.name:
            return [Use(at, "import", is_exact=True) for at in self.importers(target.path)]
        language = self._resolver.at(target.path)
        symbols = self._sources.symbols_of(target.path)
        symbol = next((it for it in symbols if (it.line, it.column) == (target.line, target.column)), None)
        is_member = symbol is not None and symbol.kind in ("method", "attribute")
        is_private = is_in_workspace(target.path) and language.is_private(target, symbol)
        overridden = self._overridden(target.path, symbol) if symbol and symbol.kind == "method" else set()
        uses = []
        for spelling in self.spellings(target):
            paths = [target.path] if is_private else self._paths_naming(spelling, target.path)
            for name in (it for path in paths for it in self._names_matching(whole_name(spelling), path)):
                at = Location.of_name(name)
                found = language.definitions(name)
                if target in found.exact and at != target:
                    uses.append(Use(at, language.role_of(name), is_exact=True))
                    if links < _MAX_ALIAS_LINKS and (alias := alias_made_by(name)):
                        uses += self.uses(Location.of_name(alias), links + 1)
                elif spelling == target.name and at not in found.exact:
                    may_be_ours = not found.exact and language.may_be_ours(name, found, is_member=is_member)
                    if may_be_ours or overridden.intersection(found.exact):
                        uses.append(Use(at, language.role_of(name), is_exact=False))
        return list(dict.fromkeys(uses))

    def callees(self, path: str, symbol: Symbol) -> list[tuple[Location, bool]]:
        """Each with whether it is exact. A method of an unknown receiver is offered if its name is unique."""
        language = self._resolver.at(path)
        callees: dict[Location, bool] = {}
        for name in self._names_matching(_NAME, path, symbol.start_line, symbol.end_line):
            if language.role_of(name) != "call":
                continue
            found = language.definitions(name)
            others = (it for it in found.exact if it != Location.of_name(name))
            callees |= {it: True for target in others for it in language.behind_alias(target)}
            if not found.exact and language.may_be_ours(name, found, is_member=True):
                namesakes = self._sources.symbols_named(name.text)
                if len(namesakes) == 1 and namesakes[0].symbol.kind == "method":
                    callees.setdefault(Location.of_symbol(namesakes[0].path, namesakes[0].symbol), False)
        return [(target, is_exact) for target, is_exact in callees.items() if is_in_workspace(target.path)]

    def importers(self, path: str) -> list[Location]:
        return list(dict.fromkeys(Location(importer, it.line) for importer, it in self._imports_of(path)))

    def _imports_of(self, path: str) -> Iterator[tuple[str, Import]]:
        language = self._resolver.at(path)
        family = self._sources.language_of(path).family
        for importer, imported in self._imports_naming(language.word_in_imports(path)):
            is_kin = importer != path and self._sources.language_of(importer).family == family
            if is_kin and language.leads_to(importer, imported, path):
                yield importer, imported

    def _imports_naming(self, name: str) -> Iterator[tuple[str, Import]]:
        buffers = self._sources.buffers
        yield from (pair for pair in self._sources.catalog.imports_naming(name) if pair[0] not in buffers)
        yield from ((path, it) for path, text in buffers.items() for it in analyse_buffer(path, text).outline.imports)

    def spellings(self, target: Location) -> list[str]:
        """Its name, and those that it may be exported or imported under."""
        language = self._resolver.at(target.path)
        exported = language.exported_names(target, lambda: [it for _, it in self._imports_of(target.path)])
        names = list(dict.fromkeys([target.name, *exported]))
        for known in names:
            aliases = {it.alias for _, it in self._imports_naming(known) if it.name == known and it.alias}
            names += sorted(aliases - set(names)) if known != language.unnamed_export else []
        return names

    def _overridden(self, path: str, method: Symbol) -> set[Location]:
        """The methods of bases and interfaces through which a call may arrive at this one."""
        language = self._resolver.at(path)
        if method.name == language.constructor:
            return set()
        owners = method.qualified.split(".")[-2:-1]
        for owner in owners:
            classes = [it for it in self._sources.symbols_named(owner) if it.path == path or owner != owners[0]]
            owners += sorted({base for it in classes for base in names_in(it.symbol.bases)} - set(owners))
        return {
            Location.of_symbol(it.path, it.symbol)
            for it in self._sources.symbols_named(method.name)
            if it.symbol.owner in owners[1:] or language.is_implemented_unnamed(it.symbol)
        }

    def _paths_naming(self, name: str, like: str) -> list[str]:
        """The files that may spell a name, of those in the same family of languages as the file `like`."""
        paths = {*self._sources.catalog.paths_naming(name), *self._sources.buffers}
        family = self._sources.language_of(like).family
        return sorted(path for path in paths if self._sources.language_of(path).family == family)

    def _names_matching(
        self, pattern: re.Pattern[str], path: str, first_line: int = 1, last_line: int | None = None
    ) -> Iterator[Syntax]:
        """The matches that are names in code, and not words in a string or a comment."""
        file = self._sources.file(path)
        for line, text in enumerate(file.lines[first_line - 1 : last_line], first_line):
            for match in pattern.finditer(text):
                if (name := file.name_at(line, match.start())) and name.text == match[0]:
                    yield name
