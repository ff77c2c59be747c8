"""Kill the keeper or the server at seeded moments, or damage the index, and compare the next run with a fresh one."""

import argparse
import contextlib
import json
import os
import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.harness.client import Client, wait_for
from moorline_indexer.keeper.client import KeeperClient
from moorline_indexer.spec import IndexSpec

# Who is killed, and when. The kills go through these in turn.
_MOMENTS = ("keeper, any time", "keeper, as Chroma writes", "keeper, as it closes", "server")
# Generated functions are named from these, so that their vectors differ.
_WORDS = ("refund", "ledger", "parcel", "invoice", "socket", "garden", "tariff", "cursor", "signal", "harbour")
# All that two catalogs must agree on. Row ids depend on the order of writing, and are left out.
_TABLES = (
    "SELECT path, digest, problem FROM files",
    "SELECT path, start_line, end_line, symbol, key, text FROM chunks JOIN files ON files.id = file",
    "SELECT path, qualified, kind, line, signature FROM symbols JOIN files ON files.id = file",
    "SELECT path, module, name, line FROM imports JOIN files ON files.id = file",
    "SELECT key, vector FROM vectors WHERE key IN (SELECT key FROM chunks)",
    "SELECT term, doc FROM name_counts",
)


def stir(root: Path, chance: random.Random, files: int = 4) -> None:
    for _ in range(files):
        pairs = [chance.sample(_WORDS, 2) for _ in range(8)]
        text = "".join(f"def {a}_{b}_{chance.randrange(999)}({a}):\n    return {a}.{b}\n\n" for a, b in pairs)
        (root / f"part{chance.randrange(12)}.py").write_text(text)


def catalog_rows(spec: IndexSpec) -> list[list[object]]:
    with contextlib.closing(sqlite3.connect(spec.catalog_path)) as database:
        return [sorted(database.execute(query)) for query in _TABLES]


def contents(spec: IndexSpec) -> tuple[object, ...]:
    """After an ordinary run: the catalog's rows, and every key that Chroma can find."""
    with KeeperClient(spec) as keeper:
        progress = keeper.wait(lambda now: now.has_vectors, lambda _: None)
        found = {key for key, _ in keeper.nearest("refund", 1_000)}
        return catalog_rows(spec), found, progress.embedder_failure


def equals_a_fresh_index(root: Path) -> bool:
    recovered = contents(IndexSpec(root))
    home = os.environ["MOORLINE_INDEX_DIR"]
    with tempfile.TemporaryDirectory() as os.environ["MOORLINE_INDEX_DIR"]:
        fresh = contents(IndexSpec(root))
    os.environ["MOORLINE_INDEX_DIR"] = home
    return recovered == fresh


def keeper_of(spec: IndexSpec) -> psutil.Process:
    return psutil.Process(json.loads((spec.folder / "keeper.json").read_bytes())["pid"])


def has_ended(process: psutil.Process) -> bool:
    try:
        return bool(process.status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True


def kill_once(root: Path, number: int) -> tuple[str, bool]:
    """Returns the moment, and whether every process then ended by itself."""
    chance = random.Random(number)
    spec = IndexSpec(root)
    moment = _MOMENTS[number % len(_MOMENTS)]
    stir(root, chance)

    def chroma_state() -> object:
        with contextlib.suppress(OSError):
            return [file.stat().st_mtime_ns for file in (spec.folder / "chroma").rglob("*")]
        return None

    with Client(root) as client:
        wait_for(lambda: any(it["files"] for it in client.told("moorline/status")), pause=0.005)
        keeper = keeper_of(spec)
        if moment.endswith(("writes", "closes")):
            wait_for(lambda: client.told("moorline/status")[-1]["state"] == "ready")
            before = chroma_state()
            stir(root, chance)
            wait_for(lambda: chroma_state() != before, pause=0.0005)
            if moment.endswith("closes"):
                client.notify("exit")
                wait_for(lambda: not (spec.folder / "keeper.json").exists(), pause=0.0005)
        time.sleep(chance.uniform(0, 0.01 if moment.endswith(("writes", "closes")) else 1.5))
        with contextlib.suppress(psutil.NoSuchProcess):
            (client.process if moment == "server" else keeper).kill()
        if moment.endswith(("server", "closes")):
            client.process.wait()
        processes = [keeper, *(psutil.Process(client.process.pid).children() if client.process.poll() is None else ())]
    with contextlib.suppress(TimeoutError):
        return moment, wait_for(lambda: all(map(has_ended, processes)), 10)
    return moment, False


def index_files(root: Path) -> list[str]:
    folder = IndexSpec(root).folder
    return sorted({file.name for file in folder.rglob("*") if file.is_file()})


def damage(root: Path, name: str, how: str) -> None:
    for file in IndexSpec(root).folder.rglob(name):
        data = file.read_bytes()
        middle = len(data) // 2
        if how == "alter":  # a few bytes, which leave a database's structure sound
            file.write_bytes(
                data.replace(b"return", b"retain", 3)
                if b"return" in data
                else data[:middle] + b"?" + data[middle + 1 :]
            )
        else:
            file.write_bytes(data[:middle] + (random.Random(0).randbytes(max(64, middle)) if how == "garble" else b""))


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    kills = parser.parse_args(arguments).kills
    survived = Counter[str]()
    tried = Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MOORLINE_INDEX_DIR"] = f"{scratch}/index"
        (root := Path(scratch).resolve() / "work").mkdir()
        for number in range(kills):
            moment, have_ended = kill_once(root, number)
            tried[moment] += 1
            is_equal = equals_a_fresh_index(root)
            survived[moment] += have_ended and is_equal
            if not (have_ended and is_equal):
                print(f"Kill {number} ({moment}): {have_ended=}, {is_equal=}", file=sys.stderr)
        for name in index_files(root):
            for how in ("truncate", "garble", "alter"):
                damage(root, name, how)
                tried[how] += 1
                survived[how] += equals_a_fresh_index(root)
    print(json.dumps({fault: f"{survived[fault]} of {count}" for fault, count in tried.items()}))
