"""Source distributions as workspaces, tests included, and an environment with what they need. Both stay cached."""

import os
import re
import subprocess
import sys
import tarfile
import venv
from collections.abc import Sequence
from pathlib import Path

from moorline_indexer.spec import cache_home

CACHE = cache_home() / "benchmarks"
_KEPT = re.compile(r"\.pyi?$|/pyproject\.toml$|requirements.*\.txt$")


def source_of(requirement: str) -> Path:
    """The Python files and the requirements of a pinned release. Indexes made from now on lie beside them."""
    folder = archive_of(requirement).parent
    if not (folder / "unpacked").exists():
        with tarfile.open(archive_of(requirement)) as archive:
            members = [member for member in archive if _KEPT.search(member.name)]
            archive.extractall(folder / "unpacked", members, filter="data")
    os.environ["MOORLINE_INDEX_DIR"] = str(folder / "index")
    return next((folder / "unpacked").iterdir()).resolve()


def archive_of(requirement: str) -> Path:
    folder = CACHE / f"{requirement}-source"
    if not any(folder.glob("*.tar.gz")):
        pip("download", "--no-deps", "--no-binary", requirement.partition("==")[0], "-d", str(folder), requirement)
    return next(folder.glob("*.tar.gz"))


def environment_with(requirements: Sequence[str]) -> Path:
    folder = CACHE / "environment"
    listing = folder / "requirements.txt"
    if not listing.exists() or not set(requirements) <= set(listing.read_text().split()):
        venv.create(folder)
        pip("--python", str(folder), "install", "--no-compile", *requirements)
        listing.write_text("\n".join(requirements))
    return folder


def pip(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "pip", "-q", *arguments], check=True)
