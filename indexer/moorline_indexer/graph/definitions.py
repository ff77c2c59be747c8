"""Go to definition in any language: by its resolver where it has one, and otherwise by name."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from moorline_indexer.graph.symbols import stored_language_of, symbols_named
from moorline_indexer.languages.generic import other_languages
from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.python.resolver import Location, Resolver
from moorline_indexer.store.catalog import StoredSymbol
from moorline_indexer.syntax.languages import PYTHON, Language
from moorline_indexer.words import words_in

# A longer list is no help in choosing.
_MAX_CANDIDATES = 20
_RECEIVER = re.compile(r"([\w$]*)\W*(?:\.|->|::)\s*$")


@dataclass(frozen=True)
class Definitions:
    """Where a name leads. Candidates only have its name, and are given where it could not be resolved."""

    exact: tuple[Location, ...] = ()
    candidates: tuple[Location, ...] = ()  # likeliest first

    @property
    def places(self) -> tuple[Location, ...]:
        return self.exact or self.candidates


def definitions_at(resolver: Resolver, path: str, line: int, column: int) -> Definitions:
    """For the name at or just before this place. `line` counts from 1 and `column` from 0."""
    language = language_in(resolver, path)
    if language is PYTHON:
        return Definitions(tuple(resolver.definitions(path, line, column)))
    if not language.grammar or (name := resolver.others.files.get(path).name_at(line, column)) is None:
        return Definitions()
    if typed := resolver.others.of(language):
        found = typed.resolve(name)
        if found.names or found.is_foreign:
            return Definitions(tuple(dict.fromkeys(map(location_of_name, found.names))))
        namesakes = _namesakes(resolver, name)
    elif local := other_languages.local_definition(name):
        return Definitions((location_of_name(local),))
    else:
        namesakes = other_languages.choose(name, lambda wanted: _namesakes(resolver, name, wanted))
        if len({(it.path, it.symbol.qualified) for it in namesakes}) == 1:
            return Definitions(tuple(map(location_of_symbol, namesakes)))
    return Definitions(candidates=tuple(map(location_of_symbol, _ranked(namesakes, name)[:_MAX_CANDIDATES])))


def language_in(resolver: Resolver, path: str) -> Language:
    return stored_language_of(resolver.sources.catalog, resolver.sources.buffers, path)


def location_of_name(name: Syntax) -> Location:
    if name.type == "program":
        return Location(name.file.path, 1, 0, "")
    line, column = name.position
    text = name.text.strip("\"'")
    return Location(name.file.path, line, column + name.text.find(text), text)


def location_of_symbol(stored: StoredSymbol) -> Location:
    return Location(stored.path, stored.symbol.line, stored.symbol.column, stored.symbol.name)


def _namesakes(resolver: Resolver, name: Syntax, wanted: str = "") -> list[StoredSymbol]:
    found = symbols_named(resolver.sources.catalog, resolver.sources.buffers, wanted or name.text)
    found = [it for it in found if language_in(resolver, it.path).family == name.file.language.family]
    return [it for it in found if it.path == name.file.path or not it.symbol.is_local]


def _ranked(found: list[StoredSymbol], name: Syntax) -> list[StoredSymbol]:
    """After a dot, members: first those of a type that the receiver is named after, then of one that the file names."""
    line, column = name.position
    receiver = _RECEIVER.search(name.file.lines[line - 1][max(0, column - 100) : column])
    words = set(words_in(receiver[1])) if receiver else set()

    def rank(stored: StoredSymbol) -> tuple[int, ...]:
        owner = stored.symbol.qualified.rpartition(".")[0]
        shared = len(set(PurePosixPath(stored.path).parents) & set(PurePosixPath(name.file.path).parents))
        return -len(words.intersection(words_in(owner))), owner not in name.file.text, -shared

    members = [it for it in found if "." in it.symbol.qualified]
    return sorted(members if receiver and (members or name.file.language.family == "go") else found, key=rank)
