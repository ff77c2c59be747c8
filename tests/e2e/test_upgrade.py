"""What each released format stored opens in this one. samples/README.md says how the samples were made."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from moorline_indexer.spec import ROOT_FILE, IndexSpec
from moorline_server.settings import read_settings
from support.programs import as_json, moorline
from support.workspaces import write

SAMPLES = Path(__file__).with_name("samples")
# Format 1 did not mask it, and format 3 took `.dev.vars` for an ordinary file.
SECRET = "x7Kq2mVt9Lz4Rw8b"


@pytest.fixture(autouse=True)
def indexes(root, monkeypatch):
    monkeypatch.setenv("MOORLINE_INDEX_DIR", str(folder := root.parent / "indexes"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(root.parent))
    write(root, (SAMPLES / "workspace.txt").read_text())
    return folder


def copies_in(indexes):
    files = filter(Path.is_file, indexes.rglob("*"))
    return {file.parent for file in files if SECRET.lower().encode() in file.read_bytes().lower()}


@pytest.mark.parametrize("sample", ["index-1", "index-3"])
def test_an_old_index_is_rebuilt_from_its_vectors_and_no_copy_of_a_secret_is_left(root, indexes, sample):
    (other := root.parent / "other").mkdir()
    for workspace in (root, other):
        with tarfile.open(SAMPLES / f"{sample}.tar.xz") as archive:
            archive.extractall(folder := IndexSpec(workspace).folder.parent, filter="data")
        (folder / ROOT_FILE).write_bytes(os.fsencode(workspace))
    assert len(copies_in(indexes)) == 2

    done = moorline(root, "index", "--json")
    report = json.loads(done.stdout)
    assert "another format" in done.stderr
    assert (report["files"], report["problems"]) == (4, [])
    assert report["embedded"] < report["chunks"]
    assert copies_in(indexes) == set()
    assert as_json(root, "search", "give a customer the money back")[0]["symbol"] == "reverse_charge"
    assert as_json(root, "symbol", "DB_PASS")[0]["excerpt"].strip() == 'DB_PASS = "****************"'


def test_stored_settings_mean_what_they_did(root):
    reading = read_settings(root)
    settings = reading.settings
    assert (reading.errors, reading.warnings) == ([], [])
    assert (settings.model, settings.ask_model, settings.gpu_layers) == ("smollm2-135m", "smollm2-135m-instruct", 0)
    assert (settings.threads, settings.eagerness, settings.sources) == (2, 0.8, (str(root / "rows.csv"),))
    assert settings.exclude == ("docs/\n[unclosed\n!kept",)


def test_stored_statistics_are_reported(root, indexes):
    indexes.mkdir()
    shutil.copy(SAMPLES / "stats.sqlite", indexes)
    assert as_json(root, "stats") == json.loads((SAMPLES / "stats.json").read_bytes()) | {"learning": []}
