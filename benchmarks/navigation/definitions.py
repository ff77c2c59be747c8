"""Go-to-definition against Jedi, on calls whose definition Jedi finds in another file of a real package."""

import argparse
import ast
import random
import statistics
import sysconfig
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import jedi

from benchmarks.harness.corpus import indexed, unpacked
from moorline_indexer.graph.links import Graph
from moorline_indexer.languages.resolver import Resolver

PACKAGES = ["litestar==2.18.0", "haystack-ai==3.4.1", "rich==15.0.0", "django==5.2"]


def calls(root: Path) -> Iterator[tuple[Path, int, int]]:
    for path in sorted(root.rglob("*.py")):
        text = path.read_text(encoding="utf-8")
        lines = text.split("\n")
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
                line = node.func.end_lineno or 0
                yield path, line, len(lines[line - 1].encode()[: node.func.end_col_offset].decode()) - 1


def compare(root: Path, count: int, *, verbose: bool) -> str:
    places = list(calls(root))
    random.Random(0).shuffle(places)
    project = jedi.Project(root, sys_path=[str(root), sysconfig.get_path("stdlib")])
    tally: Counter[str] = Counter()
    ours_seconds = []
    jedi_seconds = []
    with indexed(root, vectors=False) as (catalog, _):
        resolver = Resolver(catalog, root)
        for path, line, column in places:
            started = time.perf_counter()
            try:
                names = jedi.Script(path=path, project=project).goto(line, column, follow_imports=True)
            except (KeyError, AttributeError, RecursionError):
                continue  # Jedi itself failed, so there is nothing to compare with
            seconds = time.perf_counter() - started
            files = {name.module_path for name in names}
            if not names or path in files or not all(file and file.is_relative_to(root) for file in files):
                continue
            jedi_seconds.append(seconds)
            expected = {(name.module_path.relative_to(root).as_posix(), name.line) for name in names}
            started = time.perf_counter()
            resolver.refresh({})
            found = Graph(resolver).definitions(path.relative_to(root).as_posix(), line, column)
            ours_seconds.append(time.perf_counter() - started)
            verdict = "none" if not found else "agree" if (found[0].path, found[0].line) in expected else "differ"
            tally[verdict] += 1
            if verbose and verdict != "agree":
                print(verdict, f"{path}:{line}", path.read_text().split("\n")[line - 1].strip(), expected, found)
            if tally.total() == count:
                break
    shares = " | ".join(f"{100 * tally[verdict] / tally.total():.1f}" for verdict in ("agree", "differ", "none"))
    waits = " | ".join(f"{1000 * statistics.median(seconds):.1f}" for seconds in (ours_seconds, jedi_seconds))
    return f"{tally.total()} | {shares} | {waits}"


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", nargs="+", default=PACKAGES)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args(arguments)
    print("| Package | Calls | Agree, % | Differ, % | No answer, % | Median ms | Jedi's median ms |")
    for package in options.packages:
        with unpacked(package) as root:
            print(f"| {package} | {compare(root, options.count, verbose=options.verbose)} |", flush=True)
