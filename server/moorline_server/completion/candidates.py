"""Gather the passages that may help at a site, by four routes. Ranking them is another module's job."""

import keyword
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from moorline_indexer.documents.kinds import family_of, is_document
from moorline_indexer.documents.markup import code_in
from moorline_indexer.lookup.scopes import Binding
from moorline_indexer.lookup.sources import is_in_workspace
from moorline_indexer.lookup.symbols import analyse_buffer
from moorline_indexer.lookup.values import Class, Instance, ModuleValue, Super
from moorline_indexer.store.catalog import Catalog, StoredChunk
from moorline_indexer.syntax.languages import parsed_language_of
from moorline_indexer.syntax.parsing import last_row
from moorline_indexer.words import names_in
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.completion.grounds import Grounds
from moorline_server.completion.site import Site
from moorline_server.completion.slots import Role, cut_last_name, enclosing_callee, slot_after

Nearest = Callable[[str, int], Sequence[tuple[str, float]]]

_WORD_CHUNKS = 24
_VECTOR_CHUNKS = 12
_QUERY_NAMES = 12
_QUERY_LINES = 8
_UNUSED_NAMES = 10
_MEMBERS = 12
_DEFINITION_LINES = 40
_OPEN_FILE_LINES = 1_200
_OTHER_BUFFER_CHUNKS = 30
# A name in more chunks than this says little, and ranking its matches is what makes a query slow.
_COMMON_NAME_CHUNKS = 400


class Route(StrEnum):
    EXACT = "exact"
    VECTOR = "vector"
    WORDS = "words"
    OPEN = "open"


@dataclass(frozen=True)
class Passage:
    chunk: StoredChunk
    route: Route
    reason: str
    rank: int = 0  # among what its query found
    distance: float | None = None  # the cosine distance, if Chroma found it
    is_definition: bool = False
    is_wanted: bool = False  # it defines the callee or a member of the receiver, so it is shown if there is room


def gather(site: Site, grounds: Grounds, nearest: Nearest | None, routes: frozenset[Route]) -> list[Passage]:
    """Each chunk once. A file that is open is read from its buffer, never from the index's older copy."""
    catalog, buffers = grounds.resolver.sources.catalog, grounds.resolver.sources.buffers
    found: list[Passage] = []
    if Route.EXACT in routes:
        found += [*(_definitions if site.is_python else _namesakes)(site, grounds), *_uses(site, grounds, catalog)]
    by_meaning = list(_by_meaning(site, catalog, nearest)) if nearest and Route.VECTOR in routes else []
    found += by_meaning
    if Route.WORDS in routes:
        found += _by_words(site, catalog)
    distances = {passage.chunk: passage.distance for passage in by_meaning}
    passages: dict[object, Passage] = {}
    for passage in (*found, *_other_buffers(site, grounds)):
        chunk = passage.chunk
        if chunk.key and chunk.path in buffers and (chunk.path == site.path or chunk.text not in buffers[chunk.path]):
            continue
        if (place := (chunk.path, chunk.end_line)) not in passages and chunk.path != site.path:
            if usable := usable_at(site.path, chunk):
                passages[place] = replace(passage, chunk=usable, distance=distances.get(chunk))
    return [*_open_file(site), *passages.values()]


def usable_at(path: str, chunk: StoredChunk) -> StoredChunk | None:
    """Code of the same family as it is; of prose and records, only the code in their fences."""
    if family_of(chunk.path) == family_of(path):
        return chunk
    language = parsed_language_of(path)
    code = code_in(chunk.text, (language.name, *language.aliases)) if language and is_document(chunk.path) else ""
    return replace(chunk, text=code, symbol="") if code.strip() else None


def _open_file(site: Site) -> Iterator[Passage]:
    above, below = site.lines_above[-_OPEN_FILE_LINES:], site.lines_below[: _OPEN_FILE_LINES // 2]
    for start, lines in ((site.row - len(above), above), (site.row + 1, below)):
        chunk = StoredChunk(site.path, start + 1, start + len(lines), "", "\n".join(lines))
        yield Passage(chunk, Route.OPEN, "similar code in this file")


def _other_buffers(site: Site, grounds: Grounds) -> list[Passage]:
    """What other open files hold that is not saved yet, most recently edited first."""
    sources, passages = grounds.resolver.sources, []
    for path, text in reversed(list(sources.buffers.items())):
        if path != site.path and is_in_workspace(path):
            saved = {chunk.text for chunk in sources.catalog.chunks_of(path)}
            for chunk in analyse_buffer(path, text).chunks if sources.catalog.text_of(path) != text else ():
                if chunk.text not in saved:
                    stored = StoredChunk(path, chunk.start_line, chunk.end_line, chunk.symbol, chunk.text)
                    passages.append(Passage(stored, Route.OPEN, "just edited in another open file"))
    return passages[:_OTHER_BUFFER_CHUNKS]


def _definitions(site: Site, grounds: Grounds) -> Iterator[Passage]:
    wanted: list[tuple[Binding, str]] = []
    if callee := enclosing_callee(site.statement):
        wanted += [(binding, f"defines `{callee}`, which is being called") for binding in grounds.bindings(callee)]
    before, partial = cut_last_name(site.statement)
    slot = slot_after(before)
    for owner in grounds.values(slot.owner) if slot.role is Role.ATTRIBUTE else ():
        if isinstance(owner, Class | Instance | Super | ModuleValue):
            names = [name for name in grounds.resolver.members((owner,)).defined if name.startswith(partial)]
            for name in sorted(names, key=lambda name: (name.startswith("_"), name))[:_MEMBERS]:
                targets = grounds.resolver.inference.member_targets(owner, name)[:1]
                wanted += [(it, f"defines a member of `{slot.owner}`") for it in targets if isinstance(it, Binding)]
    at_the_cursor = len(wanted)
    for name in sorted(grounds.unused_globals)[:_UNUSED_NAMES]:
        wanted += [(binding, f"defines `{name}`, imported and not used yet") for binding in grounds.bindings(name)[:1]]
    for rank, (binding, reason) in enumerate(wanted):
        yield Passage(_chunk_of(binding), Route.EXACT, reason, rank, is_definition=True, is_wanted=rank < at_the_cursor)


def _namesakes(site: Site, grounds: Grounds) -> Iterator[Passage]:
    """Without a resolver for the language, the definitions that have the names at the cursor."""
    catalog, callee = grounds.resolver.sources.catalog, cut_last_name(enclosing_callee(site.statement))[1]
    names = dict.fromkeys(
        [callee, *reversed(names_in(site.statement)[-3:]), *sorted(grounds.unused_globals)[:_UNUSED_NAMES]]
    )
    for rank, name in enumerate(names):
        found = [it for it in catalog.symbols_named(name, 20) if family_of(it.path) == family_of(site.path)]
        for stored in found if len(found) <= 2 else ():
            if chunk := catalog.chunk_at(stored.path, stored.symbol.line):
                yield Passage(
                    chunk, Route.EXACT, f"defines `{name}`", rank, is_definition=True, is_wanted=name == callee
                )


def _chunk_of(binding: Binding) -> StoredChunk:
    module, first = binding.scope.module, binding.node.start_point[0]
    last = min(max(first, last_row(binding.source or binding.node)), first + _DEFINITION_LINES)
    owner = binding.scope.binding if binding.scope.is_class else None
    text = mask_secrets("\n".join(module.lines[first : last + 1]))
    return StoredChunk(
        module.path, first + 1, last + 1, f"{owner.name}.{binding.name}" if owner else binding.name, text
    )


def _uses(site: Site, grounds: Grounds, catalog: Catalog) -> Iterator[Passage]:
    """Real uses of the names that the site is about, and namesakes of the function being written."""
    nearby = _rarest(catalog, names_in("\n".join([*site.lines_above[-_QUERY_LINES:], site.typed])))
    for name in _rarest(catalog, names_in(site.statement)[-3:]):
        for rank, chunk in enumerate(catalog.chunks_naming([name, *nearby], 8, all_of=[name])):
            yield Passage(chunk, Route.EXACT, f"uses `{name}`", rank)
    for name in sorted(grounds.unused_globals)[:_UNUSED_NAMES]:
        users = (chunk for chunk in catalog.chunks_naming([name, *nearby], 10, all_of=[name]) if chunk.symbol)
        for rank, chunk in zip(range(4), users, strict=False):
            yield Passage(chunk, Route.EXACT, f"uses `{name}`, imported and not used yet", rank)
    function = site.function
    namesakes = catalog.symbols_named(function.name, 9) if function else []
    for rank, stored in enumerate(namesakes if len(namesakes) < 9 else []):
        if namesake := catalog.chunk_at(stored.path, stored.symbol.line):
            yield Passage(namesake, Route.EXACT, f"another `{stored.symbol.name}`", rank)


def _by_meaning(site: Site, catalog: Catalog, nearest: Nearest) -> Iterator[Passage]:
    header = site.function
    start = header.row if header else max(0, site.row - _QUERY_LINES)
    lines = site.lines_above[start : start + 2] + site.lines_above[max(start + 2, site.row - _QUERY_LINES) :]
    query = "\n".join([".".join(header.name for header in site.headers), *lines, site.typed])
    distances = dict(nearest(mask_secrets(query), 3 * _VECTOR_CHUNKS))
    usable = [chunk for chunk in catalog.chunks_with_keys(list(distances)) if usable_at(site.path, chunk)]
    for rank, chunk in enumerate(usable[:_VECTOR_CHUNKS]):
        yield Passage(chunk, Route.VECTOR, "near in meaning to the code being written", rank, distances[chunk.key])


def _by_words(site: Site, catalog: Catalog) -> Iterator[Passage]:
    code = [line for line in site.lines_above[-3 * _QUERY_LINES :] if line.strip()][-_QUERY_LINES:]
    names = _rarest(catalog, names_in(" ".join([*code, site.typed])))
    names += [header.name for header in site.headers[-1:] if header.name not in names]
    for rank, chunk in enumerate(catalog.chunks_naming(names, _WORD_CHUNKS)):
        yield Passage(chunk, Route.WORDS, "shares rare names with the lines above", rank)


def _rarest(catalog: Catalog, names: Sequence[str]) -> list[str]:
    """Those that stand in some other chunk too, but in few. The latest written are preferred."""
    latest_first = [name for name in dict.fromkeys(reversed(names)) if not keyword.iskeyword(name)][: 4 * _QUERY_NAMES]
    counts = {name: catalog.chunks_spelling(name) for name in latest_first}
    useful = [name for name in latest_first if 0 < counts[name] <= _COMMON_NAME_CHUNKS]
    return sorted(useful, key=lambda name: math.log(max(2, counts[name])) + useful.index(name) / 8)[:_QUERY_NAMES]
