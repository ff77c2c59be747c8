"""Fit the weights that ship with Moorline, and write their files.

  lines       the network that ranks retrieved lines
  tokens      the network that rescores the model's next tokens
  gate        the network that decides how much of a draft is shown
  next-edits  where a change that the user has made belongs again
  answers     how `ask` ranks facts and places, and whether the workspace holds an answer

Packages to fit on are fetched from PyPI and npm once. A set's examples are gathered by the product with the weights
that it has now, so `tokens` should follow `lines`, and `gate` both.
"""

import argparse
import multiprocessing
from pathlib import Path

from training.job import PACKAGE, Job

# The module of each set, whose `run` takes a `Job`. They are imported late, since some load torch.
MODULES = {
    "lines": "line_ranker",
    "tokens": "rescorer",
    "gate": "gate",
    "next-edits": "next_edits",
    "answers": "answers",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m training", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", action="append", choices=MODULES, help="fit this set alone; may be repeated")
    parser.add_argument("--output", type=Path, metavar="DIR", help="write here, laid out as the package is")
    parser.add_argument("--sample", action="store_true", help="use very few examples, to see that the fit runs")
    parser.add_argument("--recording", type=Path, metavar="FILE", help="of real typing, for `tokens` and `gate`")
    options = parser.parse_args()
    if options.sample and not options.output:
        parser.error("weights from --sample are not fit to ship: name a scratch folder with --output")
    job = Job(options.output or PACKAGE, options.sample, options.recording)
    for name, module in MODULES.items():
        if name in (options.only or MODULES):
            print(f"Fitting {name}", flush=True)
            # The product reads its weights once, so only a new process sees those that were just written.
            process = multiprocessing.get_context("spawn").Process(target=job.run, args=[module])
            process.start()
            process.join()
            if process.exitcode:
                parser.exit(1, f"Fitting {name} failed.\n")


if __name__ == "__main__":
    main()
