"""Real packages as workspaces, and their indexes."""

import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from moorline_indexer.keeper.client import KeeperClient
from moorline_indexer.keeper.files import FileSync
from moorline_indexer.spec import IndexSpec, cache_home
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.store.writer import CatalogWriter, prepare_catalog
from moorline_server.settings import read_settings

DJANGO = "django==5.2"
CACHE = cache_home() / "benchmarks"
# Every npm project gets these. A manifest's own versions are often those of its monorepo, which is not here.
_TOOLS = {"typescript": "5.9.3", "@types/node": "22.13.4"}


@contextlib.contextmanager
def unpacked(*requirements: str) -> Iterator[Path]:
    """The Python files of pinned wheels, in a temporary folder that also holds any index made meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "workspace"
        for requirement in requirements:
            extract(requirement, root)
        os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
        yield root


def kept(requirement: str) -> Path:
    """The same, for a benchmark that changes nothing. Folder and index stay in the cache, to be used again."""
    root = (CACHE / requirement / "workspace").resolve()
    if not root.exists():
        extract(requirement, root)
    os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
    return root


@contextlib.contextmanager
def indexed(root: Path, *, vectors: bool = True) -> Iterator[tuple[Catalog, KeeperClient]]:
    spec = read_settings(root).settings.index_spec(root)
    with KeeperClient(spec, vectors=vectors) as keeper:
        keeper.wait(lambda progress: progress.has_vectors if vectors else progress.has_symbols, lambda _: None)
        yield Catalog(spec.catalog_path), keeper


def symbols_indexed(root: Path) -> Catalog:
    """The catalog of an index that is made in this process, without vectors."""
    spec = IndexSpec(root)
    spec.make_folder()
    prepare_catalog(spec)
    writer = CatalogWriter(spec.catalog_path)
    list(FileSync(spec, writer, lambda *_: None).look_at({""}))
    writer.close()
    return Catalog(spec.catalog_path)


def extract(requirement: str, root: Path) -> None:
    """Put the Python files of a pinned wheel in `root`."""
    wheels = CACHE / requirement
    if not any(wheels.glob("*.whl")):
        download = ["download", "-q", "--no-deps", "--only-binary=:all:", "-d", str(wheels), requirement]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with zipfile.ZipFile(next(wheels.glob("*.whl"))) as wheel:
        wheel.extractall(root, [name for name in wheel.namelist() if name.endswith(".py")])


def release_files(name: str, version: str) -> dict[str, str]:
    """The text of each source file of a release on PyPI or, for `npm:NAME`, of one on npm that ships `src`."""
    if name.startswith("npm:"):
        return _typescript_files(name.removeprefix("npm:"), version)
    with tempfile.TemporaryDirectory() as folder:
        extract(f"{name}=={version}", Path(folder))
        return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in Path(folder).rglob("*.py")}


def install_dependencies(manifest: dict[str, Any], root: Path) -> None:
    """What an npm package needs to run, the types that its authors installed, and the compiler. No script is run."""
    if (root / "node_modules/.package-lock.json").exists():
        return
    types = {name: it for name, it in manifest.pop("devDependencies", {}).items() if name.startswith("@types/")}
    wanted = types | manifest.pop("peerDependencies", {}) | manifest.get("dependencies", {}) | _TOOLS
    save(root / "package.json", json.dumps(manifest | {"dependencies": wanted}))
    options = ["--silent", "--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-package-lock"]
    subprocess.run([shutil.which("npm") or "npm", "install", *options], cwd=root, check=True)


def dependencies_of(name: str, version: str) -> Path:
    """The `node_modules` of a release that `release_files` has fetched. It stays in the cache."""
    folder = _folder_of(name, version)
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        install_dependencies(json.load(archive.extractfile("package/package.json") or io.BytesIO()), folder)
    return folder / "node_modules"


def save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")


def _folder_of(name: str, version: str) -> Path:
    return CACHE / f"{name.replace('/', '-')}=={version}"


def _typescript_files(name: str, version: str) -> dict[str, str]:
    folder = _folder_of(name, version)
    if not any(folder.glob("*.tgz")):
        folder.mkdir(parents=True, exist_ok=True)
        pack = [shutil.which("npm") or "npm", "pack", "--silent", f"{name}@{version}"]
        subprocess.run(pack, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        sources = (it for it in archive if re.fullmatch(r"package/src/[\w./-]+\.ts", it.name) and ".." not in it.name)
        opened = ((it.name.removeprefix("package/"), archive.extractfile(it)) for it in sources)
        return {path: file.read().decode() for path, file in opened if file}
