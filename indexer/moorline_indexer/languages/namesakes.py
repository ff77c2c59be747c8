"""Definitions that only share a name's spelling: what is offered where the name cannot be resolved."""

import re
from pathlib import PurePosixPath

from moorline_indexer.languages.interface import Definitions, Location
from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.sources import Sources
from moorline_indexer.store.catalog import StoredSymbol
from moorline_indexer.words import words_in

# A longer list is no help in choosing.
_MAX_CANDIDATES = 20
_RECEIVER = re.compile(r"([\w$]*)\W*(?:\.|->|::)\s*$")
# A receiver is looked for this far to the left of a name.
_MAX_RECEIVER_CHARACTERS = 100


def namesakes(sources: Sources, use: Syntax, name: str) -> list[StoredSymbol]:
    """The symbols of that name that the file of `use` could reach."""
    found = sources.symbols_named(name)
    found = [it for it in found if sources.language_of(it.path).family == use.file.language.family]
    return [it for it in found if it.path == use.file.path or not it.symbol.is_local]


def as_candidates(found: list[StoredSymbol], use: Syntax, *, dots_reach_functions: bool = True) -> Definitions:
    """After a dot, members: first those of a type that the receiver is named after, then of one that the file names."""
    receiver = _RECEIVER.search(use.line_before[-_MAX_RECEIVER_CHARACTERS:])
    words = set(words_in(receiver[1])) if receiver else set()

    def rank(stored: StoredSymbol) -> tuple[int, ...]:
        owner = stored.symbol.owner
        shared = len(set(PurePosixPath(stored.path).parents) & set(PurePosixPath(use.file.path).parents))
        return -len(words.intersection(words_in(owner))), owner not in use.file.text, -shared

    members = [it for it in found if it.symbol.owner]
    likeliest = sorted(members if receiver and (members or not dots_reach_functions) else found, key=rank)
    return Definitions(candidates=tuple(Location.of_symbol(it.path, it.symbol) for it in likeliest[:_MAX_CANDIDATES]))
