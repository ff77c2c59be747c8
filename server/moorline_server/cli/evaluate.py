"""`moorline eval`."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.table import Table

from moorline_indexer.errors import MoorlineError
from moorline_indexer.languages.resolver import environments_of
from moorline_indexer.spec import cache_home
from moorline_indexer.store.writer import adopt_vectors, prepare_catalog
from moorline_indexer.workspace.rules import reason_not_to_index
from moorline_server.cli import terminal
from moorline_server.cli.startup import find_root, indexed, loaded_model, settings_for
from moorline_server.evaluation.hiding import Copy, hide_lines
from moorline_server.evaluation.page import MEASURES, SIDES, page_of, with_interval
from moorline_server.evaluation.trial import Trial, recommend, run_trial
from moorline_server.session.completer import new_engine
from moorline_server.session.project import Project
from moorline_server.settings import Settings


def run(
    folder: str | None, models: tuple[str, ...], count: int, seed: int, output: str | None, *, as_json: bool
) -> None:
    root = find_root(folder)
    if refusal := reason_not_to_index(root):
        raise MoorlineError(refusal)
    choices = [settings_for(root, model=model) for model in dict.fromkeys(models) or [None]]
    page = Path(output).absolute() if output else cache_home() / "reports" / f"{root.name}.html"
    if output and (page.is_dir() or not page.parent.is_dir()):
        raise MoorlineError(f"{output} cannot be written. Give a file's name in a folder that exists.")
    with _with_hidden_lines(root, choices[0], count, seed) as (project, copy):
        trials = [_trial(settings, project, copy) for settings in choices]
    chosen, advice = recommend(trials)
    page.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    page.write_text(page_of(root.name, trials, advice), encoding="utf-8", errors="replace")
    if as_json:
        others = {"models": [trial.figures for trial in trials], "recommended": chosen.model, "report": str(page)}
        terminal.show_json(chosen.figures | others)
        return
    for trial in trials:
        table = Table(f"{trial.model}, {len(trial.pairs)} lines", *SIDES.values(), box=None, pad_edge=False)
        for name, title in MEASURES.items():
            table.add_row(title, *(with_interval(trial.figures[side], name) for side in SIDES))
        Console(markup=False, highlight=False).print(table)
        terminal.show(f"Retrieval helped on {trial.figures['helped']} lines and hurt on {trial.figures['hurt']}.\n")
    terminal.show(f"Brackets are 95% intervals. {advice}\nThe chart and the cases are in {page}")


@contextlib.contextmanager
def _with_hidden_lines(root: Path, settings: Settings, count: int, seed: int) -> Iterator[tuple[Project, Copy]]:
    """The copy has an index of its own. It borrows vectors by the hash of their text, so none holds a hidden line."""
    with tempfile.TemporaryDirectory(prefix="moorline-eval-") as scratch:
        folder = Path(scratch).resolve() / "copy" / root.name
        copy = hide_lines(root, settings.exclude, folder, count, seed)
        if not copy.cases:
            raise MoorlineError(f"{root} has no function with a line worth hiding. Give a folder with source code.")
        found = environments_of(root, Path(settings.environment) if settings.environment else None)
        environment = next((str(it.path) for it in found if it.path), "")
        private = replace(settings, sources=(), chroma_url="", environment=environment)
        real_catalog = settings.index_spec(root).catalog_path
        os.environ["MOORLINE_INDEX_DIR"] = str(Path(scratch) / "index")
        (spec := private.index_spec(folder)).make_folder()
        prepare_catalog(spec)
        adopt_vectors(spec.catalog_path, real_catalog)
        with indexed(folder, private, vectors=True) as project:
            yield project, copy


def _trial(settings: Settings, project: Project, copy: Copy) -> Trial:
    with loaded_model(settings) as loaded, terminal.progress() as on_step:
        engine = partial(new_engine, loaded, project)
        return run_trial(
            Path(loaded.name).name if os.path.isabs(loaded.name) else loaded.name,
            copy,
            lambda retrieval: engine(retrieval=retrieval),
            lambda done: on_step(f"Completing with {loaded.name}", done, 2 * len(copy.cases)),
        )
