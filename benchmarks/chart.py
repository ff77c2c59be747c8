"""Draw docs/benchmarks.svg from the first table of docs/benchmarks.md."""

import argparse
import re
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parent.parent / "docs"
CHARTED = ("Keys saved, %", "Net, %", "In changed lines, %", "Shown and right, %")
COLOURS = ("#1a7f5a", "#c9a15a", "#8fc2ae")


def main(arguments: list[str]) -> None:
    argparse.ArgumentParser(description=__doc__).parse_args(arguments)
    table = re.findall(r"(?:^\|.*\n)+", (DOCS / "benchmarks.md").read_text(encoding="utf-8"), re.MULTILINE)[0]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    for axes, title in zip(figure.subplots(2, 2).flat, CHARTED, strict=True):
        values = next([float(cell) for cell in row[1:]] for row in rows if row[0] == title)
        axes.bar_label(axes.barh(header[1:], values, color=COLOURS), padding=3)
        axes.set_title(title, loc="left", fontsize=11)
        axes.set(xticks=[], xlim=(0, 1.15 * max(values)))
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "moorline"}):
        figure.savefig(DOCS / "benchmarks.svg", metadata={"Date": None})
