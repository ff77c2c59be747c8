"""`moorline complete`."""

import contextlib
import os
import re
from pathlib import Path

import click

from moorline_indexer.errors import MoorlineError
from moorline_indexer.workspace.paths import real_path
from moorline_indexer.workspace.reading import UnreadableError, normalize, read_source
from moorline_indexer.workspace.rules import reason_not_to_index
from moorline_server.analysis.context import CursorContext
from moorline_server.cli import terminal
from moorline_server.cli.startup import find_root, indexed, loaded_model, settings_for
from moorline_server.completion.explain import details_of, markdown_of, summary_of
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from moorline_server.session.completer import new_engine, refusal_for
from moorline_server.session.project import Project

_PLACE = re.compile(r"(.+?):(-?[0-9]{1,12})(?::(-?[0-9]{1,12}))?", re.DOTALL)


def run(place: str, root: str | None, model: str | None, *, explain: bool, no_retrieval: bool, as_json: bool) -> None:
    if not (parts := _PLACE.fullmatch(place)):
        raise click.UsageError("Give the place as FILE:LINE or FILE:LINE:COLUMN, such as app.py:12.")
    file = _find(parts[1], root)
    text, row, column = _read(file, parts[1], int(parts[2]), int(parts[3]) if parts[3] else None)
    folder = find_root(root, file.parent)
    settings = settings_for(folder, model=model, retrieval=False if no_retrieval else None)
    with contextlib.ExitStack() as stack:
        loaded = stack.enter_context(loaded_model(settings))
        uses_index = settings.retrieval and not reason_not_to_index(folder)
        project = stack.enter_context(
            indexed(folder, settings, vectors=True) if uses_index else Project(folder, settings)
        )
        context = CursorContext.at(normalize(project.path_of(file)), text, row, column)
        engine = new_engine(loaded, project, retrieval=settings.retrieval)
        refusal = refusal_for(project, context.path, is_sent_away=bool(settings.model_url))
        suggestion = refusal or engine.suggest(Request(context, is_explicit=True, may_replace=False), Stop())
    if as_json:
        terminal.show_json(details_of(suggestion) if explain else summary_of(suggestion))
    elif explain:
        terminal.show(markdown_of(suggestion), end="")
    elif suggestion.text:
        terminal.show(suggestion.text)
        for statement in suggestion.choices[0].imports:
            terminal.tell(f"This needs: {statement}")
    if not suggestion.text:
        raise MoorlineError(f"No suggestion. {suggestion.reason}")


def _find(name: str, root: str | None) -> Path:
    """Relative to the root if one is given, or else to the current folder, whichever has it."""
    folders = [Path.cwd(), find_root(root)][:: -1 if root else 1]
    files = [folder / os.path.expanduser(name) for folder in folders]
    if (file := next((file for file in files if os.path.lexists(file)), None)) is None:
        raise MoorlineError(f"{name} does not exist. Give a file's path, from the root or from this folder.")
    return real_path(file)


def _read(file: Path, name: str, line: int, column: int | None) -> tuple[str, int, int]:
    try:
        text = read_source(file)
    except UnreadableError as error:
        raise MoorlineError(f"{name} {error}. Give a source file.") from error
    lines = text.split("\n")
    if not 1 <= line <= len(lines):
        raise MoorlineError(f"{name} has no line {line}. Give a line from 1 to {len(lines)}.")
    end = len(lines[line - 1]) + 1
    if column is not None and not 1 <= column <= end:
        raise MoorlineError(f"Line {line} of {name} has no column {column}. Give a column from 1 to {end}.")
    return text, line - 1, (column or end) - 1
