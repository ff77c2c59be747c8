"""Type real releases again, key by key and against the clock, and count the keys that suggestions save."""

import json
import time
from pathlib import Path

from benchmarks.harness import running
from benchmarks.harness.completer import Completer
from benchmarks.harness.oracle import SHAPES, Oracle
from benchmarks.harness.places import choose, paste, place_of
from benchmarks.harness.releases import CHANGES, Files, Step, laid_out
from benchmarks.harness.typist import NEW_PLACE, Typist

_LONG_PASTE = 30  # steps; after more than this, the typist takes a breath


def main(arguments: list[str]) -> None:
    parser = running.completer_parser(__doc__, count=20)
    parser.add_argument("--oracle", choices=SHAPES, help="use a perfect model with Qwen's vocabulary")
    parser.add_argument("--changes", nargs="+", default=CHANGES, help="NAME==OLD..NEW, or npm:NAME==OLD..NEW")
    options = parser.parse_args(arguments)
    if options.oracle and options.peer:
        parser.error("the peer cannot use the oracle")
    with running.scratch_folder() as scratch:
        oracle = Oracle(options.oracle, options.command, scratch) if options.oracle else None
        typist = Typist(oracle, is_patient=options.oracle == "instant", is_verbose=options.verbose)
        for root, files, steps in laid_out(options.changes, scratch):
            with running.completer(options, root, oracle) as completer:
                replay(completer, root, files, steps, choose(steps, options.count, options.seed), typist)
    print(json.dumps(typist.report()))


def replay(completer: Completer, root: Path, files: Files, steps: list[Step], chosen: set[int], typist: Typist) -> None:
    """Make every step in order. The chosen ones are typed; the rest are pasted."""
    last = 0
    for index in paste(completer, root, files, steps, chosen):
        time.sleep(NEW_PLACE if index - last > _LONG_PASTE else 0)
        completer.settle()
        typist.type(completer, root, place_of(files, steps, index))
        last = index
