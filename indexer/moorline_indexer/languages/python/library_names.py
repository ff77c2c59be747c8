"""Which modules of the standard library and of installed packages offer a name. Found by patterns, for speed."""

import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from cachetools import LRUCache

from moorline_indexer.languages.python.environment import Environment, Version
from moorline_indexer.languages.python.typeshed import standard_modules, stubs_folder
from moorline_indexer.languages.sources import text_in

# What people import lies near a package's top, as in `django.db.models`.
_MAX_DEPTH = 3
# Shallow modules come first, so in a huge environment this leaves out only deep ones. It is about 25 MB of names.
_MAX_MODULES = 6_000
# The folders of one window. Each keeps at most the names of `_MAX_MODULES`.
_MAX_PROJECTS = 8
# A module takes about half a millisecond. If no other thread has read ahead, the first lookup reads this many,
# which covers the standard library and a small project's packages, and each later one a few more.
_READ_AT_FIRST = 500
_READ_LATER = 20
# Nobody means to import from these.
_NOT_OFFERED = frozenset({
    "test", "tests", "conftest", "setup", "vendor", "vendored", "examples", "migrations", "locale", "pip", "builtins",
    "pkg_resources", "distutils", "lib2to3", "idlelib", "encodings", "turtle", "this", "antigravity",
})  # fmt: skip
_DEFINED = re.compile(r"\n(?:(?:async def|def|class) ([^\W\d_]\w*)|([^\W\d_]\w*) *(?::[^\n]|=))")
_LISTED = re.compile(r"__all__[^=\n]*= *[(\[]([^)\]]*)")
_TAKEN = re.compile(r"\nfrom ([\w.]+) import (\([^)]*|[^\n]*)")
_MODULE_FILE = re.compile(r"([^\W\d_]\w*)(?:\.pyi?)?")


@dataclass(frozen=True, slots=True)
class Home:
    """A module that a name can be imported from."""

    module: str
    is_standard: bool
    is_listed: bool  # in `__all__`, or taken up into a package's `__init__`


class _Index:
    """The names of some modules, as far as they have been read. Any thread may read on, and any may ask."""

    def __init__(self, modules: Iterator[tuple[str, str]], *, is_standard: bool) -> None:
        self.homes: dict[str, list[Home]] = {}
        self._by_start: defaultdict[str, list[str]] = defaultdict(list)  # by their first two letters
        self._modules = modules
        self._is_standard = is_standard
        self._reading = threading.Lock()
        self.count = 0

    def starting(self, prefix: str) -> Iterator[str]:
        starts = [prefix[:2]] if len(prefix) > 1 else [it for it in list(self._by_start) if it.startswith(prefix)]
        return (name for start in starts for name in self._by_start.get(start, ()) if name.startswith(prefix))

    def read_one(self) -> bool:
        """Read the next module. False if there was none."""
        with self._reading:
            if (found := next(self._modules, None)) is None:
                return False
            module, file = found
            names, listed = _offered_by(module, "\n" + text_in(Path(file)), is_package="__init__." in file)
            homes = Home(module, self._is_standard, False), Home(module, self._is_standard, True)
            for name in sorted(names | listed):
                if name not in self.homes:
                    self._by_start[name[:2]].append(name)
                self.homes.setdefault(name, []).append(homes[name in listed])
            self.count += 1
            return True


class LibraryNames:
    """The names that one environment offers: its standard library's, then its packages'."""

    def __init__(self, environment: Environment) -> None:
        standard = standard_modules(environment.version)
        tops = [child for folder in environment.packages for child in _children("", folder)]
        modules = _breadth_first([it for it in (*tops, *environment.editable) if it[0] not in standard])
        installed = ((name, file) for name, file in modules if not (file and environment.in_workspace(file)))
        self.environment = environment
        self._indexes = _standard_index(environment.version), _Index(installed, is_standard=False)

    def homes(self, name: str) -> list[Home]:
        return [home for index in self._indexes for home in index.homes.get(name, ())]

    def starting(self, prefix: str) -> Iterator[str]:
        return (name for index in self._indexes for name in index.starting(prefix))

    def read_a_little(self) -> None:
        """For a thread that must answer a key."""
        for index in self._indexes:
            goal = max(_READ_AT_FIRST, index.count + _READ_LATER)
            while index.count < goal and index.read_one():
                pass

    def read_all(self) -> None:
        for index in self._indexes:
            while index.read_one():
                time.sleep(0)  # lets a waiting thread take the lock


_by_root = LRUCache[Path, LibraryNames](_MAX_PROJECTS)
_lock = threading.Lock()


def library_names(environment: Environment) -> LibraryNames:
    """Shared by all threads. A project's are read anew, and the old ones dropped, when its environment changes."""
    with _lock:
        names = _by_root.get(environment.root)
        if names is None or names.environment != environment:
            names = _by_root[environment.root] = LibraryNames(environment)
        return names


@cache
def _standard_index(version: Version | None) -> _Index:
    tops = [it for it in _children("", stubs_folder()) if it[0] in standard_modules(version)]
    return _Index(_breadth_first(tops), is_standard=True)


def _breadth_first(tops: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    waiting = list(tops)
    for name, path in islice(waiting, _MAX_MODULES):
        path = f"{stubs_folder()}/_collections_abc" if name == "collections.abc" else path  # which only passes it on
        files = (path + ending for ending in ("/__init__.pyi", "/__init__.py", ".pyi", ".py"))
        yield name, next(filter(os.path.isfile, files), "")
        if name.count(".") + 1 < _MAX_DEPTH:
            waiting += _children(name + ".", path)


def _children(lead: str, folder: str) -> list[tuple[str, str]]:
    """The public modules in a folder, each with its path less any ending."""
    entries = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    stems = {found[1] for found in map(_MODULE_FILE.fullmatch, entries) if found} - _NOT_OFFERED
    return [(lead + stem, f"{folder}/{stem}") for stem in sorted(stems)]


def _offered_by(module: str, text: str, *, is_package: bool) -> tuple[set[str], set[str]]:
    """The public names that a module defines, and those that it lists as its own. A list outweighs the rest."""
    if listed := {name for items in _LISTED.findall(text) for name in re.findall(r"""["']([^\W\d_]\w*)["']""", items)}:
        return set(), listed
    own = (".", module.partition(".")[0] + ".", "_" + module)
    taken = (re.sub(r"#.*|\w+ as ", "", items) for origin, items in _TAKEN.findall(text) if origin.startswith(own))
    listed = {name for items in taken for name in re.findall(r"\b[^\W\d_]\w*", items)} if is_package else set()
    return {function or variable for function, variable in _DEFINED.findall(text)}, listed
