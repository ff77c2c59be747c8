"""Which installed files declare globals or modules by name, or add to another module's types.

No import says where those are, so the survey follows every import from the workspace's own, as the compiler does. It
parses only the files that have such declarations, and keeps only their names.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from moorline_indexer.languages.libraries import MAX_FILE_BYTES, library_text, version_of
from moorline_indexer.languages.parsed import grouped
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.languages.typescript.declarations import parsed, without_comments
from moorline_indexer.languages.typescript.installed import Installation
from moorline_indexer.languages.typescript.scopes import Home, ambient_in

# A large application reaches a few thousand. This many take several seconds.
_MAX_FILES = 20_000
_BYTES_PER_NAME = 400
# The language's newest edition, with the browser's API.
_LANGUAGE = "typescript/lib/lib.esnext.full.d.ts"
_IMPORT = re.compile(r"""(?:from|import|require) ?\(?["']([^"'\n]+)["']""")
REFERENCE = re.compile(r"""/// *<reference +(path|types|lib) *= *["']([^"'\n]+)""")
_LISTED = re.compile(r'"(types|lib)"\s*:\s*\[([^\]]*)')
_AMBIENT = re.compile(r"declare (?:global|module)\b|export as namespace\b")
_MODULE = re.compile(r"^(?:import|export)\b", re.MULTILINE)


class Declarer(NamedTuple):
    """A file that declares some name."""

    path: str
    home: Home


@dataclass(frozen=True)
class Survey:
    """By each name, the files that declare it. A module's name is in quotes."""

    declarers: dict[str, list[Declarer]] = field(default_factory=dict)
    is_whole: bool = True  # no other installed file can add to a type
    has_language: bool = False  # the compiler is installed, with its declarations of the language's own globals


@dataclass(frozen=True)
class Program:
    """What a workspace asks for of what is installed."""

    installation: Installation
    specifiers: frozenset[str]
    configs: tuple[tuple[str, object], ...]  # each tsconfig's path, with its version

    def survey(self) -> tuple[Survey, int]:
        """With its weight in bytes."""
        find = self.installation.find
        paths = list(dict.fromkeys(filter(None, self._entries())))
        seen: set[str | None] = {None, *paths}
        names = []
        for path in paths:
            if len(paths) > _MAX_FILES:
                break
            if is_in_workspace(path) or (version_of(path) or (0,))[0] > MAX_FILE_BYTES:
                continue
            text = without_comments(library_text(path))
            specifiers = [*_IMPORT.findall(text), *(specifier_of(*it) for it in REFERENCE.findall(text))]
            reached = dict.fromkeys(find(it, posixpath.dirname(path)) for it in dict.fromkeys(specifiers))
            paths += [it for it in reached if it and it not in seen]
            seen.update(reached)
            if _AMBIENT.search(text) or not _MODULE.search(text):
                declared = ambient_in(parsed(path, text).root).items()
                names += [(name, Declarer(path, home)) for name, found in declared for home in {*found.values()}]
        has_language = any(it.endswith("/lib.es5.d.ts") for it in paths)
        return Survey(grouped(names), len(paths) <= _MAX_FILES, has_language), _BYTES_PER_NAME * (1 + len(names))

    def _entries(self) -> Iterator[str | None]:
        """The language's own come first, and of one compiler only."""
        installation = self.installation
        holders = [it.parent.as_posix() for it in installation.folders]
        listed = [
            specifier_of(kind, name.lower())
            for path, _ in self.configs
            for kind, names in _LISTED.findall(library_text(installation.root / path))
            for name in re.findall(r'"([^"]+)"', names)
        ]
        listed += sorted(self.specifiers)
        if language := next(filter(None, (installation.find(_LANGUAGE, it) for it in holders)), None):
            yield language
            yield from (installation.find(it, posixpath.dirname(language)) for it in listed if it.startswith("./lib."))
        for holder, folder in zip(holders, installation.folders, strict=True):
            typings = next(os.walk(folder / "@types"), ("", [], []))[1]
            wanted = (*(f"@types/{it}" for it in sorted(typings)), *listed)
            yield from (installation.find(it, holder) for it in wanted if not it.startswith("."))


def specifier_of(kind: str, name: str) -> str:
    """For a `/// <reference>`, or an item of a tsconfig's `types` or `lib`."""
    return {"path": f"./{name}", "lib": f"./lib.{name}.d.ts"}.get(kind, name)
