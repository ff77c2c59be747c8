"""Definitions in languages other than Python: by a local declaration, by import, or by a name that is unique."""

import posixpath
import re
from functools import lru_cache

from tree_sitter import Node

from moorline_indexer.documents.kinds import family_of
from moorline_indexer.lookup.resolver import Location
from moorline_indexer.lookup.sources import Sources
from moorline_indexer.lookup.symbols import analyse_buffer, symbols_named
from moorline_indexer.store.catalog import StoredSymbol
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.languages import parsed_language_of
from moorline_indexer.syntax.outline import matches_in
from moorline_indexer.syntax.parsing import UnparsableError, character_column, parse, text_of

_QUALIFIER = re.compile(r"(\w*)\s*(?:(?<!\.)\??\.|->|::)\s*$")
_SCOPE = re.compile(
    r"block$|compound_statement|^(?!function_declarator).*(?:function|method|constructor|lambda|closure|func_|for_|catch_clause)"
)
_OWN_OBJECT = ("this", "self", "Self")
_STANDS_FOR_ITS_FOLDER = ("index", "mod", "lib")


def definitions_at(sources: Sources, path: str, line: int, column: int) -> list[Location]:
    module = sources.module(path)
    if (node := name_at(path, module.text, line, column)) is None:
        return []
    name, row = text_of(node), module.lines[line - 1]
    start = character_column(row, node.start_point[1])
    outline = analyse_buffer(path, module.text).outline
    if any((symbol.line, symbol.column) == (line, start) for symbol in outline.symbols):
        return [Location(path, line, start, name)]
    qualifier = _QUALIFIER.search(row[max(0, start - 200) : start])
    imported = _import_of(qualifier[1] if qualifier else name, outline.imports)
    if not qualifier and not imported and (local := _local(path, module.text, node)):
        local_row, byte_column = local.start_point
        return [Location(path, local_row + 1, character_column(module.lines[local_row], byte_column), name)]
    wanted = imported.name if imported and not qualifier and imported.name else name
    found = [
        it for it in symbols_named(sources.catalog, sources.buffers, wanted) if family_of(it.path) == family_of(path)
    ]
    owners = [it.qualified for it in outline.symbols if it.start_line <= line <= it.end_line]
    chosen = _choose(found, path, qualifier[1] if qualifier else None, imported, owners)
    return [Location(it.path, it.symbol.line, it.symbol.column, it.symbol.name) for it in chosen]


def name_at(path: str, text: str, line: int, column: int) -> Node | None:
    """The identifier at or just before a place."""
    root, lines = _parsed(path, text)
    if root is None or not 0 < line <= len(lines):
        return None
    offset = len(lines[line - 1][:column].encode())
    starts = (start for start in (offset, offset - 1) if start >= 0)
    nodes = (root.named_descendant_for_point_range((line - 1, start), (line - 1, start + 1)) for start in starts)
    return next((node for node in nodes if node and "identifier" in node.type and not node.child_count), None)


def likeness(imported: Import, importer: str, path: str) -> int:
    """How many of the last parts of an import's module agree with a file's path, or with its folder."""
    stem = posixpath.splitext(path)[0]
    stems = [stem, posixpath.dirname(path)]
    module = re.sub(r"\.(?:[cm]?[jt]sx?|h|hh|hpp)$", "", imported.module)
    if module.startswith("."):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
        return 9 * (target in stems[: 1 + (posixpath.basename(stem) in _STANDS_FOR_ITS_FOLDER)])
    parts = re.split(r"/|::" if "/" in module else r"\.|::", module)
    choices = (parts, [*parts, imported.name])
    return max(len(posixpath.commonprefix([a[::-1], b.split("/")[::-1]])) for a in choices for b in stems)


def _choose(
    found: list[StoredSymbol], path: str, qualifier: str | None, imported: Import | None, owners: list[str]
) -> list[StoredSymbol]:
    def owner_of(stored: StoredSymbol) -> str:
        return stored.symbol.qualified.rpartition(".")[0]

    found = [it for it in found if it.path == path or not it.symbol.is_local]
    found = [it for it in found if owner_of(it).rpartition(".")[2] != it.symbol.name] or found  # not constructors
    own = [it for it in found if owner_of(it) and any(f"{owner}.".startswith(f"{owner_of(it)}.") for owner in owners)]
    named_owner = imported.name if imported and imported.name else qualifier
    if qualifier in _OWN_OBJECT and own:
        found = own
    elif qualifier and any(owner_of(it) == named_owner for it in found):
        found = [it for it in found if owner_of(it) == named_owner]
    elif qualifier is None and not imported:
        top = [it for it in found if not owner_of(it) or it.symbol.name.isupper()]
        has_implicit_this = family_of(path) in ("java", "c")
        found = (
            [it for it in own if it.symbol.is_local or has_implicit_this]
            or [it for it in top if it.path == path]
            or top
        )
        beside = [it for it in found if posixpath.dirname(it.path) == posixpath.dirname(path)]
        found = beside if beside and family_of(path) in ("go", "java") else found
    elif qualifier is not None and not imported:
        in_module = [it for it in found if posixpath.splitext(posixpath.basename(it.path))[0] == qualifier]
        found = [it for it in found if owner_of(it)] or in_module or [it for it in found if family_of(path) == "c"]
    if imported:
        found = [it for it in found if qualifier or not owner_of(it) or family_of(path) != "js"]
        best = max((likeness(imported, path, it.path) for it in found), default=0)
        is_ours = imported.module.startswith((".", "crate", "super", "self", "@/", "~/"))
        found = [it for it in found if likeness(imported, path, it.path) == best] if best or is_ours else []
    bodies = [it for it in found if it.symbol.end_line > it.symbol.line or not it.path.endswith((".h", ".hh", ".hpp"))]
    found = bodies or found
    return found if len({(it.path, it.symbol.qualified) for it in found}) == 1 else []


def _import_of(name: str, imports: tuple[Import, ...]) -> Import | None:
    return next((it for it in imports if name == (it.alias or it.name or it.module.rpartition("/")[2])), None)


def _local(path: str, text: str, use: Node) -> Node | None:
    """The nearest parameter or variable of that name whose scope holds the use."""
    for local in reversed(_locals(path, text)):
        if local.start_byte <= use.start_byte and local.text == use.text:
            scope = local.parent
            while scope and not _SCOPE.search(scope.type):
                scope = scope.parent
            if scope and use.start_byte < scope.end_byte:
                return local
    return None


@lru_cache(maxsize=8)
def _parsed(path: str, text: str) -> tuple[Node | None, list[str]]:
    language = parsed_language_of(path)
    try:
        return parse(text, language).root_node if language else None, text.split("\n")
    except UnparsableError:
        return None, []


@lru_cache(maxsize=8)
def _locals(path: str, text: str) -> list[Node]:
    root, language = _parsed(path, text)[0], parsed_language_of(path)
    nodes = [match["local"] for match in matches_in(root, language) if "local" in match] if root and language else []
    return sorted(nodes, key=lambda node: node.start_byte)
