"""A class's bases in Python's order, and its members."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from moorline_indexer.lookup.containers import member_names
from moorline_indexer.lookup.scopes import Binding, reaching
from moorline_indexer.lookup.values import BuiltinFunction, Class, Unknown, Values
from moorline_indexer.syntax.parsing import text_of

_ADDS_NO_MEMBERS = re.compile(r"(?:\w+\.)?(?:object|ABC|Generic|Protocol)\b|metaclass *= *(?:abc\.)?ABCMeta$|#")
_PLAIN_DECORATORS = ("dataclass", "final", "total_ordering", "runtime_checkable", "deprecated")
_MAKES_MEMBERS = re.compile(
    rb"def __getattr(?:ibute)?__|setattr(?:__)?\((?:self|cls)\b|__dict__(?:\[|\.update| =)|vars\(self"
)
_USED_MEMBER = re.compile(r"\b(?:self|cls)\.(\w+)")
_SLOTS = re.compile(r"__slots__ *= *([(\[{][^)\]}]*)")
_OBJECT = member_names("object") or frozenset()


@dataclass(frozen=True)
class Lineage:
    classes: tuple[Class, ...]  # in method resolution order, starting with the class itself
    builtin_members: frozenset[str] = _OBJECT
    is_whole: bool = True  # every base was found
    has_foreign_base: bool = False


class Classes:
    """Valid until the sources change."""

    def __init__(self, infer_base: Callable[[Node, Binding], Values]) -> None:
        self._infer_base = infer_base
        self._lineages: dict[Class, Lineage] = {}

    def lineage(self, cls: Class) -> Lineage:
        if cls not in self._lineages:
            self._lineages[cls] = Lineage((cls,), is_whole=False)  # what a cycle of bases finds
            self._lineages[cls] = self._trace(cls)
        return self._lineages[cls]

    def member(self, cls: Class, name: str, *, skip: int = 0) -> list[Binding]:
        for ancestor in self.lineage(cls).classes[skip:]:
            body = ancestor.binding.body
            declared = body.contents.names.get(name, [])
            if any("setter" in binding.decorators or "deleter" in binding.decorators for binding in declared):
                return declared[:1]
            assigned = body.instance_attributes.get(name, []) if _may_be_assigned(declared) else []
            if found := reaching(declared, None) + assigned:
                return found
        return []

    def members(self, cls: Class, *, skip: int = 0) -> tuple[set[str], bool]:
        """The names that the class and its bases define, and whether it can have no others."""
        lineage = self.lineage(cls)
        names: set[str] = set()
        is_closed = lineage.is_whole
        for ancestor in lineage.classes[skip:]:
            body = ancestor.binding.body
            names.update(body.contents.names, body.instance_attributes)
            is_closed &= all(name in _PLAIN_DECORATORS for name in ancestor.binding.decorators)
            is_closed &= not _MAKES_MEMBERS.search(body.node.text or b"")
        return names, is_closed

    def implied_members(self, cls: Class) -> set[str]:
        """Members with no definition to go to: built-in ones, slots, and what a mixin expects of its host."""
        lineage = self.lineage(cls)
        names = {*lineage.builtin_members, "__dict__", "__name__", "__qualname__", "__module__", "__annotations__"}
        for ancestor in lineage.classes:
            text = text_of(ancestor.binding.source)
            names.update(_USED_MEMBER.findall(text), re.findall(r"\w+", " ".join(_SLOTS.findall(text))))
        return names

    def _trace(self, cls: Class) -> Lineage:
        listed = cls.binding.body.node.child_by_field_name("superclasses")
        bases: list[Lineage] = []
        for node in listed.named_children if listed else []:
            if _ADDS_NO_MEMBERS.match(text_of(node)):
                continue
            values = () if node.type == "keyword_argument" else self._infer_base(node, cls.binding)
            known = [value for value in values if isinstance(value, Class) and value != cls]
            if known:
                bases.append(self.lineage(known[0]))
            elif values and isinstance(values[0], BuiltinFunction):
                bases.append(Lineage((), member_names(values[0].name) or _OBJECT))
            else:
                bases.append(Lineage((), is_whole=False, has_foreign_base=Unknown(is_foreign=True) in values))
        # Keeping each class's last place gives C3's order for all but contrived hierarchies.
        inherited = [ancestor for base in bases for ancestor in base.classes if ancestor != cls]
        return Lineage(
            (cls, *list(dict.fromkeys(reversed(inherited)))[::-1]),
            _OBJECT.union(*(base.builtin_members for base in bases)),
            all(base.is_whole for base in bases),
            any(base.has_foreign_base for base in bases),
        )


def _may_be_assigned(declared: list[Binding]) -> bool:
    return all(binding.kind == "variable" and not binding.annotation for binding in declared)
