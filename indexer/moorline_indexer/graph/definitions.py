"""From a place in a file to definitions, in any language. `line` counts from 1 and `column` from 0."""

from moorline_indexer.languages.interface import Definitions, Location
from moorline_indexer.languages.resolver import Resolver


def definitions_at(resolver: Resolver, path: str, line: int, column: int) -> Definitions:
    """Which definitions the name at or just before this place stands for."""
    name = resolver.sources.file(path).name_at(line, column)
    return resolver.of(name.file.language).definitions(name) if name else Definitions()


def go_to(resolver: Resolver, path: str, line: int, column: int) -> list[Location]:
    """Where an editor's "go to definition" leads from there."""
    name = resolver.sources.file(path).name_at(line, column)
    return list(resolver.of(name.file.language).go_to(name)) if name else []
