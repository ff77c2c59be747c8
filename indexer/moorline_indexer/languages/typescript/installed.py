"""Which declaration file an import names in `node_modules`, by the compiler's rules. Safe on any thread."""

import json
import os
import posixpath
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cachetools import TTLCache, cached

from moorline_indexer.languages.interface import Release
from moorline_indexer.languages.libraries import library_text, version_of
from moorline_indexer.languages.sources import joined
from moorline_indexer.languages.typescript.manifests import (
    EXTENSION,
    PACKAGE,
    exports_in,
    mapped,
    mapping_in,
    strings_in,
)
from moorline_indexer.memo import memoised

# An install that is made while the editor is open is noticed this many seconds later.
_TRUSTED_SECONDS = 5
# The folder itself, and what npm, pnpm and Yarn write there at each install.
_STAMPED = ("", "@types", ".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
_EXTENSIONS = (".d.ts", ".ts", ".tsx", ".d.mts", ".mts", ".d.cts", ".cts")
# The conditions in `exports` that are tried: a bundler's, and then Node's.
_CONDITIONS = (("types", "import", "default"), ("types", "node", "require", "default"))


@dataclass(frozen=True)
class Installation:
    """The `node_modules` folders in and above a workspace, in one state."""

    root: Path
    folders: tuple[Path, ...]
    stamp: int

    def find(self, specifier: str, folder: str) -> str | None:
        """For an import in a folder. The path is absolute, unless a link has led back into the workspace."""
        return _find(self, specifier, folder) if self.folders else None


@cached(TTLCache(maxsize=16, ttl=_TRUSTED_SECONDS), lock=threading.Lock())
def installation_of(root: Path, packages: tuple[str, ...]) -> Installation:
    """`packages` are the workspace's folders that have a package.json."""
    holders = dict.fromkeys([root, *(root / it for it in packages), *root.parents])
    folders = tuple(it / "node_modules" for it in holders if os.path.isdir(it / "node_modules"))
    return Installation(root, folders, hash(tuple(version_of(it / name) for it in folders for name in _STAMPED)))


def release_of(path: str) -> Release | None:
    """Of the package that holds a file."""
    manifests = (_manifest(folder) for folder in Path(path).parents)
    fields = next((it for it in manifests if "name" in it and "version" in it), None)
    return Release(str(fields["name"]), str(fields["version"])) if fields else None


@memoised(6_000_000)  # a large program has some ten thousand imports between its libraries' files
def _find(installation: Installation, specifier: str, folder: str) -> str | None:
    root = installation.root
    try:
        targets = _targets(specifier, root / folder)
        found = next((file for target in targets for file in _files_for(target) if os.path.isfile(file)), None)
    except RecursionError:  # a manifest that is nested without end
        return None
    if found is None:
        return None
    real = Path(os.path.realpath(found))  # pnpm links each package from the folder that holds its dependencies
    is_ours = str(Path(*real.parts[: len(root.parts)])).casefold() == str(root).casefold()
    inner = real.parts[len(root.parts) :]
    return "/".join(inner) if is_ours and "node_modules" not in inner else real.as_posix()


def _targets(specifier: str, folder: Path) -> Iterator[str]:
    """Paths that may lack an extension or an `index`, likeliest first."""
    if specifier.startswith("."):
        yield (target := joined(folder.as_posix(), specifier))
        yield from _in_package(Path(target), ".")
    elif (parts := PACKAGE.match(specifier)) and parts[1]:
        typings = "@types/" + parts[1].removeprefix("@").replace("/", "__")
        for package in (it / "node_modules" / name for it in (folder, *folder.parents) for name in (parts[1], typings)):
            if os.path.isdir(package):
                yield from _in_package(package, "." + parts[2])


def _in_package(package: Path, subpath: str) -> Iterator[str]:
    fields = _manifest(package)
    exports = exports_in(fields)
    for conditions in _CONDITIONS:
        usable = {key: _under_conditions(value, conditions) for key, value in exports.items()}
        yield from (joined(package.as_posix(), it) for it in mapped(usable, subpath))
    # The first range that has no upper end holds for a recent compiler.
    ranges = mapping_in(fields.get("typesVersions"))
    moved = next((mapping_in(paths) for versions, paths in ranges.items() if "<" not in versions), {})
    entries = strings_in([fields.get(it) for it in ("types", "typings", "main")]) if subpath == "." else [subpath]
    for entry in map(posixpath.normpath, [*entries, "index"] if subpath == "." else entries):
        yield from (joined(package.as_posix(), it) for it in (*mapped(moved, entry), entry))
    if subpath != ".":  # a folder with a manifest of its own
        yield from _in_package(package / subpath, ".")


def _under_conditions(target: object, conditions: tuple[str, ...]) -> object:
    if isinstance(target, dict):
        return [_under_conditions(it, conditions) for key, it in target.items() if key in conditions]
    return [_under_conditions(it, conditions) for it in target] if isinstance(target, list) else target


def _files_for(target: str) -> list[str]:
    """A script stands for the declarations beside it, as `a.mjs` does for `a.d.mts`."""
    stem = EXTENSION.sub("", target)
    twin = [f"{stem}.d.{target[-3]}ts"] if target.endswith((".mjs", ".cjs", ".mts", ".cts")) else []
    return [*twin, *(stem + it for it in _EXTENSIONS), f"{target}/index.d.ts", f"{target}/index.ts"]


def _manifest(package: Path) -> dict[str, Any]:
    """A missing or broken one reads as empty."""
    try:
        return mapping_in(json.loads(library_text(package / "package.json")))
    except (ValueError, RecursionError):
        return {}
