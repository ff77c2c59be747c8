"""Start the server or its peer for a benchmark that measures from outside, as its command line says."""

import argparse
import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness.client import MODEL, PROGRAM, Client
from benchmarks.harness.completer import Completer
from benchmarks.harness.editor import Editor
from benchmarks.harness.oracle import Oracle
from benchmarks.harness.peer import running_peer


def server_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that `server` reads."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--command", type=existing_path, default=PROGRAM, help="the `moorline` program to measure")
    parser.add_argument("--model", type=_model, default=MODEL, help="a preset or a GGUF file; for the peer, a file")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--settings", type=json.loads, default={}, help='JSON, such as {"retrieval": false}')
    return parser


def completer_parser(description: str | None, count: int) -> argparse.ArgumentParser:
    """A parser with the options that `completer` reads, and those that choose places."""
    parser = server_parser(description)
    parser.add_argument("--peer", type=existing_path, metavar="LLAMA_SERVER", help="measure this program instead")
    parser.add_argument("--count", type=int, default=count, help="places in each package")
    parser.add_argument("--seed", type=int, default=1, help="another number chooses other places")
    parser.add_argument("--verbose", action="store_true", help="print each place to standard error")
    return parser


def existing_path(text: str) -> Path:
    if not os.path.exists(text):
        raise argparse.ArgumentTypeError(f"there is no {text}")
    return Path(text).absolute()


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder. Indexes are temporary meanwhile, so that nothing learned in one run helps the next."""
    with TemporaryDirectory() as scratch, TemporaryDirectory(ignore_cleanup_errors=True) as indexes:
        os.environ["MOORLINE_INDEX_DIR"] = indexes
        yield Path(scratch).resolve()


@contextlib.contextmanager
def server(options: argparse.Namespace, root: Path, oracle: Oracle | None = None) -> Iterator[Client]:
    """A server whose index and model are ready."""
    subprocess.run([options.command, "index", root], check=True, stdout=subprocess.DEVNULL)
    settings = {"model": str(oracle.model) if oracle else options.model, "threads": options.threads, **options.settings}
    with Client(root, settings=settings, program=oracle.program if oracle else [str(options.command)]) as client:
        yield client.ready()


@contextlib.contextmanager
def completer(options: argparse.Namespace, root: Path, oracle: Oracle | None = None) -> Iterator[Completer]:
    if options.peer:
        with running_peer(options.peer, options.model, options.threads) as peer:
            yield peer
    else:
        with server(options, root, oracle) as client:
            yield Editor(client)


def _model(text: str) -> str:
    return os.path.abspath(text) if os.path.exists(text) else text
