"""`moorline models`."""

import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from rich.console import Console
from rich.table import Table

from moorline_indexer import hub
from moorline_indexer.errors import MoorlineError
from moorline_server.cli import terminal
from moorline_server.cli.startup import find_root
from moorline_server.models.download import acquire
from moorline_server.models.presets import DEFAULTS, PRESETS
from moorline_server.models.stand_in import StandIn
from moorline_server.settings import Settings, read_settings

_OTHER_FOLDERS = {
    "Xenova--all-MiniLM-L6-v2": ("embedder", "Apache-2.0"),
    "sentence-transformers": ("embedders, rerankers", "see each model"),
}


@dataclass(frozen=True)
class _Row:
    """One model in the list, under the names of its JSON."""

    name: str
    role: str
    default: bool
    licence: str
    download_mb: int
    on_disk_mb: int
    in_use: bool


def run(action: str, name: str, root: str | None, *, as_json: bool) -> None:
    settings = read_settings(find_root(root)).settings
    if action == "fetch":
        with terminal.progress() as on_step:
            file = acquire(name, on_step)
        terminal.tell(f"{file.name} is in {file.path}.")
    elif action == "remove":
        folder = PRESETS[name.lower()].path.parent if name.lower() in PRESETS else hub.folder_of(name)
        if folder not in _folders():
            raise MoorlineError(f"{name} is not on this machine. `moorline models` lists what is.")
        size = _megabytes(folder)
        shutil.rmtree(folder)
        terminal.tell(f"Removed {name}, which frees {size:,} MB.")
    in_use = _in_use(settings)
    if as_json:
        terminal.show_json([asdict(row) for row in _rows(in_use)])
    elif action == "list":
        _show(list(_rows(in_use)), in_use)


def _in_use(settings: Settings) -> set[str]:
    if settings.model_url:
        return {settings.model_url}
    names = (settings.model or StandIn("completion").in_use.name, settings.ask_model or StandIn("ask").in_use.name)
    return {name.lower() if name.lower() in PRESETS else name for name in names}


def _rows(in_use: set[str]) -> Iterator[_Row]:
    """The presets, then whatever else is on disk."""
    for name, preset in PRESETS.items():
        is_default = preset == DEFAULTS[preset.role][0]
        size = _megabytes(preset.path.parent) if preset.path.is_file() else 0
        yield _Row(name, preset.role, is_default, preset.licence, preset.megabytes, size, name in in_use)
    for folder in _folders():
        if all(preset.path.parent != folder for preset in PRESETS.values()) and (size := _megabytes(folder)):
            role, licence = _OTHER_FOLDERS.get(folder.name, ("other", "see its page"))
            name = folder.name.replace("--", "/")
            yield _Row(name, role, False, licence, size, size, name in in_use)


def _show(rows: list[_Row], in_use: set[str]) -> None:
    table = Table("Model", "For", "Licence", "Download", "On disk", "", box=None, pad_edge=False)
    for row in rows:
        role = f"{row.role} (default)" if row.default else row.role
        on_disk = f"{row.on_disk_mb:,} MB" if row.on_disk_mb else "no"
        table.add_row(row.name, role, row.licence, f"{row.download_mb:,} MB", on_disk, "in use" if row.in_use else "")
    Console(markup=False, width=110).print(table)
    terminal.tell(f"Models are kept in {hub.models_home()}.")
    for other in sorted(in_use - {row.name for row in rows}):
        terminal.show(f"In use: {other}")


def _folders() -> list[Path]:
    return sorted(folder for folder in hub.models_home().glob("*") if folder.is_dir())


def _megabytes(folder: Path) -> int:
    return round(sum(file.lstat().st_size for file in folder.rglob("*")) / 1e6)
