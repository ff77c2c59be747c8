"""Where a project's installed packages and standard library lie. They are read as text, never run."""

import os
import re
import sysconfig
from pathlib import Path


def environment_of(root: Path, environment: Path | None) -> Path | None:
    """The default is `VIRTUAL_ENV`, else `.venv` or `venv`."""
    active = os.environ.get("VIRTUAL_ENV")
    choices = [environment] if environment else [Path(active) if active else None, root / ".venv", root / "venv"]
    return next((folder for folder in choices if folder and os.path.isdir(folder)), None)


def library_folders(root: Path, environment: Path | None) -> tuple[str, ...]:
    """In the order Python searches them."""
    chosen = environment_of(root, environment)
    packages = [*chosen.glob("lib/python*/site-packages"), *chosen.glob("Lib/site-packages")] if chosen else []
    standard = _standard_library(chosen, packages[0]) if chosen and packages else None
    folders = [standard or Path(sysconfig.get_path("stdlib")), *packages]
    return tuple(folder.absolute().as_posix() for folder in folders)


def _standard_library(environment: Path, packages: Path) -> Path | None:
    candidates = [packages.parent]  # a conda environment holds its own
    configuration = environment / "pyvenv.cfg"
    if os.path.isfile(configuration) and os.access(configuration, os.R_OK):
        text = configuration.read_text(encoding="utf-8", errors="replace")
        if home := re.search(r"^home *= *(.+)$", text, re.MULTILINE):
            programs = Path(home[1].strip())
            candidates += [programs.parent / "lib" / packages.parent.name, programs / "Lib"]
    return next((folder for folder in candidates if os.path.isfile(folder / "os.py")), None)
