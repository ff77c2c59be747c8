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
from moorline_indexer.spec import IndexSpec, cache_home
from moorline_indexer.store.catalog import Catalog


@contextlib.contextmanager
def unpacked(requirement: str) -> Iterator[Path]:
    """The Python files of a pinned wheel, in a temporary folder that also holds any index made meanwhile."""
    wheels = cache_home() / "benchmarks" / requirement
    if not any(wheels.glob("*.whl")):
        download = ["download", "-q", "--no-deps", "--only-binary=:all:", "-d", str(wheels), requirement]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(next(wheels.glob("*.whl"))) as wheel:
        root = Path(folder).resolve() / "workspace"
        wheel.extractall(root, [name for name in wheel.namelist() if name.endswith(".py")])
        os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
        yield root


@contextlib.contextmanager
def indexed(root: Path, *, vectors: bool = True) -> Iterator[tuple[Catalog, KeeperClient]]:
    spec = IndexSpec(root)
    with KeeperClient(spec, vectors=vectors) as keeper:
        keeper.wait(lambda progress: progress.has_vectors if vectors else progress.has_symbols, lambda _: None)
        yield Catalog(spec.catalog_path), keeper
