"""The names that a place offers, in groups, and the state of its statement: what steering knows besides echoes."""

import math
import re

from moorline_indexer.words import names_in, split_name
from moorline_server.completion.grounds import PYTHON_NAMES, Grounds
from moorline_server.completion.lexing import indentation
from moorline_server.completion.names import NameSet, name_set
from moorline_server.completion.site import Site
from moorline_server.completion.slots import Role, Slot, cut_last_name, slot_after

# Names in these groups become options however unlikely the model finds them.
CALLED_FOR = ("unused local", "unused global", "unused member", "kindred", "keyword", "parameter", "member", "local")
GROUPS = (*CALLED_FOR, "namesake", "awaited", "global", "python", "last line", "this statement", "in function")
STATES = (
    "in brackets", "owes arguments", "has all arguments", "after callable", "after value", "locals unused",
    "globals unused", "code follows", "returns nothing", "returns something", "is nested",
)  # fmt: skip


class Offers:
    def __init__(self, grounds: Grounds, site: Site) -> None:
        self._grounds, self._site = grounds, site
        self._function = site.function.name if site.function else ""
        self._words = {word for word in split_name(self._function) if len(word) > 2}
        self._names: dict[str, dict[str, NameSet]] = {}
        self._of_the_line = self._state_of_the_line()

    def names_after(self, before: str) -> dict[str, NameSet]:
        if before not in self._names:
            grounds, slot, written = self._grounds, slot_after(before), frozenset(names_in(before))
            groups = {
                "last line": grounds.names_of_last_line,
                "this statement": written,
                "in function": grounds.names_in_function,
                "namesake": frozenset([self._function]),
            }
            if slot.role is Role.BARE:
                groups |= self._bare_names(slot, written)
            elif slot.role is not Role.FREE:
                groups |= self._members(slot, before)
            self._names[before] = {group: name_set(names) for group, names in groups.items()}
        return self._names[before]

    def state_after(self, text: str) -> dict[str, float]:
        """A value for some of `STATES`."""
        grounds, lexed, written = self._grounds, self._site.lex(text), names_in(text)
        state = self._of_the_line | {
            "in brackets": bool(lexed.brackets),
            "locals unused": math.log1p(len(grounds.unused_locals.difference(written))) / 2,
            "globals unused": math.log1p(len(grounds.unused_globals.difference(written))) / 2,
        }
        before, name = cut_last_name(text)
        if name and not lexed.inside and (slot := slot_after(before)).role in (Role.BARE, Role.ATTRIBUTE):
            kinds = grounds.kinds(f"{slot.owner}.{name}" if slot.owner else name)
            state |= {
                "after callable": bool(kinds & {"function", "class"}),
                "after value": bool(kinds - {"function", "class"}),
            }
        if lexed.brackets and not lexed.inside:
            slot = slot_after(text if text.rstrip().endswith(("(", ",")) else text + ",")
            if (keywords := grounds.keywords(slot.callee)).names or keywords.is_closed:
                state["owes arguments"] = slot.position < keywords.required
                state["has all arguments"] = slot.position >= len(keywords.names)
        return state

    def _bare_names(self, slot: Slot, written: frozenset[str]) -> dict[str, frozenset[str]]:
        grounds, keywords = self._grounds, self._grounds.keywords(slot.callee).names
        return {
            "unused local": grounds.unused_locals - written,
            "unused global": grounds.unused_globals - written,
            "keyword": frozenset(keywords) - slot.keywords,
            "parameter": frozenset(keywords[slot.position :][:1]),
            "kindred": self._kindred(grounds.global_names),
            "local": grounds.local_names,
            "global": grounds.global_names,
            "python": PYTHON_NAMES,
        }

    def _members(self, slot: Slot, before: str) -> dict[str, frozenset[str]]:
        members = self._grounds.members(slot).defined
        groups = {
            "member": members,
            "unused member": self._grounds.unused_among(members),
            "kindred": self._kindred(members),
        }
        if re.search(r"\bawait [\w.]*$", before):
            groups["awaited"] = self._grounds.coroutines_among(members)
        return groups

    def _kindred(self, names: frozenset[str]) -> frozenset[str]:
        """Those that share most words with the name of the function being written."""
        shared = {name: len(self._words.intersection(split_name(name))) for name in names - {self._function}}
        most = max([1, *shared.values()])
        return frozenset(name for name, count in shared.items() if count == most)

    def _state_of_the_line(self) -> dict[str, float]:
        site, depth = self._site, len(indentation(self._site.statement))
        header = site.lines_above[site.function.row : site.function.end_row] if site.function else [""]
        returned = re.search(r"-> *(.+):", header[-1]) if header else None
        own_depth = len(indentation(header[0])) if header else 0
        return {
            "code follows": len(indentation(site.next_line)) >= max(1, depth),
            "returns nothing": bool(returned and returned[1] == "None"),
            "returns something": bool(returned and returned[1] != "None"),
            "is nested": depth > own_depth + len(site.indent_unit),
        }
