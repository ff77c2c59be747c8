"""How often the check of members in TypeScript, JavaScript and Go refuses a real name, and catches a misspelled one.

Each sampled member of a real project is judged as if it had just been written, with the rest of its file in place.
"""

import argparse
import os
import random
import statistics
import time
from collections import Counter

from benchmarks.harness.corpus import symbols_indexed
from benchmarks.navigation.languages import PROJECTS, fetched, nodes_of, source_files
from moorline_indexer.languages.resolver import Resolver
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Verdict
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.workspace import Workspace


def measure(project: str, count: int, *, verbose: bool) -> str:
    root = fetched(project)
    os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
    nodes = (node for file in source_files(root) for node in nodes_of(file))
    names = [it.children[-1] for it in nodes if it.type in ("member_expression", "selector_expression")]
    names = sorted(random.Random(0).sample(names, min(count, len(names))), key=lambda it: (it.file.path, it.start))
    tally = Counter[str]()
    first_seconds = []
    later_seconds = []
    workspace = Workspace(Resolver(symbols_indexed(root), root))
    version: object = None
    for name in names:
        (line, column) = name.position
        word = name.text.removeprefix("#")
        context = CursorContext.at(name.file.path, name.file.text, line - 1, column + len(name.text) - len(word))
        before = context.statement
        after = context.line_suffix[len(word) :] + "\n"
        started = time.process_time()
        if version != (version := workspace.move_to(context, Snapshot())):
            semantics = workspace.semantics_at(context)
        verdicts = [semantics.verify_prefix(before, word[:3]), semantics.verify(before, word, after)]
        first_seconds.append(time.process_time() - started)
        tally["refused"] += Verdict.INVENTED in verdicts
        tally["caught"] += semantics.verify(before, word + "zq", after) is Verdict.INVENTED
        started = time.process_time()
        semantics.verify_prefix(before, word[:2])
        later_seconds.append(time.process_time() - started)
        if verbose and Verdict.INVENTED in verdicts:
            print(f"{name.file.path}:{line}", context.line_prefix.strip() + "▮" + context.line_suffix)
    waits = " | ".join(f"{1000 * statistics.median(seconds):.2f}" for seconds in (first_seconds, later_seconds))
    return f"{len(names)} | {tally['refused']} | {100 * tally['caught'] / len(names):.1f} | {waits}"


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", nargs="+", default=PROJECTS)
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args(arguments)
    print("| Project | Members | Refused | Misspellings caught, % | CPU ms on a new line | CPU ms after that |")
    for project in options.projects:
        print(f"| {project} | {measure(project, options.count, verbose=options.verbose)} |", flush=True)
