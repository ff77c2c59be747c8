"""Where Go's standard library and its module cache lie, and what a package there declares. `go` is never run."""

import os
import platform
import posixpath
import re
import shutil
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from cachetools import TTLCache, cached

from moorline_indexer.languages.interface import Release
from moorline_indexer.languages.libraries import library_text, parsed_now, version_of
from moorline_indexer.languages.parsed import ParsedFile, grouped
from moorline_indexer.syntax.outline import Symbol, outline
from moorline_indexer.workspace.secrets import mask_secrets

# A download that is made while the editor is open is noticed this many seconds later.
_TRUSTED_SECONDS = 5
# Only packages with generated files for every platform are larger. These take about a second to read.
_MAX_PACKAGE_BYTES = 2_000_000
_BYTES_PER_SYMBOL = 700
_REQUIRED = re.compile(r"^(?:require)?[ \t]+([^\s(]+) +(v\S+)(?!.*=>)", re.MULTILINE)
_REPLACED = re.compile(r"(\S+)(?: +v\S+)? *=> *(\S+)(?: +(v\S+))?")
# As gofmt lays a file out: a line of comment, and the body of a function. Neither declares anything.
_COMMENT = re.compile(r"^[ \t]*//.*", re.MULTILINE)
_BODY = re.compile(r"^(func .*\{\n)((?:(?:[\t ].*|\w+:)?\n)*+)(?=\}$)", re.MULTILINE)
_NOT_IMPORTABLE = re.compile(r"^(?:package main$|//go:build ignore\b)", re.MULTILINE)
_SYSTEMS = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows zos"
_MACHINES = "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc ppc64 ppc64le riscv64 s390x sparc64 wasm"
_HERE = {
    sys.platform.replace("win32", "windows"),
    "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "amd64",
}
_ELSEWHERE = frozenset(f"{_SYSTEMS} {_MACHINES}".split()) - _HERE


@dataclass(frozen=True)
class InstalledModule:
    """A module outside the workspace. The standard library has an empty path."""

    path: str
    folder: str
    release: Release


@dataclass(frozen=True)
class Package:
    """What the files of one installed folder declare, by qualified name, each with the path of its file."""

    symbols: dict[str, list[tuple[str, Symbol]]]
    is_whole: bool


@cached(TTLCache(maxsize=16, ttl=_TRUSTED_SECONDS), lock=threading.Lock())
def installed_modules(root: Path, manifests: tuple[str, ...]) -> list[InstalledModule]:
    """Those that a workspace's go.mod files ask for, the longest path first, and of one path the newest."""
    settings = dict(
        re.findall(r"(?m)^(\w+)=(.*)", library_text(platformdirs.user_config_path("go", False, roaming=True) / "env"))
    )
    settings |= {name: value for name, value in os.environ.items() if value}
    home = Path(settings.get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go")
    cache = Path(settings.get("GOMODCACHE") or home / "pkg/mod")
    texts = {root / it: library_text(root / it) for it in manifests}
    found = [it for file, text in texts.items() for it in _required_by(text, file.parent, cache)]
    found.sort(key=lambda it: (len(it.path), _numbers_in(it.release.version)), reverse=True)
    needed = max((_numbers_in(it) for text in texts.values() for it in re.findall(r"(?m)^go (\S+)", text)), default=[])
    standard = (it for it in _standard_libraries(settings, cache) if _numbers_in(it.release.version) >= needed[:2])
    # What lies in the workspace is read only through the index, which knows what the user excludes.
    outside = [it for it in found if "@" in it.folder or not Path(it.folder).is_relative_to(root)]
    return [*outside, *[*standard][:1]]


def files_of(folder: str) -> tuple[tuple[str, tuple[int, ...]], ...]:
    """The path and the version of each, those for this platform first."""
    names = [it for it in next(os.walk(folder), ("", [], []))[2] if it.endswith(".go") and not it.endswith("_test.go")]
    names.sort(key=lambda name: (not _ELSEWHERE.isdisjoint(name[:-3].split("_")[1:]), name))
    return tuple((path, version_of(path) or (0,)) for path in (posixpath.join(folder, it) for it in names))


def read_package(files: tuple[tuple[str, tuple[int, ...]], ...]) -> tuple[Package, int]:
    """With its weight in bytes. The trees are not kept, since lookups need few of them."""
    symbols = []
    room = _MAX_PACKAGE_BYTES
    is_whole = True
    for path, (size, *_) in files:
        text = library_text(path) if size <= room else ""
        room -= len(text)
        if not _NOT_IMPORTABLE.search(text):
            file = parsed_now(path, _declarations_in(text))
            is_whole &= bool(text) and not file.tree.root_node.has_error
            symbols += [(path, it) for it in outline(file.tree, file.text, file.language).symbols if not it.is_local]
    return Package(grouped((it[1].qualified, it) for it in symbols), is_whole), _BYTES_PER_SYMBOL * (1 + len(symbols))


def load(path: str, text: str) -> ParsedFile:
    """With its secrets masked. Every name keeps its line and its column."""
    return parsed_now(path, mask_secrets(_declarations_in(text), path))


def _declarations_in(text: str) -> str:
    return _BODY.sub(lambda it: it[1] + "\n" * it[2].count("\n"), _COMMENT.sub("", text))


def _required_by(manifest: str, beside: Path, cache: Path) -> Iterator[InstalledModule]:
    manifest = re.sub(r"(?ms)//[^\n]*|^(?:exclude|retract) \(.*?\)", "", manifest)
    replaced = {old: (new, version) for old, new, version in _REPLACED.findall(manifest)}
    for path, required in _REQUIRED.findall(manifest):
        source, version = replaced.get(path, (path, required))
        spelled = re.sub("[A-Z]", lambda it: f"!{it[0].lower()}", f"{source}@{version}")  # for disks that ignore case
        folder = cache / spelled if version else Path(os.path.realpath(beside / source))
        yield InstalledModule(path, folder.as_posix(), Release(path, version))


def _standard_libraries(settings: dict[str, str], cache: Path) -> Iterator[InstalledModule]:
    """That of the `go` in use, and then those that it has downloaded for modules that need a newer one."""
    program = shutil.which("go")
    homes = [settings.get("GOROOT"), program and Path(os.path.realpath(program)).parent.parent, "/usr/local/go"]
    for home in (*map(Path, filter(None, homes)), *sorted(cache.glob("golang.org/toolchain@*"))):
        if version := re.match(r"go(\S+)", library_text(home / "VERSION")):
            yield InstalledModule("", (home / "src").as_posix(), Release("go", version[1], is_standard=True))


def _numbers_in(version: str) -> list[int]:
    return [int(it) for it in re.findall(r"\d{1,14}", version)]
