"""Make real releases' changes one after another, and after each ask for the next edit."""

import json

from benchmarks.harness import running
from benchmarks.harness.author import Author
from benchmarks.harness.editor import Editor
from benchmarks.harness.releases import CHANGES, laid_out
from benchmarks.harness.tally import Tally


def main(arguments: list[str]) -> None:
    parser = running.server_parser(__doc__)
    parser.add_argument("--changes", nargs="+", default=CHANGES, help="NAME==OLD..NEW, or npm:NAME==OLD..NEW")
    parser.add_argument("--verbose", action="store_true", help="print each offer to standard error")
    options = parser.parse_args(arguments)
    tally = Tally()
    with running.scratch_folder() as scratch:
        for root, files, steps in laid_out(options.changes, scratch):
            with running.server(options, root) as client:
                Author(Editor(client), root, files, tally, is_verbose=options.verbose).run(steps)
    print(json.dumps(report(tally)))


def report(tally: Tally) -> dict[str, float]:
    return {
        "changed_lines": tally.counts["changed"],
        "foreseen_pct": tally.percent("exact", "changed"),
        "offers": tally.counts["offers"],
        "offers_right_pct": tally.percent("right", "offers"),
        "unjudged": tally.counts["unjudged"],
        "ask_p50_ms": tally.milliseconds("ask", 50),
        "ask_p95_ms": tally.milliseconds("ask", 95),
    }
