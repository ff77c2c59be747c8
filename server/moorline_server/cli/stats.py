"""`moorline stats`."""

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from moorline_server import stats
from moorline_server.cli import terminal
from moorline_server.learning import store
from moorline_server.learning.report import TITLE, learned


def run(*, reset: bool, as_json: bool) -> None:
    if reset:
        stats.reset()
        store.forget()
    report = stats.report()
    models = learned()
    if as_json:
        terminal.show_json(report | {"learning": models})
    elif not any(report.values()) and not models:
        terminal.show("Every count is back to zero, and what was learned is forgotten." if reset else stats.NOTHING_YET)
    else:
        for title, (headings, *rows) in stats.tables_of(report):
            columns = (Column(it, justify="right" if place > 1 else "left") for place, it in enumerate(headings))
            table = Table(*columns, title=title, title_justify="left", title_style="bold", box=None, pad_edge=False)
            for row in rows:
                table.add_row(*map(Text, row))
            Console().print(table, "")
        if models:
            Console().print(Text(TITLE, "bold"), *(Text(f"{it['model']}: {it['summary']}") for it in models), sep="\n")
