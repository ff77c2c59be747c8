"""Real packages as workspaces, and their indexes."""

import contextlib
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from moorline_indexer.keeper.client import KeeperClient
from moorline_indexer.spec import cache_home
from moorline_indexer.store.catalog import Catalog
from moorline_server.settings import read_settings

DJANGO = "django==5.2"


@contextlib.contextmanager
def unpacked(*requirements: str) -> Iterator[Path]:
    """The Python files of pinned wheels, in a temporary folder that also holds any index made meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "workspace"
        for requirement in requirements:
            _extract(requirement, root)
        os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
        yield root


def kept(requirement: str) -> Path:
    """The same, for a benchmark that changes nothing. Folder and index stay in the cache, to be used again."""
    root = (cache_home() / "benchmarks" / requirement / "workspace").resolve()
    if not root.exists():
        _extract(requirement, root)
    os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
    return root


@contextlib.contextmanager
def indexed(root: Path, *, vectors: bool = True) -> Iterator[tuple[Catalog, KeeperClient]]:
    spec = read_settings(root).settings.index_spec(root)
    with KeeperClient(spec, vectors=vectors) as keeper:
        keeper.wait(lambda progress: progress.has_vectors if vectors else progress.has_symbols, lambda _: None)
        yield Catalog(spec.catalog_path), keeper


def _extract(requirement: str, root: Path) -> None:
    wheels = cache_home() / "benchmarks" / requirement
    if not any(wheels.glob("*.whl")):
        download = ["download", "-q", "--no-deps", "--only-binary=:all:", "-d", str(wheels), requirement]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with zipfile.ZipFile(next(wheels.glob("*.whl"))) as wheel:
        wheel.extractall(root, [name for name in wheel.namelist() if name.endswith(".py")])
