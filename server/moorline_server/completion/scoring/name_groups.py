"""The real names that fit a place, in groups by why they fit."""

from collections.abc import Iterable
from itertools import pairwise

from moorline_indexer.memo import memoised, memoised_method
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.words import names_in, split_name
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.listed_members import ListedMembers
from moorline_server.analysis.name_set import NameSet, name_set
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.slots import Role, Slot
from moorline_server.completion.retrieval.rank import Ranking
from moorline_server.languages.words import ALWAYS_IN_SCOPE, RECEIVERS, UNTELLING

# Names in these groups become candidates however unlikely the model finds them. "Kindred" ones share most words
# with the name of the function being written.
PROPOSED = (
    "next in order", "last name", "unused local", "unused global", "unused member", "kindred", "next keyword",
    "keyword", "parameter", "member", "local",
)  # fmt: skip
GROUPS = (
    *PROPOSED, "namesake", "awaited", "global", "built-in", "last line", "this statement", "in function",
    "just written", "deleted", "just below", "nearby", "first unused", "latest unused",
)  # fmt: skip
_RESPELLED = ("next in order", "last name", "first unused", "latest unused")
# The rows below the cursor that may use what it defines, and those on each side whose comments may name it.
_ROWS_BELOW = 8
_NEARBY_ROWS = 40
# Of the user's recent lines, the latest this many give their names.
_RECENT_LINES = 30
# Each member costs a query, and a module of constants can have thousands.
_MAX_COUNTED = 300
# The texts before 300 places in a line. Their groups weigh five times as much.
_PLACES_BYTES = 180_000
# Several sets of members or of globals, each with thousands of names.
_NAMES_BYTES = 1_000_000


class NameGroups:
    """The groups for each place in one line, and in what the model writes after it."""

    def __init__(
        self,
        semantics: Semantics,
        ranking: Ranking,
        catalog: Catalog,
        context: CursorContext,
        listed: ListedMembers | None = None,
    ) -> None:
        self._listed = listed
        self._semantics = semantics
        self._catalog = catalog
        function = context.function
        comment = context.language.comment or ()
        self._function = function.name if function else ""
        code = (it for it in map(str.strip, reversed(context.lines_above)) if it and not it.startswith(comment))
        below = context.suffix.split("\n", _NEARBY_ROWS + 1)[1:-1]
        still_there = names_in(context.line_prefix + context.line_suffix)
        last_line = next(code, "")
        in_function = names_in("\n".join(context.lines_above[function.row :]) if function else "")
        unused = [name for name in in_function if name in semantics.scope.unused_locals and name not in RECEIVERS]
        self._of_the_line = {
            "next in order": _next_in_order(last_line, ranking),
            "first unused": _spellings(unused[:1]),
            "latest unused": _spellings(unused[-1:]),
            "just written": frozenset(name for line in ranking.just_written[:_RECENT_LINES] for name in line.names),
            "deleted": frozenset(name for line in ranking.deleted for name in line.names).difference(still_there),
            "just below": frozenset(names_in("\n".join(below[:_ROWS_BELOW]))),
            "nearby": frozenset(names_in("\n".join([*context.lines_above[-_NEARBY_ROWS:], *below]))),
            "last line": frozenset(names_in(last_line)),
            "in function": frozenset(in_function),
            "namesake": frozenset([self._function]),
        }

    def is_listed_after(self, before: str) -> bool:
        """Whether the group "member" there holds all that the editor's language server knows."""
        return self._listed is not None and before == self._listed.before

    @memoised_method(_PLACES_BYTES)
    def after(self, before: str) -> dict[str, NameSet]:
        slot = self._semantics.slot_after(before)
        written = frozenset(names_in(before))
        groups = self._of_the_line | {"this statement": written, "last name": _spellings(_telling(before)[-1:])}
        if before.endswith("."):  # a member may be the private twin of a name
            groups |= {it: groups[it] | {f"_{name.lstrip('_')}" for name in groups[it]} for it in _RESPELLED}
        if self._listed and self.is_listed_after(before):
            groups |= self._of_members(self._listed.names | self._semantics.members(slot))
        elif slot.role is Role.BARE:
            groups |= self._bare_names(slot, written)
        elif slot.role is not Role.FREE:
            members = self._semantics.members(slot)
            groups |= self._of_members(members)
            if before.removesuffix(f"{slot.owner}.").endswith("await "):
                groups["awaited"] = members & self._catalog.coroutines_named(sorted(members)[:_MAX_COUNTED])
        return {group: name_set(names) for group, names in groups.items()}

    def _bare_names(self, slot: Slot, written: frozenset[str]) -> dict[str, frozenset[str]]:
        scope = self._semantics.scope
        keywords = self._semantics.signature(slot.callee).keywords
        passed = max((place for place, name in enumerate(keywords, 1) if name in slot.keywords), default=0)
        return {
            "next keyword": frozenset(keywords[passed:][:1] if passed else ()),
            "unused local": scope.unused_locals - written,
            "unused global": scope.unused_globals - written,
            "keyword": frozenset(keywords) - slot.keywords,
            "parameter": frozenset(keywords[slot.position :][:1]),
            "kindred": _kindred(self._function, scope.global_names),
            "local": scope.local_names,
            "global": scope.global_names,
            "built-in": ALWAYS_IN_SCOPE,
        }

    @memoised_method(_NAMES_BYTES)
    def _of_members(self, members: frozenset[str]) -> dict[str, frozenset[str]]:
        counted = [name for name in members if not name.startswith("__")] if len(members) < _MAX_COUNTED else []
        unused = frozenset(name for name in counted if self._catalog.chunks_spelling(name) == 1)  # at its definition
        return {"member": members, "unused member": unused, "kindred": _kindred(self._function, members)}


def _telling(text: str) -> list[str]:
    return [name for name in names_in(text) if name not in UNTELLING]


def _spellings(names: Iterable[str]) -> frozenset[str]:
    """The names, and what else each thing may be called: `max_size` is also `maxSize`."""
    found = set[str]()
    for name in names:
        first, *others = split_name(name) or [name]
        found |= {name, "_".join([first, *others]), first + "".join(map(str.title, others))}
    return frozenset(found)


def _next_in_order(last_line: str, ranking: Ranking) -> frozenset[str]:
    """Fields are declared, assigned and passed on in one order: what comes after the last line's name elsewhere."""
    if not (subject := _telling(last_line)[:1]):
        return frozenset()
    spellings = _spellings(subject)
    pairs = ((one, other) for one, other in pairwise(ranking.lines) if not spellings.isdisjoint(one.names))
    listed = (other for one, other in pairs if one.indent == other.indent and spellings & {*_telling(one.text)[:1]})
    return _spellings(name for line in listed for name in _telling(line.text)[:1]) - spellings


@memoised(_NAMES_BYTES)  # the globals are the same at each line of a function, and a long file has thousands
def _kindred(function: str, names: frozenset[str]) -> frozenset[str]:
    if not (words := {word for word in split_name(function) if len(word) > 2}):
        return frozenset()
    shared = {name: len(words.intersection(split_name(name))) for name in names - {function}}
    most = max([1, *shared.values()])
    return frozenset(name for name, count in shared.items() if count == most)
