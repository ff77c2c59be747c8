"""The classes that share a member, because they inherit from one another or are bases of one class."""

from functools import cached_property

from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding, Module
from moorline_indexer.languages.python.values import Class
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.syntax.parsing import text_of
from moorline_server.languages.python.sites.classes import classes_named, classes_with, derived_from, own_bindings

# Tells a class from all others. A stub's class is the same as its source's.
_ClassKey = tuple[str, str, int]


class Family:
    """The workspace's classes that have or expect one member. Valid until the sources change."""

    def __init__(self, python: PythonResolver, cls: Class, name: str) -> None:
        self.name = name
        self._python = python
        self._cls = cls
        self._lineage = python.inference.classes.lineage

    def __contains__(self, cls: Class) -> bool:
        return _key_of(cls) in self._keys

    def is_above(self, cls: Class) -> bool:
        return any(it in self for it in self._lineage(cls).classes)

    @cached_property
    def classes(self) -> list[Class]:
        return [self._cls, *(it for it in self._having if it in self and it != self._cls)]

    @cached_property
    def others(self) -> list[Class]:
        """The classes that only have a member of the same name."""
        return [it for it in self._having if it not in self]

    @property
    def bindings(self) -> list[Binding]:
        return [binding for cls in self.classes for binding in own_bindings(cls, self.name)]

    @property
    def modules(self) -> list[Module]:
        """Those of its classes and of all their bases."""
        return list(dict.fromkeys(it.binding.scope.module for it in self._ancestors))

    @property
    def library_base(self) -> str:
        """The name of a base outside the workspace that defines or uses the member."""
        theirs = (it.binding for it in self._ancestors if not is_in_workspace(it.binding.scope.module.path))
        name = next((it.name for it in theirs if self.name in {*it.body.members(), *it.body.used_members}), "")
        is_built_in = any(self.name in self._lineage(it).builtin_members for it in self.classes)
        return name or ("A base class" if is_built_in else "")

    @property
    def has_unread_base(self) -> bool:
        return any(self._lineage(it).has_foreign_base for it in self.classes)

    def protocol_shared_with(self, other: Class) -> str:
        """The name of a protocol that is one of the two, if the other has all its members without inheriting it."""
        pairs = (pair for own in self.classes for pair in ((own, other), (other, own)))
        for protocol, cls in pairs if own_bindings(other, self.name) else ():
            if "Protocol" in text_of(protocol.binding.body.node.child_by_field_name("superclasses")):
                members = {name for it in self._lineage(cls).classes for name in it.binding.body.members()}
                if members.issuperset(protocol.binding.body.members()):
                    return protocol.binding.name
        return ""

    @cached_property
    def _ancestors(self) -> list[Class]:
        return list(dict.fromkeys(it for cls in self.classes for it in self._lineage(cls).classes))

    @cached_property
    def _having(self) -> list[Class]:
        return list(classes_with(self._python, self.name))

    @cached_property
    def _keys(self) -> set[_ClassKey]:
        keys = {_key_of(self._cls)}
        if self.name.startswith("__") and not self.name.endswith("__"):
            return keys
        having = keys | set(map(_key_of, self._having))
        below = derived_from(self._python.sources, {it.binding.name for it in self._having}) if len(having) > 1 else []
        mixed = (
            cls for path, name, bases in below if bases > 1 for cls in classes_named(self._python.module(path), name)
        )
        groups = [having.intersection(map(_key_of, self._lineage(it).classes)) for it in (*self._having, *mixed)]
        while joined := [group for group in groups if group & keys and group - keys]:
            keys = keys.union(*joined)
        return keys


def _key_of(cls: Class) -> _ClassKey:
    binding = cls.binding
    is_nested = binding.scope.parent is not None
    return binding.scope.module.path.removesuffix("i"), binding.name, binding.node.start_byte if is_nested else 0
