"""The facade of exact lookups: one thread's sources, and the resolver of each language over them."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

from moorline_indexer.languages.interface import EnvironmentReport, LanguageResolver
from moorline_indexer.languages.sources import Sources
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.syntax.languages import LANGUAGES, Language, load_from_folder

_Kind = TypeVar("_Kind", bound=LanguageResolver)


class Resolver:
    """Hands out each language's resolver. Call `refresh` at the start of a request; answers hold until the next."""

    def __init__(self, catalog: Catalog, root: Path, environment: Path | None = None) -> None:
        self.sources = Sources(catalog, root, environment)
        self._resolvers: dict[type[LanguageResolver], LanguageResolver] = {}

    def refresh(self, buffers: Mapping[str, str], *, is_hurried: bool = False) -> None:
        change = self.sources.refresh(buffers, is_hurried=is_hurried)
        for resolver in self._resolvers.values():
            resolver.refresh(change)

    def get(self, kind: type[_Kind]) -> _Kind:
        """For code that belongs to one language, and asks its resolver more than the interface says."""
        if kind not in self._resolvers:
            self._resolvers[kind] = kind(self.sources)
        return cast("_Kind", self._resolvers[kind])

    def of(self, language: Language) -> LanguageResolver:
        return self.get(_kind_for(language))

    def at(self, path: str) -> LanguageResolver:
        return self.of(self.sources.language_of(path))

    def has_library_name(self, name: str) -> bool:
        """Whether any language, or a library that is installed for it, has the name."""
        return any(self.get(kind).has_library_name(name) for kind in _kinds())


def environments_of(root: Path, chosen: Path | None) -> list[EnvironmentReport]:
    """One report for each language whose installed libraries are read. `chosen` is the `environment` setting."""
    return [report for kind in _kinds() if (report := kind.report_environment(root, chosen))]


def read_libraries(root: Path, chosen: Path | None) -> None:
    """Read ahead what lookups will need of installed libraries. For a thread of its own."""
    for kind in _kinds():
        kind.read_libraries(root, chosen)


@cache
def _kind_for(language: Language) -> type[LanguageResolver]:
    return cast("type[LanguageResolver]", load_from_folder(language, "resolver:RESOLVER"))


def _kinds() -> list[type[LanguageResolver]]:
    return list(dict.fromkeys(map(_kind_for, LANGUAGES)))
