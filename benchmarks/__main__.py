"""The entry point of all benchmarks. It imports only the one that is run, so that `--help` comes at once."""

import importlib
import sys
from typing import NamedTuple

PROGRAM = "python -m benchmarks"


class Benchmark(NamedTuple):
    """A module of this package that has a `main(arguments)`."""

    module: str
    summary: str


GROUPS = {
    "Completion": {
        "replay": Benchmark("completion.replay", "keys saved in typing real releases, against the clock"),
        "keystrokes": Benchmark("completion.keystrokes", "the same for a recording of real typing, with its CPU"),
        "holes": Benchmark("completion.holes", "lines finished on request"),
        "cases": Benchmark("completion.cases", "small situations that must come out right with a perfect model"),
        "parts": Benchmark("completion.parts", "what each part of completion adds"),
        "tuning": Benchmark("completion.tuning", "what `moorline tune` gains for models of other kinds"),
        "refusals": Benchmark("completion.refusals", "real and misspelled Python names that are ruled out"),
        "members": Benchmark("completion.members", "the same for members in TypeScript, JavaScript and Go"),
        "lookup": Benchmark("completion.lookup", "what the editor's own language server adds after a dot"),
        "buffers": Benchmark("completion.buffers", "the wait in long files and with many unsaved ones"),
    },
    "Next edits": {
        "edits": Benchmark("edits.next_edits", "real releases' changes that are foreseen"),
        "refactors": Benchmark("edits.refactors", "renames and new signatures that finish, or say what is left"),
        "wide-changes": Benchmark("edits.wide_changes", "the wait for the plan of a change with 500 sites"),
    },
    "Navigation": {
        "definitions": Benchmark("navigation.definitions", "Python definitions, beside Jedi"),
        "jedi-cases": Benchmark("navigation.jedi_cases", "the cases of Jedi's own tests"),
        "languages": Benchmark("navigation.languages", "other languages' definitions, beside tsserver and gopls"),
    },
    "Search": {
        "ranking": Benchmark("search.ranking", "search beside rank fusion, on real tickets or web queries"),
        "cosqa": Benchmark("search.cosqa", "the web queries, over LSP"),
        "questions": Benchmark("search.questions", "answers to questions about real packages"),
    },
    "Robustness": {
        "costs": Benchmark("robustness.costs", "the first index, the start and the idle cost"),
        "scale": Benchmark("robustness.scale", "costs in large workspaces and after many edits"),
        "long-session": Benchmark("robustness.long_session", "memory over 20,000 keys, and keys after a huge paste"),
        "libraries": Benchmark("robustness.libraries", "memory and keys with over 1,000 npm packages installed"),
        "faults": Benchmark("robustness.faults", "recovery from kills and from a damaged index"),
        "masking": Benchmark("robustness.masking", "secrets masked and code harmed, beside two scanners"),
    },
    "Other": {
        "demo": Benchmark("demo", "index this repository, and complete a line with and without retrieval"),
        "chart": Benchmark("chart", "draw the chart of docs/benchmarks.md again"),
    },
}
BENCHMARKS = {name: benchmark for group in GROUPS.values() for name, benchmark in group.items()}


def main(arguments: list[str]) -> None:
    if arguments[:1] in ([], ["-h"], ["--help"]):
        print(_help())
        return
    name, *options = arguments
    if name not in BENCHMARKS:
        raise SystemExit(f"There is no benchmark `{name}`. `{PROGRAM} --help` lists them.")
    sys.argv[0] = f"{PROGRAM} {name}"  # which argparse shows as the program's name
    importlib.import_module(f"benchmarks.{BENCHMARKS[name].module}").main(options)


def _help() -> str:
    lines = [f"usage: {PROGRAM} NAME [--help] [OPTION...]", "", "Run one with nothing else running."]
    lines.append("docs/benchmarks.md has the methods and the figures.")
    for title, group in GROUPS.items():
        lines += ["", title, *(f"  {name:<14}{benchmark.summary}" for name, benchmark in group.items())]
    return "\n".join(lines)


if __name__ == "__main__":
    main(sys.argv[1:])
