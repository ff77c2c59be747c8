"""Exact answers about a name: its definitions, and what is linked to it, to any depth."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from functools import cache, partial

from moorline_indexer.graph import existence
from moorline_indexer.graph.installed import MAX_PARTS, doubt_about_library, installed_definitions
from moorline_indexer.graph.links import Graph
from moorline_indexer.languages.buffers import analyse_buffer
from moorline_indexer.languages.interface import Location, Release
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.search.hits import Hit
from moorline_indexer.syntax.languages import PLAIN_TEXT, language_of, module_path_of
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.workspace.secrets import mask_secrets

# No chain of calls is longer, so this is as good as no limit.
MAX_DEPTH = 1_000
# Enough for a signature and the start of its documentation.
_EXCERPT_LINES = 12
# The names that a misspelled one is compared with, and how alike one must be to be suggested.
_MAX_SPELLINGS = 2_000
_MIN_LIKENESS = 0.75
# The language itself, or a framework, calls what is defined so.
_CALLED_IMPLICITLY = re.compile(r"__\w+__|constructor|main|init|test.*|Test.*")


class Relation(StrEnum):
    """What can be asked about a name."""

    DEFINITIONS = "definitions"
    CALLERS = "callers"
    CALLEES = "callees"
    IMPORTERS = "importers"
    SUBCLASSES = "subclasses"
    REFERENCES = "references"


_ROLES = {Relation.CALLERS: "call", Relation.SUBCLASSES: "base", Relation.IMPORTERS: "import"}


class Structure:
    """Answers about names as people write them, such as `pay.refund`, for one state of the resolver."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._sources = resolver.sources
        self._graph = Graph(resolver)
        self._masked_lines = cache(lambda path: mask_secrets(self._sources.file(path).text, path).split("\n"))
        self._installed = cache(partial(installed_definitions, resolver))

    def find(self, name: str, relation: Relation, depth: int = 1) -> list[Hit]:
        """Nearest first, and exact links before those where only the name matches."""
        frontier = dict.fromkeys(self._targets(name), True)
        if relation is Relation.DEFINITIONS:
            return [self._definition(target) for target in frontier]
        seen = set(frontier)
        hits = dict[object, Hit]()
        for level in range(1, depth + 1):
            reached: dict[Location, bool] = {}
            links = [
                (hit, onward, was_exact and bool(hit.is_exact))
                for at, was_exact in frontier.items()
                for hit, onward in self._links(at, relation)
            ]
            for hit, onward, is_exact in sorted(links, key=lambda link: not link[2]):
                key = hit.path, hit.line if relation is Relation.REFERENCES else hit.start_line
                route = "exact" if is_exact else "by name only"
                hits.setdefault(key, replace(hit, depth=level, is_exact=is_exact, routes=(route,)))
                if onward and onward not in seen:
                    seen.add(onward)
                    reached[onward] = is_exact
            if not (frontier := reached):
                break
        return list(hits.values())

    def locate(self, name: str) -> list[Location]:
        """What a name stands for. It may be qualified by its class, its module or both, or be a file's path."""
        if paths := self.files_named(_bare(name)):
            return [Location(path) for path in paths if self._is_source(path)]
        *owners, last = _parts(name)
        found = [
            (stored.symbol.kind in ("attribute", "variable"), Location.of_symbol(stored.path, stored.symbol))
            for stored in self._sources.symbols_named(last)
            if f".{_dotted(stored.path)}.{stored.symbol.qualified}".endswith("." + ".".join([*owners, last]))
        ]
        places = [place for _, place in sorted(found, key=lambda pair: pair[0])]
        return places or self._modules([*owners, last]) or self._reached_through(owners, last)

    def files_named(self, name: str) -> list[str]:
        name = name.replace("\\", "/").removeprefix("./")  # as Windows spells a path
        found = sorted(path for path in self._sources.paths() if f"/{path}".endswith(f"/{name}"))
        return [name] if name in found else found

    def exists(self, name: str) -> bool | None:
        """False only where it is known that there is no such name. None where that is unknown."""
        if self._targets(name) or self.files_named(_bare(name)):
            return True
        return None if self._doubt_about(name) else False

    def release_of(self, name: str) -> Release | None:
        """The installed package that has a name, or that has its owner and so was looked in."""
        found = self._targets(name) or self._targets(_bare(name).rpartition(".")[0])
        return self._release_at(found[0].path) if found else None

    def has_path(self, path: str) -> bool | None:
        return existence.has_path(self._resolver, path)

    def why_nothing(self, name: str, relation: Relation) -> str:
        """For a `find` without hits. It says that there are none only where that is known."""
        if targets := self._targets(name):
            doubt = next(filter(None, (self._doubt_about_links(it, relation) for it in targets)), "")
            if doubt:
                return f"No {relation} of {name} were found, but there may be some: {doubt}."
            return f"{name} has no {relation} in the workspace."
        if doubt := self._doubt_about(name):
            return f"No definition of {name} was found, but {doubt}. Try a search."
        if release := self.release_of(name):
            return f"{release}, which is installed, has no {name}."
        last = _parts(name)[-1]
        candidates = {stored.symbol.name for stored in self._sources.catalog.symbols_like(last[:3], _MAX_SPELLINGS)}
        near = [it for it in difflib.get_close_matches(last, sorted(candidates), 2, _MIN_LIKENESS) if it != name]
        return f"Nothing in the workspace is named {name}. " + (f"Did you mean {near[0]}?" if near else "Try a search.")

    def _targets(self, name: str) -> list[Location]:
        """In the workspace, or else in its libraries."""
        return (self.locate(name) or self._installed(_bare(name))) if name else []

    def _release_at(self, path: str) -> Release | None:
        return None if is_in_workspace(path) else self._resolver.at(path).release_of(path)

    def _doubt_about(self, name: str) -> str:
        owner, _, member = _bare(name).rpartition(".")
        if owner and not self.locate(owner) and (installed := self._installed(owner)):
            return doubt_about_library(self._resolver, member, installed)
        if self.has_path(_bare(name)) is not False:
            return "there may be a file or folder of that name that has no symbols"
        if language_of(_bare(name)) is not PLAIN_TEXT and not self.locate(_bare(name).rpartition(".")[0]):
            return ""  # a file's name
        *owners, last = _parts(name)
        return existence.doubt_about(self._resolver, last, self.locate(".".join(owners)) if owners else None)

    def _doubt_about_links(self, target: Location, relation: Relation) -> str:
        language = self._resolver.at(target.path)
        symbol = self._symbol_at(target)
        if not language.is_exact:
            return f"names in {self._sources.language_of(target.path).name} files are matched only by their spelling"
        if relation is Relation.SUBCLASSES and language.doubt_about_subclasses:
            return language.doubt_about_subclasses
        if relation is Relation.CALLEES:
            return "calls into libraries, and on values of unknown type, are not listed"
        if relation is Relation.CALLERS:
            if use := next((it for it in self._graph.uses(target) if it.role == "use"), None):
                return f"{use.at.path}:{use.at.line} uses it without a call"
            is_decorated = symbol and self._masked_lines(target.path)[symbol.start_line - 1].lstrip().startswith("@")
            if is_decorated or _CALLED_IMPLICITLY.fullmatch(target.name) or (symbol and symbol.kind == "method"):
                return "the language or a library may call it"
        return f"{path} could not be indexed" if (path := existence.skipped_source(self._resolver)) else ""

    def _is_source(self, path: str) -> bool:
        return bool(self._sources.language_of(path).grammar)

    def _modules(self, parts: list[str]) -> list[Location]:
        ending = "." + ".".join(parts)
        found = (path for path in self._sources.paths() if f".{_dotted(path)}".endswith(ending))
        return [Location(path) for path in sorted(found) if self._is_source(path)]

    def _reached_through(self, owners: list[str], name: str) -> list[Location]:
        """A name that a module takes from another, or that a class inherits."""
        places = self.locate(".".join(owners)) if 0 < len(owners) < MAX_PARTS else []
        found = (it for owner in places for it in self._resolver.at(owner.path).member_definitions(owner, name))
        return list(dict.fromkeys(found))

    def _links(self, target: Location, relation: Relation) -> Iterator[tuple[Hit, Location | None]]:
        """Each hit, with the definition from which the next level goes on."""
        if relation is Relation.CALLEES:
            symbol = self._symbol_at(target) if is_in_workspace(target.path) else None
            for callee, is_exact in self._graph.callees(target.path, symbol) if symbol else ():
                if self._symbol_at(callee):
                    yield replace(self._definition(callee), is_exact=is_exact), callee
            return
        uses = self._graph.uses(target)
        if relation is Relation.IMPORTERS:
            imports = {use.at.path: use.at for use in reversed(uses) if use.role == "import"}
            users = {use.at.path for use in uses if use.is_exact}
            imports = {at.path: at for at in self._graph.importers(target.path) if at.path in users} | imports
            for path, at in sorted(imports.items()):
                yield self._use(at, None, is_exact=True), Location(path)
            return
        for use in uses:
            if use.role == _ROLES.get(relation, use.role):
                holder = self._holder_of(use.at)
                onward = Location.of_symbol(use.at.path, holder) if holder else None
                yield self._use(use.at, holder, is_exact=use.is_exact), onward

    def _holder_of(self, at: Location) -> Symbol | None:
        """The innermost class or function around a place."""
        around = [it for it in self._sources.symbols_of(at.path) if it.start_line <= at.line <= it.end_line]
        variable = around[0] if around and self._resolver.at(at.path).variables_hold_code else None
        return next((it for it in reversed(around) if it.kind in ("class", "function", "method")), variable)

    def _symbol_at(self, at: Location) -> Symbol | None:
        symbols = self._sources.symbols_of(at.path)
        if not is_in_workspace(at.path):
            symbols = symbols or [*analyse_buffer(at.path, self._sources.file(at.path).text).outline.symbols]
        return next((it for it in symbols if (it.line, it.name) == (at.line, at.name)), None)

    def _definition(self, at: Location) -> Hit:
        symbol = self._symbol_at(at)
        lines = self._masked_lines(at.path)
        start, end = (symbol.start_line, symbol.end_line) if symbol else (at.line, at.line)
        end = end if at.name else max(1, len(lines) - (not lines[-1]))
        excerpt = "\n".join(lines[start - 1 : min(end, start - 1 + _EXCERPT_LINES)])
        name = symbol.qualified if symbol else at.name or _dotted(at.path)
        release = self._release_at(at.path)
        name = name if at.name or not release else release.name
        return Hit(at.path, start, end, name, excerpt, ("exact",), line=at.line, is_exact=True, release=release)

    def _use(self, at: Location, holder: Symbol | None, *, is_exact: bool) -> Hit:
        start, end = (holder.start_line, holder.end_line) if holder else (at.line, at.line)
        excerpt = self._masked_lines(at.path)[at.line - 1]
        return Hit(at.path, start, end, holder.qualified if holder else "", excerpt, line=at.line, is_exact=is_exact)


def _bare(name: str) -> str:
    return name.strip().strip("`").removesuffix("()").replace("::", ".")


def _parts(name: str) -> list[str]:
    """Of `shop.pay.refund`, `shop/pay.py:refund` or `Pay::refund()`."""
    return re.split(r"[.:]", re.sub(r"\.\w+:", ":", _bare(name)).replace("/", "."))


def _dotted(path: str) -> str:
    return module_path_of(path).replace("/", ".")
