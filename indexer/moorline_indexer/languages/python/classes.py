"""A class's bases in Python's order, and its members."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from moorline_indexer.languages.python.containers import member_names
from moorline_indexer.languages.python.scopes import Binding, Scope, reaching
from moorline_indexer.languages.python.values import BuiltinFunction, Class, Unknown, Values
from moorline_indexer.syntax.parsing import text_of

_ADDS_NO_MEMBERS = re.compile(r"(?:\w+\.)?(?:object|ABC|Generic|Protocol)\b|metaclass *= *(?:abc\.)?ABCMeta$|#")
# Any other decorator may add members.
_PLAIN_DECORATORS = ("dataclass", "final", "total_ordering", "runtime_checkable", "deprecated")
# With one of these in its body, a class may have members that it does not spell out.
_MAKES_MEMBERS = (
    b"__getattr__", b"def __getattribute__", b"setattr(self", b"setattr(cls", b"setattr(obj", b"setattr(inst",
    b"__setattr__(", b"__dict__[", b"__dict__.update", b"__dict__.setdefault", b"__dict__ =", b"__dict__ |=",
    b"vars(self", b"vars(cls", b"locals()", b"update_wrapper(self", b")(self)", b".__class__ =", b"exec(",
)  # fmt: skip
# What a class has from `type` and `ABCMeta`.
_OF_A_CLASS = ("__dict__", "__name__", "__qualname__", "__module__", "__annotations__", "mro", "register")
_OBJECT = member_names("object") or frozenset()


@dataclass(frozen=True)
class Lineage:
    """A class with all its bases."""

    classes: tuple[Class, ...]  # in method resolution order, starting with the class itself
    builtin_members: frozenset[str] = _OBJECT
    is_whole: bool = True  # every base was found
    has_foreign_base: bool = False


class Classes:
    """The bases and members of classes. Valid until the sources change."""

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
            is_closed &= not _may_make_members(body)
        return names, is_closed

    def implied_members(self, cls: Class) -> set[str]:
        """Members with no definition to go to: built-in ones and slots."""
        lineage = self.lineage(cls)
        slots = (it.source for base in lineage.classes for it in base.binding.body.contents.names.get("__slots__", []))
        return {*lineage.builtin_members, *_OF_A_CLASS, *re.findall(r"\w+", " ".join(map(text_of, slots)))}

    def expected_members(self, cls: Class) -> set[str]:
        """What the methods use, as a mixin does of its host, and what the class's module assigns to it later."""
        names: set[str] = set()
        for ancestor in self.lineage(cls).classes:
            binding = ancestor.binding
            names.update(binding.body.used_members)
            names.update(it.name for _, it in binding.scope.contents.attributes)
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
                bases += map(self.lineage, known)
                bases += [Lineage((), is_whole=False)] * (len(known) < len(values))
            elif values and isinstance(values[0], BuiltinFunction):
                # The instances of a metaclass are classes, with members of their own.
                bases.append(Lineage((), member_names(values[0].name) or _OBJECT, is_whole=values[0].name != "type"))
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


def _may_make_members(body: Scope) -> bool:
    text = body.node.text or b""
    name = body.binding.name if body.binding else ""
    is_set_from_outside = name in body.module.given_attributes
    return body.module.is_stub or "Mixin" in name or is_set_from_outside or any(it in text for it in _MAKES_MEMBERS)


def _may_be_assigned(declared: list[Binding]) -> bool:
    return all(binding.kind == "variable" and not binding.annotation for binding in declared)
