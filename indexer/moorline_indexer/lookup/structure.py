"""Exact answers about a name: its definitions, and what is linked to it, to any depth."""

import difflib
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum

from moorline_indexer.lookup.graph import Graph
from moorline_indexer.lookup.hits import Hit
from moorline_indexer.lookup.resolver import Location, Resolver
from moorline_indexer.lookup.symbols import symbols_named
from moorline_indexer.syntax.languages import PYTHON, language_of, parsed_language_of
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.workspace.secrets import mask_secrets

MAX_DEPTH = 1_000
_EXCERPT_LINES = 12


class Relation(StrEnum):
    DEFINITIONS = "definitions"
    CALLERS = "callers"
    CALLEES = "callees"
    IMPORTERS = "importers"
    SUBCLASSES = "subclasses"
    REFERENCES = "references"


_ROLES = {Relation.CALLERS: "call", Relation.SUBCLASSES: "base", Relation.IMPORTERS: "import"}


class Structure:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._sources, self._graph = resolver, resolver.sources, Graph(resolver)

    def find(self, name: str, relation: Relation, depth: int = 1) -> list[Hit]:
        """Nearest first, and exact links before those where only the name matches."""
        frontier = dict.fromkeys(self.locate(name), True)
        if relation is Relation.DEFINITIONS:
            return [self._definition(target) for target in frontier]
        seen, hits = set(frontier), dict[object, Hit]()
        for level in range(1, depth + 1):
            reached: dict[Location, bool] = {}
            links = [
                (hit, onward, is_exact)
                for at, is_exact in frontier.items()
                for hit, onward in self._links(at, relation)
            ]
            for hit, onward, was_exact in sorted(links, key=lambda link: not (link[0].is_exact and link[2])):
                is_exact = bool(hit.is_exact and was_exact)
                key = hit.path, hit.line if relation is Relation.REFERENCES else hit.start_line
                hits.setdefault(
                    key, replace(hit, depth=level, is_exact=is_exact, routes=("exact" if is_exact else "by name only",))
                )
                if onward and onward not in seen:
                    seen.add(onward)
                    reached[onward] = is_exact
            if not (frontier := reached):
                break
        return list(hits.values())

    def locate(self, name: str) -> list[Location]:
        """What a name stands for. It may be qualified by its class, its module or both, or be a file's path."""
        name = name.strip().strip("`").removesuffix("()").replace("::", ".")
        if paths := self.files_named(name):
            return [Location(path, 1, 0, "") for path in paths if parsed_language_of(path)]
        *owners, last = re.split(r"[.:]", re.sub(r"\.\w+:", ":", name).replace("/", "."))
        found = [
            (stored.symbol.kind in ("attribute", "variable"), _location(stored.path, stored.symbol))
            for stored in symbols_named(self._sources.catalog, self._sources.buffers, last)
            if f".{_dotted(stored.path)}.{stored.symbol.qualified}".endswith("." + ".".join([*owners, last]))
        ]
        places = [place for _, place in sorted(found, key=lambda pair: pair[0])]
        return places or self._modules([*owners, last]) or self._reached_through(owners, last)

    def files_named(self, name: str) -> list[str]:
        name = name.removeprefix("./")
        paths = (posixpath.join(folder, entry) for folder, names in self._sources.folders.items() for entry in names)
        found = sorted(path for path in paths if f"/{path}".endswith(f"/{name}") and self._sources.has_file(path))
        return [name] if name in found else found

    def why_nothing(self, name: str, relation: Relation) -> str:
        if self.locate(name):
            return f"{name} has no {relation} in the workspace."
        last = re.split(r"[.:]", name)[-1]
        candidates = {stored.symbol.name for stored in self._sources.catalog.symbols_like(last[:3], 2_000)}
        near = [it for it in difflib.get_close_matches(last, sorted(candidates), 2, 0.75) if it != name]
        return f"Nothing in the workspace is named {name}. " + (f"Did you mean {near[0]}?" if near else "Try a search.")

    def _modules(self, parts: list[str]) -> list[Location]:
        paths = (posixpath.join(folder, entry) for folder, names in self._sources.folders.items() for entry in names)
        found = (
            path for path in paths if parsed_language_of(path) and f".{_dotted(path)}".endswith("." + ".".join(parts))
        )
        return [Location(path, 1, 0, "") for path in sorted(found)]

    def _reached_through(self, owners: list[str], name: str) -> list[Location]:
        """A name that a module takes from another, or that a class inherits."""
        found = []
        for owner in self.locate(".".join(owners)) if owners else ():
            if language_of(owner.path) is PYTHON:
                found += self._resolver.member_definitions(owner, name)
        return list(dict.fromkeys(found))

    def _links(self, target: Location, relation: Relation) -> Iterator[tuple[Hit, Location | None]]:
        """Each hit, with the definition from which the next level goes on."""
        if relation is Relation.CALLEES:
            symbol = self._symbol_at(target)
            for callee, is_exact in self._graph.callees(target.path, symbol) if symbol else ():
                if self._symbol_at(callee):
                    yield replace(self._definition(callee), is_exact=is_exact), callee
            return
        uses = self._graph.uses(target)
        if relation is Relation.IMPORTERS:
            imports = {use.at.path: use.at for use in reversed(uses) if use.role == "import"}
            users = {use.at.path for use in uses if use.is_exact}
            imports = {at.path: at for at in self._graph.importers(target.path) if at.path in users} | imports
            yield from (
                (self._use(at, None, is_exact=True), Location(path, 1, 0, "")) for path, at in sorted(imports.items())
            )
            return
        for use in uses:
            if use.role == _ROLES.get(relation, use.role):
                holders = [
                    it for it in self._graph.symbols_of(use.at.path) if it.start_line <= use.at.line <= it.end_line
                ]
                holder = next((it for it in reversed(holders) if it.kind in ("class", "function", "method")), None)
                yield (
                    self._use(use.at, holder, is_exact=use.is_exact),
                    _location(use.at.path, holder) if holder else None,
                )

    def _symbol_at(self, at: Location) -> Symbol | None:
        return next((it for it in self._graph.symbols_of(at.path) if (it.line, it.name) == (at.line, at.name)), None)

    def _definition(self, at: Location) -> Hit:
        symbol, lines = self._symbol_at(at), self._sources.module(at.path).lines
        start, end = (symbol.start_line, symbol.end_line) if symbol else (at.line, at.line)
        end = end if at.name else max(1, len(lines) - (not lines[-1]))
        excerpt = mask_secrets("\n".join(lines[start - 1 : min(end, start - 1 + _EXCERPT_LINES)]))
        name = symbol.qualified if symbol else at.name or _dotted(at.path)
        return Hit(at.path, start, end, name, excerpt, ("exact",), line=at.line, is_exact=True)

    def _use(self, at: Location, holder: Symbol | None, *, is_exact: bool) -> Hit:
        start, end = (holder.start_line, holder.end_line) if holder else (at.line, at.line)
        excerpt = mask_secrets(self._sources.module(at.path).lines[at.line - 1])
        return Hit(at.path, start, end, holder.qualified if holder else "", excerpt, line=at.line, is_exact=is_exact)


def _location(path: str, symbol: Symbol) -> Location:
    return Location(path, symbol.line, symbol.column, symbol.name)


def _dotted(path: str) -> str:
    return posixpath.splitext(path)[0].removesuffix("/__init__").replace("/", ".")
