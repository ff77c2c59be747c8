"""The real programs that tests run."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import httpx2
import pytest

from benchmarks.harness.client import PROGRAM, wait_for

CHECKOUT = Path(__file__).resolve().parents[2]


def moorline(root, *words, code=0, **options):
    done = subprocess.run([PROGRAM, *map(str, words)], cwd=root, capture_output=True, text=True, timeout=280, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr
    return done


def as_json(root, *words, **options):
    return json.loads(moorline(root, *words, "--json", **options).stdout)


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing: see docs/development.md")


def tool(name):
    return shutil.which(name, path=CHECKOUT / ".tools" / name / "bin") or shutil.which(name) or missing(name)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(command, url, **options):
    """A server on loopback, from when `url` answers."""

    def answers():
        assert process.poll() is None
        with contextlib.suppress(httpx2.HTTPError):
            return httpx2.get(url, trust_env=False).status_code < 500

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, **quiet, **options)
    try:
        wait_for(answers)
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
