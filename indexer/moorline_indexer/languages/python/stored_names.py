"""The catalog's answers about Python names: who defines one, who imports it, and which classes extend which."""

from moorline_indexer.store.catalog import Catalog
from moorline_indexer.syntax.imports import Import

# A Python file of the workspace itself, and not of a folder indexed beside it.
_OURS = "files.id = file AND (path GLOB '*.py' OR path GLOB '*.pyi') AND path NOT GLOB '../*'"
_STARTS = "name >= ?1 AND name < ?1 || char(1114111)"
# A habit shows in this many rows as well as in all of them.
_ENOUGH_ROWS = 200
# A question that no index serves reads at most this many rows, about 30 ms. Django has a third as many imports.
_MAX_SCANNED_ROWS = 50_000


def names_starting(catalog: Catalog, prefix: str, limit: int) -> list[str]:
    """Names that some module imports, and then names that one defines at its top level."""
    imported = f"SELECT DISTINCT name FROM imports CROSS JOIN files ON {_OURS} WHERE {_STARTS} AND alias = ''"
    defined = f"SELECT DISTINCT name FROM symbols CROSS JOIN files ON {_OURS} WHERE {_STARTS} AND name = qualified"
    return [name for query in (imported, defined) for (name,) in catalog.rows(f"{query} LIMIT ?2", prefix, limit)]


def definers(catalog: Catalog, name: str) -> list[tuple[str, str]]:
    """The path of each module that defines the name at its top level, with the definition's kind."""
    query = f"SELECT path, kind FROM symbols CROSS JOIN files ON {_OURS} WHERE name = ? AND name = qualified LIMIT ?"
    return catalog.rows(query, name, _ENOUGH_ROWS)


def imports_taking(catalog: Catalog, name: str) -> list[tuple[str, Import]]:
    """Some of the `from module import name` statements, each with its file's path."""
    query = f"SELECT path, module FROM imports CROSS JOIN files ON {_OURS} WHERE name = ? AND alias = '' LIMIT ?"
    return [(path, Import(module, name, "", 0)) for path, module in catalog.rows(query, name, _ENOUGH_ROWS)]


def import_forms(catalog: Catalog) -> list[tuple[str, Import, int]]:
    """Each module that is imported, and each alias, with one importer's path and a count.

    Names taken without an alias are counted together, as `*`.
    """
    taken = "CASE WHEN alias = '' AND name != '' THEN '*' ELSE name END AS taken"
    some = f"SELECT path, module, {taken}, alias FROM imports CROSS JOIN files ON {_OURS} LIMIT {_MAX_SCANNED_ROWS}"
    rows = catalog.rows(f"SELECT min(path), module, taken, alias, count(*) FROM ({some}) GROUP BY 2, 3, 4")
    return [(path, Import(module, name, alias, 0), count) for path, module, name, alias, count in rows]


def modules_imported_under(catalog: Catalog, folder: str) -> list[str]:
    """As written, by some of the files in a folder and below it. A package's `__init__` has habits of its own."""
    inside = "path > ?1 || '/' AND path < ?1 || '0' AND path NOT GLOB '*/__init__.py'"
    query = f"SELECT module FROM files CROSS JOIN imports ON {_OURS} WHERE {inside} LIMIT ?2"
    return [module for (module,) in catalog.rows(query, folder, _ENOUGH_ROWS)]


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
