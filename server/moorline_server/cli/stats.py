"""`moorline stats`."""

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from moorline_server import stats
from moorline_server.cli import terminal


def run(*, reset: bool, as_json: bool) -> None:
    if reset:
        stats.reset()
    report = stats.report()
    if as_json:
        terminal.show_json(report)
    elif not any(report.values()):
        terminal.show("Every count is back to zero." if reset else stats.NOTHING_YET)
    else:
        for title, (headings, *rows) in stats.tables_of(report):
            columns = (Column(it, justify="right" if place > 1 else "left") for place, it in enumerate(headings))
            table = Table(*columns, title=title, title_justify="left", title_style="bold", box=None, pad_edge=False)
            for row in rows:
                table.add_row(*map(Text, row))
            Console().print(table, "")
