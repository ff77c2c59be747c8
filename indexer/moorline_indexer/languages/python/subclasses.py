"""What a class's subclasses add to it. A value that is declared as a class may be of any class below it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial

from moorline_indexer.languages.parsed import grouped
from moorline_indexer.languages.python import stored_names
from moorline_indexer.languages.python.classes import Lineage
from moorline_indexer.languages.python.scopes import Module
from moorline_indexer.languages.sources import Sources
from moorline_indexer.syntax.parsing import text_of

# With more subclasses than this, listing their members would hold up a key, and would rule out little.
_MAX_SUBCLASSES = 150
_ADD_NOTHING = frozenset({"object", "ABC", "Generic", "Protocol"})


@dataclass(frozen=True)
class _Derived:
    """A class that has bases, known by name alone."""

    name: str
    bases: frozenset[str]
    members: Callable[[], Iterable[str]]


class Subclasses:
    """Matches classes by name, so it may find too many but parses nothing. Valid until the catalog changes."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def members_below(self, lineage: Lineage) -> frozenset[str] | None:
        """The members of the subclasses of the lineage's first class, or None if they cannot be listed."""
        top = lineage.classes[0].binding
        edited = (path for path, text in self._sources.buffers.items() if path.endswith(".py") and top.name in text)
        modules = {top.scope.module, *(Module.of(self._sources.file(path)) for path in edited)}
        unstored = [it for module in modules for it in _derived(module)]
        names = [top.name]
        found = list[_Derived]()
        for name in names:
            below = [*self._stored.get(name, ()), *(it for it in unstored if name in it.bases)]
            found += below
            names += {it.name for it in below}.difference(names)
            if len(found) > _MAX_SUBCLASSES:
                return None
        known = _ADD_NOTHING.union(names, (cls.binding.name for cls in lineage.classes))
        members = frozenset(member for it in found for member in it.members())
        is_mixed_in = any(it.bases - known for it in found if it.name != top.name)
        return None if is_mixed_in or "__getattr__" in members else members

    @cached_property
    def _stored(self) -> dict[str, list[_Derived]]:
        """By the name of each base."""
        catalog = self._sources.catalog
        found = []
        for path, qualified, bases in stored_names.derived_classes(catalog):
            members = partial(stored_names.members_of, catalog, path, qualified)
            found.append(_Derived(qualified.rpartition(".")[2], _base_names(bases), members))
        return grouped((base, it) for it in found for base in it.bases)


def _derived(module: Module) -> Iterable[_Derived]:
    for bindings in module.scope.contents.names.values():
        if (binding := bindings[-1]).kind == "class" and binding.source:
            if bases := binding.source.child_by_field_name("superclasses"):
                yield _Derived(binding.name, _base_names(text_of(bases)), binding.body.members)


def _base_names(written: str) -> frozenset[str]:
    """`abc.Base[T], metaclass=M` has the one base `Base`."""
    return frozenset(re.findall(r"\w+\b(?!\.)", re.sub(r"\[.*?\]+|\w+ *=[^,]*|#.*", "", written)))
