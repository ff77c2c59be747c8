"""Results on standard output; progress and notices on standard error."""

import contextlib
import json
import re
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moorline_server.models.download import OnStep

# A file's text must not be able to move the cursor, or retitle the window.
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOG_SECONDS = 5.0


def show(text: str, end: str = "\n") -> None:
    sys.stdout.write(_CONTROLS.sub("\ufffd", text) + end)
    sys.stdout.flush()


def show_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, indent=2) + "\n")


def tell(text: str) -> None:
    sys.stderr.write(_CONTROLS.sub("\ufffd", text).replace("\n", " ") + "\n")


@contextlib.contextmanager
def progress() -> Iterator["OnStep"]:
    """A bar on a terminal. In a log, a line now and then, so that quick work says nothing."""
    if not sys.stderr.isatty():
        told = time.monotonic()

        def log(text: str, done: int, size: int) -> None:
            nonlocal told
            if time.monotonic() - told > _LOG_SECONDS:
                told = time.monotonic()
                tell(f"{text}: {_count(done, size)}" if size else text)

        yield log
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[count]}")
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None, count="")
        yield lambda text, done, size: bar.update(
            task, description=text, completed=done, total=size or 1, count=_count(done, size) if size else ""
        )


def _count(done: int, size: int) -> str:
    """Only bytes come in tens of millions."""
    return f"{done / 1e6:.0f} of {size / 1e6:.0f} MB" if size > 10**7 else f"{done:,} of {size:,}"
