"""Draw docs/benchmarks.svg from the first table of docs/benchmarks.md: python benchmarks/chart.py"""

import re
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parent.parent / "docs"
CHARTED = ("Keys saved, %", "Net, %", "In changed lines, %", "Shown and right, %")
COLOURS = ("#1a7f5a", "#8a93a0", "#c9a15a")


def main() -> None:
    table = re.findall(r"(?:^\|.*\n)+", (DOCS / "benchmarks.md").read_text(encoding="utf-8"), re.MULTILINE)[0]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    for axes, title in zip(figure.subplots(2, 2).flat, CHARTED, strict=True):
        cells = next(row[1:4] for row in rows if row[0] == title)
        bars = [
            (name, float(it.replace(",", "")), colour)
            for name, it, colour in zip(header[1:], cells, COLOURS, strict=False)
            if it
        ]
        names, values, colours = zip(*bars, strict=True)
        axes.bar_label(axes.barh(names, values, color=colours), padding=3)
        axes.set_title(title, loc="left", fontsize=11)
        axes.set(xticks=[], xlim=(0, 1.15 * max(values)))
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "moorline"}):
        figure.savefig(DOCS / "benchmarks.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
