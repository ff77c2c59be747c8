"""Costs at about 100,000 lines of real packages (small), at 1,000,000 (large), and after many edits."""

import argparse
import json
import statistics
import time
from pathlib import Path

import psutil

from benchmarks.harness.client import Client, wait_for
from benchmarks.harness.corpus import DJANGO, unpacked
from benchmarks.robustness.faults import keeper_of
from moorline_indexer.spec import IndexSpec

# Well-known packages whose lines add up to the two sizes.
SMALL = ("rich==14.2.0", "poetry==2.2.1", "flask==3.1.2", "httpx==0.28.1", "werkzeug==3.1.3")
LARGE = (*SMALL, DJANGO, "sqlalchemy==2.0.44", "pandas==2.2.3")
# The function that is typed, in a file of its own.
HEAD = "from rich.console import Console\nfrom rich.table import Table\n\n\ndef show_{}(console: Console, rows):\n"
BODY = '    table = Table(title="Rows")\n    for row in rows:\n        table.add_row(*row)\n    console.print(table)'


def wait_per_key(client: Client, root: Path, turn: str) -> float:
    """The mean, in milliseconds, over a function typed letter by letter."""
    uri = (root / "typed.py").as_uri()
    times = []
    for length in range(4, len(BODY)):
        client.edit(uri, text := HEAD.format(turn) + BODY[:length])
        started = time.perf_counter()
        client.suggest(uri, text.count("\n"), len(text.rpartition("\n")[2]), kind=2)
        times.append(1_000 * (time.perf_counter() - started))
        time.sleep(0.08)
    client.close(uri)
    return statistics.fmean(times[1:])


def save_to_symbol(client: Client, root: Path, name: str) -> float:
    started = time.perf_counter()
    (root / "saved.py").write_text(f"def {name}(): ...\n")
    wait_for(lambda: name in client.symbols(name), pause=0.01)
    return 1_000 * (time.perf_counter() - started)


def at_size(root: Path) -> dict[str, float]:
    figures: dict[str, float] = {"lines": sum(file.read_bytes().count(b"\n") for file in root.rglob("*.py"))}
    started = time.perf_counter()
    with Client(root) as client:
        wait_for(lambda: any(it["message"].startswith("Embedding") for it in client.told("moorline/status")), 3_600)
        figures["symbols_s"] = time.perf_counter() - started
        wait_for(lambda: client.command("status")["model_state"] == "ready")
        typing = time.perf_counter()
        figures["key_while_indexing_ms"] = wait_per_key(client, root, "early")
        started += time.perf_counter() - typing  # indexing gives way to keys, so that time is not the index's
        wait_for(lambda: client.told("moorline/status")[-1]["ready"], 7_200)
        figures |= {"index_s": time.perf_counter() - started, "chunks": client.command("status")["chunks"]}
    with Client(root) as client:
        figures["key_ms"] = wait_per_key(client.ready(), root, "early")
        figures["save_to_symbol_ms"] = statistics.median(save_to_symbol(client, root, f"saved_{n}") for n in range(9))
        figures["server_mb"] = psutil.Process(client.process.pid).memory_info().rss / 1e6
    return figures


def after_edits(root: Path) -> dict[str, float]:
    """Each edit changes a buffer and saves its file. A suggestion is asked for after every hundredth."""
    figures = {}
    spec = IndexSpec(root)
    with Client(root) as client:
        ours = [psutil.Process(client.ready().process.pid), keeper_of(spec)]
        for number in range(1, 10_001):
            file = root / f"edited_{number % 50}.py"
            text = f"def edit_{number}(total):\n    return total + {number}\n"
            client.edit(file.as_uri(), text)
            file.write_text(text)
            if number % 50 == 0:
                client.ready()
            if number % 100 == 0:
                client.suggest(file.as_uri(), 1, 11, kind=2)
            if number in (1_000, 10_000):
                time.sleep(5)
                figures[f"memory_mb_at_{number}"] = sum(it.memory_info().rss for it in ours) / 1e6
                figures[f"disk_mb_at_{number}"] = sum(file.stat().st_size for file in spec.folder.rglob("*")) / 1e6
    return figures


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["small", "large", "edits"])
    what = parser.parse_args(arguments).what
    with unpacked(*(LARGE if what == "large" else SMALL)) as root:
        figures = after_edits(root) if what == "edits" else at_size(root)
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}))
