"""One name for each file, however it was reached or spelled. The disks of Windows and macOS ignore case."""

import contextlib
import os
from pathlib import Path


def real_path(path: str | Path) -> Path:
    """With links followed, and in the disk's own spelling, which `realpath` gives on Windows alone."""
    anchor, *names = Path(os.path.realpath(path)).parts
    real = Path(anchor)
    for name in names:
        real /= stored_name(real, name)
    return real


def stored_name(folder: Path, name: str) -> str:
    """How the folder spells the entry that answers to `name`. Where case counts, the folder is seldom listed."""
    if name != name.swapcase() and os.path.lexists(folder / name.swapcase()) and os.path.lexists(folder / name):
        with contextlib.suppress(OSError):
            if name not in (names := os.listdir(folder)):
                return next((it for it in names if it.casefold() == name.casefold()), name)
    return name


def is_spelled_so(path: Path) -> bool:
    """False for `Mail.py` where only `mail.py` answers to it."""
    return stored_name(path.parent, path.name) == path.name
