"""How the workspace's files import things, as a guide to how one more file should."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from moorline_indexer.languages.python import stored_names
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.syntax.imports import Import


@dataclass(frozen=True)
class Precedent:
    """An import that the workspace already has."""

    path: str  # of one file that has it
    imported: Import
    count: int = 1


class WorkspaceImports:
    """The imports of the saved files. Valid until the catalog changes."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def binding(self, name: str) -> list[Precedent]:
        """Those that bind this name."""
        taken = stored_names.imports_taking(self._catalog, name)
        return [Precedent(*pair) for pair in taken] + self.of_modules_and_aliases.get(name, [])

    @cached_property
    def of_modules_and_aliases(self) -> dict[str, list[Precedent]]:
        """`import x` and any import with `as`, by the name that they bind."""
        found = defaultdict(list)
        for it in self._forms:
            if it.imported.name != "*":
                found[it.imported.bound_name].append(it)
        return found

    @cached_property
    def uses(self) -> Counter[str]:
        """How often each module is imported, or anything from it or from below it."""
        counts = Counter[str]()
        for it in self._forms:
            counts.update(dict.fromkeys((it.imported.module, it.imported.module.partition(".")[0]), it.count))
        return counts

    @cached_property
    def _forms(self) -> list[Precedent]:
        return [Precedent(*row) for row in stored_names.import_forms(self._catalog)]
