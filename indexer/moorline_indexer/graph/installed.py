"""Names in installed libraries, as people write them: `rich.table.Table`, `net/http.Get` or an imported `z.object`."""

from moorline_indexer.graph.definitions import definitions_at
from moorline_indexer.languages.interface import LanguageResolver, Location
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.words import whole_name

# No qualified name has more, and each costs a search.
MAX_PARTS = 32
# A few of the imports that bind a name show what it stands for.
_MAX_IMPORTS = 8


def installed_definitions(resolver: Resolver, name: str) -> list[Location]:
    """The first part is a module's name, or one that the workspace imports from a library."""
    if name.count(".") >= MAX_PARTS:
        return []
    languages = _languages_of(resolver)
    found = list[Location]()
    parts = name.split(".")
    for count, part in enumerate(parts, 1):
        members = [it for owner in found for it in resolver.at(owner.path).member_definitions(owner, part)]
        modules = (it for language in languages for it in language.library_modules(".".join(parts[:count])))
        found = members or [*(_imported_as(resolver, part) if count == 1 else ()), *modules]
        found = [it for it in dict.fromkeys(found) if not is_in_workspace(it.path)]
    return found


def doubt_about_library(resolver: Resolver, name: str, owners: list[Location]) -> str:
    """Why a member that is not found in a library may exist all the same, or nothing."""
    releases = (resolver.at(it.path).release_of(it.path) for it in owners)
    if len(_languages_of(resolver)) > 1 and all(it and it.is_standard for it in releases):
        return "it may be in another language's standard library"
    is_lacking = all(resolver.at(it.path).lacks_member(it, name) for it in owners)
    return "" if is_lacking else "its library may make it at run time, or take it from another"


def _languages_of(resolver: Resolver) -> list[LanguageResolver]:
    """Those that the workspace has files of, and whose libraries are read."""
    by_ending = {path.rpartition(".")[2]: path for path in resolver.sources.paths()}
    return [it for it in dict.fromkeys(map(resolver.at, sorted(by_ending.values()))) if it.is_exact]


def _imported_as(resolver: Resolver, name: str) -> list[Location]:
    imports = {(it.module, it.name): (path, it.line) for path, it in resolver.sources.catalog.imports_binding(name)}
    found = list[Location]()
    for path, line in [*imports.values()][:_MAX_IMPORTS]:
        text = "".join(resolver.sources.file(path).lines[line - 1 : line])
        places = (definitions_at(resolver, path, line, it.start()).exact for it in whole_name(name).finditer(text))
        found += next(filter(None, places), ())
    return found
