"""The catalog's answers about Python names: who defines one, who imports it, and which classes extend which."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from moorline_indexer.languages.parsed import grouped
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.syntax.imports import Import

# A Python file of the workspace itself, and not of a folder indexed beside it.
_OURS = "files.id = file AND (path GLOB '*.py' OR path GLOB '*.pyi') AND path NOT GLOB '../*'"
_STARTS = "name >= ?1 AND name < ?1 || char(1114111)"
# A habit shows in this many rows as well as in all of them.
_ENOUGH_ROWS = 200
# A question that no index serves reads at most this many rows, about 30 ms. Django has a third as many imports.
_MAX_SCANNED_ROWS = 50_000


@dataclass(frozen=True)
class Precedent:
    """An import that the workspace already has."""

    path: str  # of one file that has it
    imported: Import
    count: int = 1


class WorkspaceImports:
    """How the saved files import things, as a guide to how one more file should. Valid until the catalog changes."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def binding(self, name: str) -> list[Precedent]:
        """Some of those that bind this name."""
        query = f"SELECT path, module FROM imports CROSS JOIN files ON {_OURS} WHERE name = ? AND alias = '' LIMIT ?"
        rows = self._catalog.rows(query, name, _ENOUGH_ROWS)
        taken = [Precedent(path, Import(module, name, "", 0)) for path, module in rows]
        return taken + self.of_modules_and_aliases.get(name, [])

    @cached_property
    def of_modules_and_aliases(self) -> dict[str, list[Precedent]]:
        """`import x` and any import with `as`, by the name that they bind."""
        return grouped((it.imported.bound_name, it) for it in self._forms if it.imported.name != "*")

    @cached_property
    def uses(self) -> Counter[str]:
        """How often each module is imported, or anything from it or from below it."""
        counts = Counter[str]()
        for it in self._forms:
            counts.update(dict.fromkeys((it.imported.module, it.imported.module.partition(".")[0]), it.count))
        return counts

    @cached_property
    def _forms(self) -> list[Precedent]:
        """One for each module that is imported, and each alias. Names taken without an alias count together, as `*`."""
        taken = "CASE WHEN alias = '' AND name != '' THEN '*' ELSE name END AS taken"
        some = f"SELECT path, module, {taken}, alias FROM imports CROSS JOIN files ON {_OURS} LIMIT {_MAX_SCANNED_ROWS}"
        rows = self._catalog.rows(f"SELECT min(path), module, taken, alias, count(*) FROM ({some}) GROUP BY 2, 3, 4")
        return [Precedent(path, Import(module, name, alias, 0), count) for path, module, name, alias, count in rows]


def names_starting(catalog: Catalog, prefix: str, limit: int) -> list[str]:
    """Names that some module imports, and then names that one defines at its top level."""
    imported = f"SELECT DISTINCT name FROM imports CROSS JOIN files ON {_OURS} WHERE {_STARTS} AND alias = ''"
    defined = f"SELECT DISTINCT name FROM symbols CROSS JOIN files ON {_OURS} WHERE {_STARTS} AND name = qualified"
    return [name for query in (imported, defined) for (name,) in catalog.rows(f"{query} LIMIT ?2", prefix, limit)]


def definers(catalog: Catalog, name: str) -> list[tuple[str, str]]:
    """The path of each module that defines the name at its top level, with the definition's kind."""
    query = f"SELECT path, kind FROM symbols CROSS JOIN files ON {_OURS} WHERE name = ? AND name = qualified LIMIT ?"
    return catalog.rows(query, name, _ENOUGH_ROWS)


def modules_imported_under(catalog: Catalog, folder: str) -> list[str]:
    """As written, by some of the files in a folder and below it. A package's `__init__` has habits of its own."""
    inside = "path > ?1 || '/' AND path < ?1 || '0' AND path NOT GLOB '*/__init__.py'"
    query = f"SELECT module FROM files CROSS JOIN imports ON {_OURS} WHERE {inside} LIMIT ?2"
    return [module for (module,) in catalog.rows(query, folder, _ENOUGH_ROWS)]


def absolute_imports(catalog: Catalog) -> list[tuple[str, str]]:
    """Each module that is imported by its full name, with the path of each file that does so."""
    query = f"SELECT DISTINCT module, path FROM imports CROSS JOIN files ON {_OURS} WHERE module NOT GLOB '.*' LIMIT ?"
    return catalog.rows(query, _MAX_SCANNED_ROWS)


def derived_classes(catalog: Catalog) -> list[tuple[str, str, str]]:
    """The path, the qualified name and the written bases of each class that has any."""
    query = f"SELECT path, qualified, bases FROM symbols CROSS JOIN files ON {_OURS} WHERE bases != '' LIMIT ?"
    return catalog.rows(query, _MAX_SCANNED_ROWS)


def members_of(catalog: Catalog, path: str, qualified: str) -> list[str]:
    """The names that one class defines itself."""
    query = (
        "SELECT name FROM files CROSS JOIN symbols ON files.id = file WHERE path = ? AND qualified = ? || '.' || name"
    )
    return [name for (name,) in catalog.rows(query, path, qualified)]
