"""Go-to-definition on the cases of Jedi's own tests (MIT licence): corners of the language, not everyday code.

A `#!` comment in test/completion lists the definitions for a place on the next line, each as `def name`, `module name`
or a statement. We agree if our first answer is one of them. Cases that expect no definition are left out.
"""

import argparse
import ast
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness.corpus import indexed
from benchmarks.harness.source_releases import environment_with, source_of
from moorline_indexer.graph.definitions import go_to
from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.resolver import Resolver

JEDI = "jedi==0.20.2"
PLUGINS = ["pytest", "pytest-django"]  # whose fixtures some cases expect


def cases(root: Path, folder: Path) -> Iterator[tuple[str, int, int, list[str]]]:
    for path in sorted(folder.glob("*.py")):
        lines = path.read_text(encoding="utf-8").split("\n")
        for row, line in enumerate(lines):
            if mark := re.search(r"(?<!\S)#! +(\d*) *(\[.+\])", line):
                yield (
                    path.relative_to(root).as_posix(),
                    row + 2,
                    int(mark[1] or len(lines[row + 1])),
                    ast.literal_eval(mark[2]),
                )


def is_described(resolver: Resolver, found: Location, description: str) -> bool:
    kind, _, name = description.partition(" ")
    if kind == "module":
        return not found.name and name in (Path(found.path).stem, Path(found.path).parent.name)
    line = " ".join(resolver.sources.text_of(found.path).split("\n")[found.line - 1].partition("#")[0].split())
    if kind in ("def", "class", "instance"):
        return re.search(rf"\b{'def' if kind == 'def' else 'class'} {name}\b", line) is not None
    if kind == "param" and name[0] != "=":
        return name.lstrip("*").startswith(found.name) and re.search(r"\b(?:def|lambda)\b", line) is not None
    return bool(found.name) and (description.startswith(line) or description in line)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--workspace", default="test/completion", help="the folder of Jedi's source that is indexed")
    options = parser.parse_args(arguments)
    source = source_of(JEDI)
    root = source / options.workspace
    tally = Counter[str]()
    with indexed(root, vectors=False) as (catalog, _):
        resolver = Resolver(catalog, root, environment_with(PLUGINS))
        resolver.refresh({})
        for path, line, column, expected in cases(root, source / "test/completion"):
            found = go_to(resolver, path, line, column)
            agrees = found and any(is_described(resolver, found[0], description) for description in expected)
            tally[verdict := "agree" if agrees else "differ" if found else "none"] += 1
            if options.verbose and not agrees:
                print(verdict, f"{path}:{line}:{column}", expected, found)
    print("| Cases | Agree | Differ | No answer |")
    print(f"| {tally.total()} | {tally['agree']} | {tally['differ']} | {tally['none']} |")
