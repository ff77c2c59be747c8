"""The real names that fit a place, in groups by why they fit."""

from functools import lru_cache

from cachetools import LRUCache

from moorline_indexer.store.catalog import Catalog
from moorline_indexer.words import names_in, split_name
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.name_set import NameSet, name_set
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.slots import Role, Slot
from moorline_server.completion.retrieval.features import ALWAYS_IN_SCOPE

# Names in these groups become candidates however unlikely the model finds them. "Kindred" ones share most words
# with the name of the function being written.
PROPOSED = ("unused local", "unused global", "unused member", "kindred", "keyword", "parameter", "member", "local")
GROUPS = (*PROPOSED, "namesake", "awaited", "global", "python", "last line", "this statement", "in function")
# Each member costs a query, and a module of constants can have thousands.
_MAX_COUNTED = 300
_PLACES_KEPT = 256


class NameGroups:
    """For the places in one line, and in what the model writes after it."""

    def __init__(self, semantics: Semantics, catalog: Catalog, context: CursorContext) -> None:
        self._semantics, self._catalog = semantics, catalog
        function, comment = context.function, context.language.comment or None
        self._function = function.name if function else ""
        code = (
            it
            for it in reversed(context.lines_above)
            if it.strip() and not (comment and it.lstrip().startswith(comment))
        )
        self._of_the_line = {
            "last line": frozenset(names_in(next(code, ""))),
            "in function": frozenset(names_in("\n".join(context.lines_above[function.row :]) if function else "")),
            "namesake": frozenset([self._function]),
        }
        self._by_place: LRUCache[str, dict[str, NameSet]] = LRUCache(_PLACES_KEPT)
        self._by_members: LRUCache[frozenset[str], dict[str, frozenset[str]]] = LRUCache(_PLACES_KEPT)

    def after(self, before: str) -> dict[str, NameSet]:
        if (found := self._by_place.get(before)) is None:
            slot, written = self._semantics.slot_after(before), frozenset(names_in(before))
            groups = self._of_the_line | {"this statement": written}
            if slot.role is Role.BARE:
                groups |= self._bare_names(slot, written)
            elif slot.role is not Role.FREE:
                groups |= self._members(slot, is_awaited=before.removesuffix(f"{slot.owner}.").endswith("await "))
            found = self._by_place[before] = {group: name_set(names) for group, names in groups.items()}
        return found

    def _bare_names(self, slot: Slot, written: frozenset[str]) -> dict[str, frozenset[str]]:
        scope, keywords = self._semantics.scope, self._semantics.signature(slot.callee).keywords
        return {
            "unused local": scope.unused_locals - written,
            "unused global": scope.unused_globals - written,
            "keyword": frozenset(keywords) - slot.keywords,
            "parameter": frozenset(keywords[slot.position :][:1]),
            "kindred": _kindred(self._function, scope.global_names),
            "local": scope.local_names,
            "global": scope.global_names,
            "python": ALWAYS_IN_SCOPE,
        }

    def _members(self, slot: Slot, *, is_awaited: bool) -> dict[str, frozenset[str]]:
        members, catalog = self._semantics.members(slot), self._catalog
        if (groups := self._by_members.get(members)) is None:
            counted = [name for name in members if not name.startswith("__")] if len(members) < _MAX_COUNTED else []
            unused = frozenset(name for name in counted if catalog.chunks_spelling(name) == 1)  # at its definition
            groups = {"member": members, "unused member": unused, "kindred": _kindred(self._function, members)}
            self._by_members[members] = groups
        if is_awaited:
            return groups | {"awaited": members & catalog.coroutines_named(sorted(members)[:_MAX_COUNTED])}
        return groups


@lru_cache(maxsize=32)  # the globals are the same at each line of a function, and a long file has thousands
def _kindred(function: str, names: frozenset[str]) -> frozenset[str]:
    if not (words := {word for word in split_name(function) if len(word) > 2}):
        return frozenset()
    shared = {name: len(words.intersection(split_name(name))) for name in names - {function}}
    most = max([1, *shared.values()])
    return frozenset(name for name, count in shared.items() if count == most)
