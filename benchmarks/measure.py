"""Measure Moorline from outside, on real packages. Each command prints one line of JSON.

Run it with nothing else running. docs/benchmarks.md gives the methods.
"""

import argparse
import contextlib
import json
import os
import subprocess
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import cosqa, edits, holes
from benchmarks.harness.cases import CASES, Casebook
from benchmarks.harness.client import MODEL, PROGRAM, Client
from benchmarks.harness.completer import Completer
from benchmarks.harness.corpus import extract, save
from benchmarks.harness.editor import Editor
from benchmarks.harness.oracle import SHAPES, Oracle
from benchmarks.harness.peer import running_peer
from benchmarks.harness.punching import punch
from benchmarks.harness.releases import Files, Step, read_change
from benchmarks.harness.replay import choose, replay
from benchmarks.harness.tally import Tally
from benchmarks.harness.typist import Typist

# Newer than the models, so that none has seen them.
PACKAGES = ["smolagents==1.26.0", "docling-core==2.104.0", "strands-agents==1.62.0"]
CHANGES = ["smolagents==1.21.3..1.23.0", "docling-core==2.99.0..2.104.0", "strands-agents==1.60.0..1.62.0"]

Figures = Mapping[str, object]


def measure_replay(options: argparse.Namespace, scratch: Path) -> Figures:
    """Type a real release again, key by key and against the clock."""
    oracle = Oracle(options.oracle, options.command, scratch) if options.oracle else None
    typist = Typist(oracle, is_patient=options.oracle == "instant", is_verbose=options.verbose)
    for root, files, steps in _older_releases(options.changes, scratch):
        with _completer(options, root, oracle) as completer:
            replay(completer, root, files, steps, choose(steps, options.count, options.seed), typist)
    return typist.report()


def measure_holes(options: argparse.Namespace, scratch: Path) -> Figures:
    """Ask for the rest of a line, in functions that were cut short."""
    tally = Tally()
    for package in options.packages:
        root = scratch / package.partition("==")[0]
        extract(package, root)
        words = holes.words_in(root)
        punched = punch(root, options.count, options.seed)
        with _completer(options, root) as completer:
            for hole in punched:
                holes.fill(completer, hole, words, tally, is_verbose=options.verbose)
    return holes.report(tally)


def measure_cases(options: argparse.Namespace, scratch: Path) -> Figures:
    """Check the user's line in small situations, with a perfect model."""
    book = Casebook(options.cases)
    root = scratch / "work"
    oracle = Oracle("instant", options.command, scratch)
    book.lay_out(root)
    os.environ.pop("VIRTUAL_ENV", None)  # the cases bring an environment of their own
    with _server(options, root, oracle) as client:
        return book.run(Editor(client), root, oracle)


def measure_edits(options: argparse.Namespace, scratch: Path) -> Figures:
    """Make a real release's changes, and after each ask for the next edit."""
    tally = Tally()
    for root, files, steps in _older_releases(options.changes, scratch):
        with _server(options, root) as client:
            edits.Author(Editor(client), root, files, tally, is_verbose=options.verbose).run(steps)
    return edits.report(tally)


def measure_search(options: argparse.Namespace, scratch: Path) -> Figures:
    """Ask CoSQA's 500 queries of its 6,267 functions."""
    cosqa.lay_out(options.data, scratch)
    with _server(options, scratch) as client:
        return cosqa.score(client, options.data)


def _older_releases(changes: list[str], scratch: Path) -> Iterator[tuple[Path, Files, list[Step]]]:
    """Each change's older release, as a workspace on disk and as lines, with the steps to the newer."""
    for number, change in enumerate(changes):
        root = scratch / f"project{number}"
        (files, steps) = read_change(change)
        for path, lines in files.items():
            save(root / path, "\n".join(lines))
        yield root, files, steps


@contextlib.contextmanager
def _server(options: argparse.Namespace, root: Path, oracle: Oracle | None = None) -> Iterator[Client]:
    subprocess.run([options.command, "index", root], check=True, stdout=subprocess.DEVNULL)
    model, program = (str(oracle.model), oracle.program) if oracle else (options.model, [str(options.command)])
    settings = {"model": model, "threads": options.threads, **options.settings}
    with Client(root, settings=settings, program=program) as client:
        yield client.ready()


@contextlib.contextmanager
def _completer(options: argparse.Namespace, root: Path, oracle: Oracle | None = None) -> Iterator[Completer]:
    if options.peer:
        with running_peer(options.peer, options.model, options.threads) as peer:
            yield peer
    else:
        with _server(options, root, oracle) as client:
            yield Editor(client)


def _existing(text: str) -> Path:
    if not os.path.exists(text):
        raise argparse.ArgumentTypeError(f"there is no {text}")
    return Path(text).absolute()


def _cosqa_folder(text: str) -> Path:
    _existing(os.path.join(text, cosqa.QUERIES))
    return Path(text)


def _model(text: str) -> str:
    return os.path.abspath(text) if os.path.exists(text) else text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    def add(name: str, measure: Callable[[argparse.Namespace, Path], Figures]) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=measure.__doc__, description=measure.__doc__)
        command.set_defaults(measure=measure)
        command.add_argument("--command", type=_existing, default=PROGRAM, help="another release's moorline program")
        command.add_argument("--model", type=_model, default=MODEL, help="for the peer, a GGUF file")
        command.add_argument("--threads", type=int, default=2)
        command.add_argument("--settings", type=json.loads, default={}, help='JSON, such as {"retrieval": false}')
        return command

    replaying = add("replay", measure_replay)
    filling = add("holes", measure_holes)
    editing = add("edits", measure_edits)
    for command, count in ((replaying, 20), (filling, 100)):
        command.add_argument("--count", type=int, default=count, help="places in each package")
        command.add_argument("--seed", type=int, default=1, help="another number chooses other places")
        tools = command.add_mutually_exclusive_group()
        tools.add_argument("--peer", type=_existing, metavar="LLAMA_SERVER", help="measure this program instead")
        if command is replaying:
            tools.add_argument("--oracle", choices=SHAPES, help="use a perfect model with Qwen's vocabulary")
    for command in (replaying, editing):
        command.add_argument("--changes", nargs="+", default=CHANGES, help="NAME==OLD..NEW, or npm:NAME==OLD..NEW")
    for command in (replaying, filling, editing):
        command.add_argument("--verbose", action="store_true", help="print each place to standard error")
    filling.add_argument("--packages", nargs="+", default=PACKAGES, help="NAME==VERSION, of wheels on PyPI")
    add("cases", measure_cases).add_argument("--cases", type=_existing, default=CASES, help="a TOML file of cases")
    add("search", measure_search).add_argument("data", type=_cosqa_folder, help="data/search in a clone of CoCLR")
    return parser


def main() -> None:
    options = _parser().parse_args()
    with TemporaryDirectory() as scratch, TemporaryDirectory(ignore_cleanup_errors=True) as indexes:
        os.environ["MOORLINE_INDEX_DIR"] = indexes  # nothing learned in one run helps the next
        print(json.dumps(options.measure(options, Path(scratch).resolve())))


if __name__ == "__main__":
    main()
