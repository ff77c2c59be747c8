"""What is excluded or deleted leaves the bytes of every file of ours at the next indexing."""

import random
import shutil

import pytest

from benchmarks.harness.client import Client, wait_for
from moorline_indexer.keeper.client import KeeperClient
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.catalog import Catalog
from support.programs import as_json, moorline
from support.repositories import git
from support.workspaces import SHOP, write

# FTS5 stores of a word only what differs from the word before it, so the end of this one is looked for.
WORD = "zqxjvwkmarker"
PLAN = f'def {WORD}():\n    return "{WORD} buys a rival"\n'


@pytest.fixture(autouse=True)
def indexes(root, monkeypatch):
    monkeypatch.setenv("MOORLINE_INDEX_DIR", str(folder := root.parent / "indexes"))
    write(root, SHOP)
    write(root, f"#- private/{WORD}.py\n{PLAN}")
    return folder


def holders(indexes, *needles):
    found = []
    for file in indexes.rglob("*"):
        try:
            data = file.read_bytes()
        except OSError:  # a folder, or a file that a keeper has just removed
            continue
        if any(needle in data for needle in (WORD[2:].encode(), *needles)):
            found.append(file.name)
    return found


def index(keeper, **options):
    keeper.refresh(**options)
    return keeper.wait(lambda now: now.has_vectors, lambda _: None)


def traces_of_the_plan(root):
    """Its vector, and the hash under which that is kept."""
    catalog = Catalog(IndexSpec(root).catalog_path)
    ((key, vector),) = catalog.vectors_of([catalog.chunks_of(f"private/{WORD}.py")[0].key]).items()
    catalog.close()
    return key.encode(), vector[:32]


def test_a_folder_that_the_settings_exclude_goes_with_its_vectors_and_commits(root, indexes):
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")
    moorline(root, "index")
    traces = traces_of_the_plan(root)
    assert {"catalog.sqlite", "chroma.seal"} <= set(holders(indexes, *traces))
    (root / "moorline.toml").write_text('exclude = ["private/"]\n')
    assert as_json(root, "index")["embedded"] == 2  # the new file, and the commit's shorter list of files
    assert holders(indexes, *traces) == []


def test_a_running_keeper_leaves_no_trace_of_what_is_ignored_deleted_or_edited_out(root, indexes):
    chance = random.Random(0)
    with KeeperClient(IndexSpec(root)) as keeper:
        for name in (".gitignore", ".moorlineignore"):
            index(keeper)
            traces = traces_of_the_plan(root)
            (root / name).write_text("private/\n")
            index(keeper)
            assert holders(indexes, *traces) == []
            in_use = Catalog(IndexSpec(root).catalog_path).rows("SELECT key FROM chunks")
            assert {key for key, _ in keeper.nearest("refund", 99)} == {key for (key,) in in_use}
            (root / name).unlink()
        for number in range(40):  # enough rows to split pages, which leaves copies behind
            (root / "private" / f"{number}.py").write_text(f"{WORD}{number} = {chance.randbytes(99).hex()!r}\n")
            (root / f"{number}.py").write_text(f"kept{number} = {chance.randbytes(99).hex()!r}\n")
        index(keeper)
        assert holders(indexes)
        shutil.rmtree(root / "private")
        index(keeper)
        assert holders(indexes) == []
        (root / "app.py").write_text(f"x = 1\n{PLAN}")
        index(keeper)
        assert holders(indexes)
        (root / "app.py").write_text("x = 1\n")
        index(keeper, scrub=True)
        assert holders(indexes) == []


def test_an_editor_follows_settings_that_change_on_disk(root, indexes):
    with Client(root) as client:
        assert client.ready().symbols(WORD) == [WORD]
        client.edit((root / "private" / f"{WORD}.py").as_uri(), PLAN)
        (root / "moorline.toml").write_text('threads = 1 2\nexclude = ["private/"]\n')
        wait_for(lambda: any("line 1" in it["message"] for it in client.told("window/showMessage")))
        assert (client.symbols(WORD), client.symbols("Outbox")) == ([], [])
        (root / "moorline.toml").write_text('exclude = ["private/"]\n')
        assert client.command("reindex")["files"] == 6
        assert (client.symbols(WORD), client.symbols("Outbox"), holders(indexes)) == ([], ["Outbox"], [])


def test_an_index_that_was_in_use_goes_when_its_keeper_ends(root, indexes):
    with KeeperClient(IndexSpec(root), vectors=False) as old:
        old.wait(lambda now: now.has_symbols, lambda _: None)
        with KeeperClient(spec := IndexSpec(root, ("private/",)), vectors=False) as new:
            new.wait(lambda now: now.has_symbols, lambda _: None)
        assert old.progress().files == 6
    wait_for(lambda: not holders(indexes))
    assert spec.catalog_path.exists()
