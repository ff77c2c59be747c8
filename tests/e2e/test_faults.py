"""The quick part of benchmarks/robustness/faults.py, and the faults that must be staged."""

import random
import resource

import pytest

from benchmarks.harness.client import Client, wait_for
from benchmarks.robustness import faults
from moorline_indexer.errors import MoorlineError
from moorline_indexer.keeper.client import KeeperClient
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.catalog import Catalog
from support.programs import as_json, moorline
from support.staging import stage

CRASHING_PARSER = """
import ctypes
import moorline_indexer.syntax.analysis as analysis
parse = analysis.parse
analysis.parse = lambda text, *rest, **more: ctypes.string_at(0) if "poison" in text else parse(text, *rest, **more)
"""
NO_WATCHES = """
import errno
from watchdog.observers.api import BaseObserver
def refuse(*_, **__):
    raise OSError(errno.ENOSPC, "inotify watch limit reached")
BaseObserver.schedule = refuse
"""
FAILING_THREAD = """
import moorline_indexer.keeper.files as files
files.FileSync.__init__ = lambda *_: 1 / 0
"""


@pytest.mark.parametrize("number", range(4))
def test_after_a_kill_the_index_equals_a_fresh_one(root, number):
    assert faults.kill_once(root, number)[1]
    assert faults.equals_a_fresh_index(root)


def test_a_damaged_index_mends_itself(root):
    faults.stir(root, random.Random(0))
    fresh = faults.contents(spec := IndexSpec(root))
    for name, how in (*(("catalog.sqlite", how) for how in ("truncate", "garble", "alter")), ("*.bin", "garble")):
        faults.damage(root, name, how)
        with KeeperClient(spec) as keeper:  # one keeper serves both checks
            keeper.progress()
            assert ("damaged" in moorline(root, "index").stderr) == (name == "catalog.sqlite"), how
            assert faults.contents(spec) == fresh, how


def test_a_full_disk_is_told_and_survived(root):
    faults.stir(root, random.Random(0), 40)
    done = moorline(
        root, "index", code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))
    )
    assert "disk" in done.stderr
    assert faults.equals_a_fresh_index(root)


def test_a_file_that_crashes_the_parser_is_set_aside(root, tmp_path, monkeypatch):
    stage(CRASHING_PARSER, tmp_path, monkeypatch)
    (root / "bad.py").write_text("poison = 1\n")
    (root / "good.py").write_text("x = 1\n")
    report = as_json(root, "index")
    assert (report["files"], report["problems"]) == (
        1,
        ["bad.py crashed the parser, and is set aside until it changes"],
    )
    with Client(root) as client:
        client.ready().edit(uri := (root / "bad.py").as_uri(), "poison = 1\n")
        assert (client.suggest(uri, 1, 0), client.symbols("poison"), client.symbols("x")) == ("", [], ["x"])
        assert "crashed the parser" in client.command("explain")["reason"]
    (root / "bad.py").write_text("cured = 1\n")
    assert as_json(root, "index")["problems"] == []


def test_without_a_watcher_changes_are_found_by_polling(root, tmp_path, monkeypatch):
    stage(NO_WATCHES, tmp_path, monkeypatch)
    with KeeperClient(IndexSpec(root), vectors=False) as keeper:
        assert "limit" in keeper.wait(lambda now: now.has_symbols, lambda _: None).watcher_failure
        (root / "a.py").write_text("def polled(): ...\n")
        assert wait_for(lambda: Catalog(IndexSpec(root).catalog_path).symbols_named("polled"), 30)


def test_a_keepers_thread_does_not_end_in_silence(root, tmp_path, monkeypatch):
    stage(FAILING_THREAD, tmp_path, monkeypatch)
    assert "division by zero" in moorline(root, "index", code=1).stderr


def test_a_stopped_keeper_is_an_error_and_not_a_hang(root, monkeypatch):
    with KeeperClient(IndexSpec(root), vectors=False) as keeper:
        keeper.progress()
        (process := faults.keeper_of(IndexSpec(root))).suspend()
        try:
            with monkeypatch.context() as patch, pytest.raises(MoorlineError, match="does not answer"):
                patch.setattr("moorline_indexer.keeper.client._ANSWER_SECONDS", 0.2)
                keeper.progress()
        finally:
            process.resume()
        assert not keeper.progress().failure


def test_a_change_lost_to_an_overflow_is_found(root):
    with KeeperClient(IndexSpec(root), vectors=False) as keeper:
        keeper.wait(lambda now: now.has_symbols, lambda _: None)
        process = faults.keeper_of(IndexSpec(root))
        process.suspend()
        for _ in range(20_000):  # more events than Linux queues by default
            (root / "noise.tmp").touch()
            (root / "noise.tmp").unlink()
        (root / "a.py").write_text("def unreported(): ...\n")
        process.resume()
        assert wait_for(lambda: Catalog(IndexSpec(root).catalog_path).symbols_named("unreported"), 30)
