"""Finds a definition by a local declaration, by import, or by its name."""

import posixpath
import re

from moorline_indexer.languages.interface import Definitions, LanguageResolver, Location
from moorline_indexer.languages.namesakes import as_candidates, namesakes
from moorline_indexer.languages.parsed import Syntax, grouped
from moorline_indexer.languages.sources import Sources
from moorline_indexer.store.catalog import StoredSymbol
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.outline import Outline, matches_in, outline

_QUALIFIER = re.compile(r"(\w*)\s*(?:(?<!\.)[?&]?\.|->|::|(?<=\w):(?!\s))\s*$")
SCOPE = re.compile(
    r"block$|compound_statement|^(?!function_declarator).*(?:function|method|constructor|lambda|closure|for_|catch_clause)"
)
OWN_OBJECT = ("this", "self", "Self", "static")
_STANDS_FOR_ITS_FOLDER = ("mod", "lib", "init")
# In these, a bare name inside a class may be one of its members.
HAS_IMPLICIT_THIS = ("java", "c", "csharp", "kotlin", "swift", "ruby")
# In these, a folder is nearly always one package, whose names need no import.
_PACKAGED_BY_FOLDER = ("java", "kotlin", "csharp", "php")
# A relative import that names a file outweighs any agreement of the last parts.
_WHOLE_LIKENESS = 9
# A qualifier is looked for this far to the left of a name.
_MAX_QUALIFIER_CHARACTERS = 200


class GenericResolver(LanguageResolver):
    """The resolver of every language that has a grammar and no folder of its own. It infers no types."""

    is_exact = False

    def definitions(self, name: Syntax) -> Definitions:
        if local := _local_definition(name):
            return Definitions((Location.of_name(local),))
        found = _possible_namesakes(name, self.sources)
        if len({(it.path, it.symbol.qualified) for it in found}) == 1:
            return Definitions(tuple(Location.of_symbol(it.path, it.symbol) for it in found))
        return as_candidates(found, name)

    def leads_to(self, importer: str, imported: Import, path: str) -> bool:
        return _likeness(imported, importer, path) > 0

    def word_in_imports(self, path: str) -> str:
        return posixpath.basename(posixpath.splitext(path)[0].removesuffix("/index").removesuffix("/mod"))


RESOLVER: type[LanguageResolver] = GenericResolver


def _local_definition(name: Syntax) -> Syntax | None:
    """The name itself where it is being defined, or the nearest parameter or variable whose scope holds it."""
    root = name.file.root
    if any((symbol.line, symbol.column) == name.position for symbol in root.derived(_outline).symbols):
        return name
    return local_named(name, name.text) if qualifier_of(name) is None else None


def local_named(place: Syntax, name: str) -> Syntax | None:
    """The nearest parameter or variable whose scope holds a place. In `let size = size + 1`, that is an earlier one."""
    for local in reversed(place.file.root.derived(_locals).get(name, [])):
        value = local.parent.field("value") if local.parent.type in ("let_declaration", "for_expression") else None
        if local.start <= place.start and not (value and value.holds(place)):
            scopes = (it for it in local.parent.ancestors() if SCOPE.search(it.type) and "parameter" not in it.type)
            if (scope := next(scopes, None)) and place.start < scope.end:
                return local
    return None


def _possible_namesakes(name: Syntax, sources: Sources) -> list[StoredSymbol]:
    """Of the symbols that have a name, those that its place and its file's imports leave possible."""
    path = name.file.path
    known = name.file.root.derived(_outline)
    qualifier = qualifier_of(name)
    imported = _import_of(name.text if qualifier is None else qualifier, known.imports)
    found = namesakes(sources, name, imported.name if imported and qualifier is None else name.text)
    found = [it for it in found if it.symbol.owner.rpartition(".")[2] != it.symbol.name] or found  # not constructors
    around = [it.qualified for it in known.symbols if it.start_line <= name.position[0] <= it.end_line]
    own = [it for it in found if any(f"{owner}.".startswith(f"{it.symbol.owner}.") for owner in around)]
    named_owner = imported.name if imported and imported.name else qualifier
    if qualifier in OWN_OBJECT and own:
        found = own
    elif qualifier and (owned := [it for it in found if it.symbol.owner.rpartition(".")[2] == named_owner]):
        found = owned
    elif qualifier is None and not imported:
        found = _in_scope(found, own, name)
    elif not imported:
        in_module = [it for it in found if posixpath.splitext(posixpath.basename(it.path))[0] == qualifier]
        functions = [] if name.file.language.family == "java" else found  # in Java, only a member follows a dot
        found = [it for it in found if it.symbol.owner] or in_module or functions
    if imported:
        best = max((_likeness(imported, path, it.path) for it in found), default=0)
        is_ours = imported.module.startswith((".", "crate", "super", "self"))
        is_named_freely = name.file.language.family in ("kotlin", "php", "csharp")  # of any folder or file name
        may_be_here = best > 0 or is_ours or is_named_freely
        found = [it for it in found if may_be_here and _likeness(imported, path, it.path) == best]
    bodies = [it for it in found if it.symbol.end_line > it.symbol.line or not it.path.endswith((".h", ".hh", ".hpp"))]
    return bodies or found


def _likeness(imported: Import, importer: str, path: str) -> int:
    """How many of the last parts of an import's module agree with a file's path, or with its folder."""
    stem = posixpath.splitext(path)[0]
    stems = [stem, posixpath.dirname(path)]
    module = re.sub(r"\.(?:h|hh|hpp|rb|sh|php)$", "", imported.module)
    if module.startswith("."):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
        named = stems if posixpath.basename(stem) in _STANDS_FOR_ITS_FOLDER else [stem]
        return _WHOLE_LIKENESS if target in named else 0
    parts = re.split(r"/|::" if "/" in module else r"\.|::|\\", module)
    choices = (parts, [*parts, imported.name])
    return max(len(posixpath.commonprefix([a[::-1], b.split("/")[::-1]])) for a in choices for b in stems)


def _in_scope(found: list[StoredSymbol], own: list[StoredSymbol], name: Syntax) -> list[StoredSymbol]:
    """For a bare name: the enclosing definitions', the file's, the folder's, any at the top, or an inherited one."""
    path = name.file.path
    family = name.file.language.family
    top = [it for it in found if not it.symbol.owner or it.symbol.name.isupper() or it.symbol.kind == "class"]
    beside = [it for it in top if posixpath.dirname(it.path) == posixpath.dirname(path)]
    return (
        [it for it in own if it.symbol.is_local or family in HAS_IMPLICIT_THIS]
        or [it for it in top if it.path == path]
        or (beside if family in _PACKAGED_BY_FOLDER else [])
        or top
        or (found if family in HAS_IMPLICIT_THIS and family != "c" else [])
    )


def qualifier_of(name: Syntax) -> str | None:
    """The word before the dot: empty if something else stands there, and None without a dot."""
    found = _QUALIFIER.search(name.line_before[-_MAX_QUALIFIER_CHARACTERS:])
    return found[1] if found else None


def _import_of(name: str, imports: tuple[Import, ...]) -> Import | None:
    return next((it for it in imports if name and name == (it.alias or it.name)), None)


def _outline(root: Syntax) -> Outline:
    return outline(root.file.tree, root.file.text, root.file.language)


def _locals(root: Syntax) -> dict[str, list[Syntax]]:
    nodes = [match["local"] for match in matches_in(root.node, root.file.language) if "local" in match]
    names = sorted((Syntax(root.file, node) for node in nodes), key=lambda it: it.start)
    return grouped((it.text, it) for it in names)
