"""Go-to-definition against tsserver and gopls, on calls whose definition they find in another file or in a library.

TypeScript and JavaScript projects come from npm, and Go's from Debian. It needs `npm`, `go` and `gopls` on the
PATH. The servers' answers are kept in the cache.
"""

import argparse
import contextlib
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.corpus import install_dependencies, symbols_indexed
from benchmarks.navigation.language_servers import gopls, tsserver
from moorline_indexer.graph.definitions import go_to
from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.spec import cache_home
from moorline_indexer.syntax.languages import language_of

# An npm release with its folder of sources, or a Debian package.
PROJECTS = [
    "npm:@tanstack/query-core@5.108.9:src",
    "npm:rxjs@7.8.2:src",
    "npm:@trpc/server@11.0.0:src",
    "npm:@hocuspocus/server@2.15.2:src",
    "npm:@react-navigation/core@7.3.1:src",
    "npm:@apollo/server@4.11.3:src",
    "npm:@tiptap/core@2.11.5:src",
    "npm:@reduxjs/toolkit@2.5.1:src",
    "npm:eslint@9.20.0:lib",
    "npm:undici@7.3.0:lib",
    "npm:mongoose@8.9.0:lib",
    "deb:golang-github-yuin-goldmark-dev",
    "deb:golang-go.uber-zap-dev",
    "deb:golang-github-go-git-go-git-dev",
]
_TSCONFIG = {"allowJs": True, "module": "preserve", "target": "esnext", "strict": True, "jsx": "preserve"}
# Where a definition may lie. The language's are TypeScript's lib.d.ts files, and Go's standard library.
_HOMES = ("workspace", "packages", "language")
_MAX_ASKED = 2_500


class Call(NamedTuple):
    """The name of a callee, with the paths and lines at which the language's own server defines it."""

    path: str
    line: int
    column: int
    expected: list[tuple[str, int]]


def fetched(project: str) -> Path:
    """The project's sources, in the cache. One from npm has its dependencies installed."""
    root = (cache_home() / "benchmarks/projects" / re.sub(r"[^\w.]+", "-", project) / "workspace").resolve()
    if root.exists():
        return root
    registry, name, *sources = project.split(":")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        download = ["npm", "pack", "--silent"] if registry == "npm" else ["apt-get", "download", "-qq"]
        subprocess.run([*download, name], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        archive = next(folder.iterdir())
        if registry == "npm":
            with tarfile.open(archive) as package:
                package.extractall(folder, filter="data")
            shutil.copytree(folder / "package" / sources[0], root / sources[0])
            install_dependencies(json.loads((folder / "package/package.json").read_text(encoding="utf-8")), root)
            (root / "tsconfig.json").write_text(json.dumps({"compilerOptions": _TSCONFIG}), encoding="utf-8")
        else:
            subprocess.run(["dpkg-deb", "-x", archive, folder], check=True)
            shutil.copytree(min(folder.rglob("go.mod"), key=lambda it: len(it.parts)).parent, root, symlinks=True)
            # Its dependencies are not here, and gopls must not wait for them.
            manifest = (root / "go.mod").read_text(encoding="utf-8")
            (root / "go.mod").write_text("\n".join(re.findall(r"(?m)^(?:module|go) .*", manifest)), encoding="utf-8")
        (root.parent / "release").write_text(archive.name, encoding="utf-8")
    return root


def source_files(root: Path) -> Iterator[ParsedFile]:
    for path in sorted(root.rglob("*")):
        language = language_of(path.name)
        if language.family in ("js", "go", "rust") and "node_modules" not in path.parts and path.is_file():
            yield ParsedFile(path.relative_to(root).as_posix(), path.read_text(encoding="utf-8"), language)


def nodes_of(file: ParsedFile) -> Iterator[Syntax]:
    waiting = [file.root]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.children


def calls_in(root: Path, into: str, count: int) -> list[Call]:
    """A seeded sample of the calls that lead to one of `_HOMES`."""
    kept = root.parent / "calls.json"
    if not kept.exists():
        kept.write_text(json.dumps(list(_ask_the_server(root))), encoding="utf-8")
    rows = json.loads(kept.read_text(encoding="utf-8"))
    calls = (Call(path, line, column, list(map(tuple, expected))) for path, line, column, expected in rows)
    return [call for call in calls if all(_home_of(path) == into for path, _ in call.expected)][:count]


def _ask_the_server(root: Path) -> Iterator[Call]:
    nodes = (node for file in source_files(root) for node in nodes_of(file))
    callees = (it.field("function", "constructor") for it in nodes if it.type in ("call_expression", "new_expression"))
    names = [it.field("property", "field") or it for it in callees if it]
    names = [it for it in names if "identifier" in it.type and it.text != "require"]
    random.Random(0).shuffle(names)
    with contextlib.ExitStack() as running:
        is_go = (root / "go.mod").exists()
        definitions = running.enter_context(gopls(root)).definitions if is_go else running.enter_context(tsserver(root))
        for name in names[:_MAX_ASKED]:
            found = definitions(here := root / name.file.path, *name.position)
            if found and all(file != here and file.name != "builtin.go" for file, _ in found):
                yield Call(name.file.path, *name.position, [(_spelled(file, root), line) for file, line in found])


def _spelled(file: Path, root: Path) -> str:
    """As the resolver does: relative only if it is indexed."""
    is_ours = file.is_relative_to(root) and "node_modules" not in file.parts
    return (file.relative_to(root) if is_ours else file.resolve()).as_posix()


def _home_of(path: str) -> str:
    if not os.path.isabs(path):
        return "workspace"
    return "language" if "/typescript/lib/" in path or path.endswith(".go") else "packages"


def compare(root: Path, calls: list[Call], *, verbose: bool) -> str:
    """It agrees if its first place is the server's. If only a later one is, it has listed it among candidates."""
    os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
    resolver = Resolver(symbols_indexed(root), root)
    resolver.refresh({})
    tally = Counter[str]()
    seconds = []
    for call in calls:
        started = time.process_time()
        found = [(it.path, it.line) for it in go_to(resolver, call.path, call.line, call.column)]
        seconds.append(time.process_time() - started)
        are_right = [place in call.expected for place in found]
        verdict = "none" if not found else "agree" if are_right[0] else "listed" if any(are_right) else "differ"
        tally[verdict] += 1
        if verbose and verdict != "agree":
            print(verdict, call, found)
    shares = (f"{100 * tally[verdict] / len(calls):.1f}" for verdict in ("agree", "listed", "differ", "none"))
    return " | ".join([str(len(calls)), *shares, f"{1000 * statistics.median(seconds):.1f}"])


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", nargs="+", default=PROJECTS)
    parser.add_argument("--into", nargs="+", choices=_HOMES, default=_HOMES)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args(arguments)
    print("| Project | Into | Calls | Agree, % | Listed, % | Differ, % | No answer, % | Median CPU ms |")
    for project in options.projects:
        root = fetched(project)
        name = (root.parent / "release").read_text(encoding="utf-8")
        for into in options.into:
            if calls := calls_in(root, into, options.count):
                print(f"| {name} | {into} | {compare(root, calls, verbose=options.verbose)} |", flush=True)
