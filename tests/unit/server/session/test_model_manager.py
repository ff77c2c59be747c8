"""A model's way from the hub into memory, with stand-ins for the loading."""

import queue
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks.harness.client import wait_for
from moorline_indexer.errors import MoorlineError
from moorline_server.models.backend import Stop
from moorline_server.models.download import ModelFile
from moorline_server.session import model_manager
from moorline_server.session.model_manager import ModelManager


def loaded(name, retry_at=None):
    closed = threading.Event()
    return SimpleNamespace(
        name=name, notices=(), retry_at=retry_at, model=SimpleNamespace(close=closed.set), closed=closed
    )


def name_in(manager):
    with manager.lease(Stop(), waits_for_download=True) as model:
        return model.name


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(model_manager, "_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(model_manager, "_REFETCH_SECONDS", 0)


def test_a_stand_in_serves_until_the_default_has_arrived():
    small = loaded("small", time.time())
    models = iter([small, loaded("default")])
    results = queue.Queue()

    def fetch(on_step):
        on_step("Downloading default", 10**6, 5 * 10**6)
        if isinstance(result := results.get(timeout=30), Exception):
            raise result
        return result

    manager = ModelManager("default", lambda *_: next(models), lambda: None, fetch)
    manager.start()
    results.put(MoorlineError("The network is down."))
    results.put(ModelFile("small", Path(), "It stands in.", time.time()))
    wait_for(lambda: results.empty() and manager.status.message == "Downloading default: 1 of 5 MB", 30)
    assert (name_in(manager), manager.status.state, small.closed.is_set()) == ("small", "ready", False)
    results.put(ModelFile("default", Path()))
    assert small.closed.wait(30)
    assert name_in(manager) == "default"


def test_the_default_is_not_tried_before_its_time_nor_after_the_close():
    tries = []
    small = loaded("small", time.time() + 600)
    manager = ModelManager("default", lambda *_: small, lambda: None, tries.append)
    assert name_in(manager) == "small"
    manager.close()
    assert (small.closed.wait(30), tries) == (True, [])


@pytest.mark.parametrize(("end", "told"), [("cancel_download", "cancelled"), ("close", "changed")])
def test_a_download_can_be_ended_and_does_not_start_again_by_itself(end, told):
    file = SimpleNamespace(has_arrived=False, steps=0)

    def load(on_fetch, _on_open):
        while not file.has_arrived:
            on_fetch("Downloading m", 1, 2)
            file.steps += 1
            time.sleep(0.001)
        return loaded("m")

    manager = ModelManager("m", load, lambda: None)
    manager.cancel_download()  # there is none yet
    manager.start()
    wait_for(lambda: file.steps, 30)
    getattr(manager, end)()
    assert told in wait_for(lambda: manager.status.failure, 30)
    steps = file.steps
    time.sleep(0.02)
    manager.start()
    assert (told in wait_for(lambda: manager.status.failure, 30), file.steps) == (True, steps)
    if end == "cancel_download":
        file.has_arrived = True
        assert wait_for(lambda: manager.start() or manager.status.state == "ready", 30)
