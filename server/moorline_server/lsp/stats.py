"""The `moorline.stats` command."""

import re

from moorline_server import stats
from moorline_server.lsp.editor import Editor, off_the_loop

# A model's name is the user's text, and must not be read as Markdown.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~!#]")


async def statistics(editor: Editor, *, reset: bool) -> dict[str, object]:
    """What `moorline stats --json` gives, with this window's latest counts, and the same as `markdown`."""

    def read() -> dict[str, object]:
        editor.window.stats.flush()
        if reset:
            stats.reset()
        report = stats.report()
        sections = [f"## {title}\n\n{_table(rows)}" for title, rows in stats.tables_of(report)] or [stats.NOTHING_YET]
        return {**report, "markdown": "\n\n".join(["# Moorline on this machine", *sections]) + "\n"}

    return await off_the_loop("stats", read)


def _table(rows: list[list[str]]) -> str:
    """Padded, for the editors that show Markdown as it is written."""
    cells = [[_MARKUP.sub(r"\\\g<0>", " ".join(cell.split())) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)
