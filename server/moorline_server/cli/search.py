"""`moorline search` and `moorline symbol`."""

import textwrap
from collections.abc import Sequence

from moorline_indexer.errors import MoorlineError
from moorline_indexer.search.hits import Hit
from moorline_indexer.search.ranked import MAX_HITS, Search
from moorline_indexer.search.structure import MAX_DEPTH, Relation, Structure
from moorline_server.cli import terminal
from moorline_server.cli.startup import find_root, indexed, settings_for

# Enough to recognise a hit by, and little enough that ten fit in a terminal.
_EXCERPT_LINES = 4
_EXCERPT_WIDTH = 140


def search(query: str, root: str | None, limit: int, *, rerank: bool, as_json: bool) -> None:
    folder = find_root(root)
    with indexed(folder, settings_for(folder), vectors=True) as project:
        resolver = project.new_resolver()
        resolver.refresh({})
        hits = Search(resolver, project.nearest, project.rerank if rerank else None).find(query, min(limit, MAX_HITS))
    if hits and hits[0].is_weak:
        terminal.tell("These hits are weak: nothing in the workspace matches well. They are only the nearest.")
    _show(hits, "Nothing matches. Try other words.", as_json=as_json)


def symbol(name: str, relation: str, root: str | None, depth: int, *, as_json: bool) -> None:
    folder = find_root(root)
    with indexed(folder, settings_for(folder), vectors=False) as project:
        resolver = project.new_resolver()
        resolver.refresh({})
        structure = Structure(resolver)
        hits = structure.find(name, Relation(relation), min(depth, MAX_DEPTH))
        nothing = "" if hits else structure.why_nothing(name, Relation(relation))
    _show(hits, nothing, as_json=as_json)


def _show(hits: Sequence[Hit], nothing: str, *, as_json: bool) -> None:
    if as_json:
        terminal.show_json([hit.to_json() for hit in hits])
    for hit in () if as_json else hits:
        facts = [*hit.routes, *([] if hit.distance is None else [f"distance {hit.distance:.2f}"])]
        facts += [f"depth {hit.depth}"] if hit.depth > 1 else []
        facts += [str(hit.release)] if hit.release else []
        lines = [line[:_EXCERPT_WIDTH] for line in textwrap.dedent(hit.excerpt).split("\n") if line.strip()]
        terminal.show(f"{hit.place}  {hit.symbol}  ({', '.join(facts)})")
        terminal.show(textwrap.indent("\n".join(lines[:_EXCERPT_LINES]), "    "))
    if not hits:
        raise MoorlineError(nothing)
