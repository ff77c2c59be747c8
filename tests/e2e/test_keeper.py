"""The real keeper, with watchdog, the embedder and Chroma."""

import os
import shutil
import stat
import tempfile
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.harness.client import wait_for
from benchmarks.robustness.faults import catalog_rows
from moorline_indexer import hub, spec
from moorline_indexer.graph.symbols import find_symbols
from moorline_indexer.keeper.attention import Attention
from moorline_indexer.keeper.client import KeeperClient
from moorline_indexer.keeper.protocol import read_address, receive
from moorline_indexer.keeper.vectors import VectorSync
from moorline_indexer.spec import DEFAULT_EMBEDDER, IndexSpec
from moorline_indexer.store import writer
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.store.collection import Collection
from moorline_indexer.store.embedder import load_embedder
from support.workspaces import SHOP, resolver_of, sync, write

PATHS = st.sampled_from(["a.py", "b.py", "p/a.py", "p/q/c.md", "r/d.ts"])
TEXTS = st.sampled_from(["def f(): ...\n", "class K:\n    x = 1\n", "import os\n(", ""])
STEPS = st.one_of(
    st.tuples(st.sampled_from(["write", "buffer"]), PATHS, TEXTS),
    st.tuples(st.just("rename"), PATHS, PATHS),
    st.tuples(st.just("move"), st.sampled_from("pr"), st.sampled_from("prs")),
    st.tuples(st.just("delete"), PATHS | st.sampled_from("pr"), st.none()),
    st.tuples(st.just("write"), st.just(".gitignore"), st.sampled_from(["", "p/\n", "a.py\n"])),
)


def settle(keeper):
    return keeper.wait(lambda now: now.has_vectors, lambda _: None)


def test_saves_renames_and_deletions_are_followed(root):
    write(root, SHOP)
    catalog = Catalog(IndexSpec(root).catalog_path)
    with KeeperClient(IndexSpec(root)) as keeper:
        first = settle(keeper)
        assert catalog.chunks_with_keys([keeper.nearest("money back", 1)[0][0]])[0].symbol == "reverse_charge"
        (root / "pay.py").write_text("def in_place(): ...\n")
        wait_for(lambda: catalog.symbols_named("in_place"))
        (root / "pay.tmp").write_text("def by_rename(): ...\n")
        (root / "pay.tmp").replace(root / "pay.py")
        wait_for(lambda: [it.symbol.name for it in catalog.symbols_of("pay.py")] == ["by_rename"])
        before = settle(keeper).embedded
        assert before - first.embedded in (1, 2)
        (root / "new").mkdir()
        (root / "mail.py").rename(root / "new/post.py")
        wait_for(lambda: [it.path for it in catalog.symbols_named("Outbox")] == ["new/post.py"])
        assert settle(keeper).embedded == before


def test_every_live_vector_is_found_after_many_replacements(tmp_path):
    chance, collection, live = np.random.default_rng(0), Collection(tmp_path), {}
    for turn in range(30):
        for place in chance.choice(96, 32, replace=False):
            vector = chance.normal(np.eye(16)[place % 4], 0.05).astype(np.float32)
            live[place] = f"{turn}.{place}", vector / np.linalg.norm(vector)
        vectors = dict(live.values())
        collection.add({key: vectors[key].tobytes() for key in collection.missing(set(vectors))}.copy)
        key, query = live[place]
        found = collection.nearest(query, 500)
        assert (found[0][0], sorted(key for key, _ in found)) == (key, sorted(vectors))
    collection.close()


@settings(max_examples=12)
@given(st.lists(STEPS, min_size=5, max_size=14))
def test_the_live_index_equals_a_fresh_one(steps):
    with tempfile.TemporaryDirectory() as folder:
        (root := Path(folder).resolve() / "live").mkdir()
        buffers = {}
        with KeeperClient(IndexSpec(root), vectors=False) as keeper:
            keeper.wait(lambda now: now.has_symbols, lambda _: None)
            live = resolver_of(root)
            for kind, path, other in steps:
                if kind == "buffer":
                    buffers[path] = other
                elif kind == "write":
                    (root / path).parent.mkdir(parents=True, exist_ok=True)
                    (root / path).write_text(other)
                elif kind == "delete" and (root / path).exists():
                    (shutil.rmtree if (root / path).is_dir() else os.unlink)(root / path)
                elif other and (root / path).exists() and (kind == "rename" or not (root / other).exists()):
                    (root / other).parent.mkdir(parents=True, exist_ok=True)
                    (root / path).replace(root / other)
                live.refresh(buffers)
            fresh = resolver_of(copy := shutil.copytree(root, root.parent / "fresh"), buffers)
            wait_for(lambda: catalog_rows(IndexSpec(root)) == catalog_rows(IndexSpec(copy)), 20)
            live.refresh(buffers)
            assert live.sources.folders == fresh.sources.folders
            assert find_symbols(live.sources.catalog, buffers, "", 99) == find_symbols(
                fresh.sources.catalog, buffers, "", 99
            )


def test_switching_branches_embeds_nothing_twice_and_stays_bounded(root):
    texts = ["".join(f"def {side}_{n}(): return {n}\n" for n in range(20)) for side in ("left", "right")]
    catalog, sizes = Catalog(IndexSpec(root).catalog_path), []
    with KeeperClient(IndexSpec(root)) as keeper:
        for turn in range(50):
            (root / "a.tmp").write_text(texts[turn % 2])
            (root / "a.tmp").replace(root / "a.py")
            keeper.refresh()
            embedded = settle(keeper).embedded
            sizes.append(sum(file.stat().st_size for file in (IndexSpec(root).folder / "chroma").rglob("*.bin")))
        assert embedded == 40
        assert sizes[-1] < 1.01 * sizes[5]
        assert {it.symbol[:5] for it in catalog.chunks_with_keys([key for key, _ in keeper.nearest("x", 50)])} == {
            "right"
        }


def test_a_search_finds_what_exists(root):
    with KeeperClient(IndexSpec(root)) as keeper:
        for count in (0, 200, 5):
            (root / "a.py").write_text("".join(f"def f{n}(): return {n}\n" for n in range(count)))
            keeper.refresh()
            settle(keeper)
            assert len(keeper.nearest("return", 50)) == min(count, 50)


def test_the_spare_vectors_that_go_are_those_longest_out_of_use(root, monkeypatch):
    monkeypatch.setattr(writer, "MIN_SPARE_VECTORS", 2)
    keys = []
    for name in ("a", "b", "c", "a", "d"):
        (root / "f.py").write_text(f"{name} = 1\n")
        keys.append(sync(root, ["f.py"]).chunks_of("f.py")[0].key)
        catalog = writer.CatalogWriter(IndexSpec(root).catalog_path)
        catalog.put_vectors((key, b"v") for key in catalog.unembedded())
        catalog.drop_oldest_spare_vectors()
    assert set(catalog.vectors_of(keys)) == set(keys[2:])


def test_a_workspace_that_is_emptied_and_comes_back_keeps_its_vectors(root, monkeypatch):
    monkeypatch.setattr(writer, "MIN_SPARE_VECTORS", 0)
    write(root, SHOP)
    sync(root)
    vectors, catalog = VectorSync(IndexSpec(root), Attention()), writer.CatalogWriter(IndexSpec(root).catalog_path)
    catalog.put_vectors((key, b"v") for key in catalog.unembedded())
    vectors.drop_spares(catalog)
    keys = list(catalog.live_keys())
    shutil.rmtree(root)
    sync(root)
    vectors.drop_spares(catalog)
    assert (catalog.chunk_count(), len(catalog.vectors_of(keys))) == (0, len(keys))
    monkeypatch.setattr("moorline_indexer.keeper.vectors._SHRUNK_SECONDS", 0)
    vectors.drop_spares(catalog)
    assert not catalog.vectors_of(keys)


def test_files_near_the_open_one_are_embedded_first(root):
    write(root, "".join(f"#- {folder}/f{n}.py\n{folder}{n} = 1\n" for folder in "az" for n in range(48)))
    sync(root)
    attention, catalog = Attention(), writer.CatalogWriter(IndexSpec(root).catalog_path)
    attention.path = "z/f1.py"
    batches = VectorSync(IndexSpec(root), attention).embed_missing(catalog)
    assert (next(batches), next(batches)) == (96, 48)
    assert {path[0] for path in catalog.unembedded().values()} == {"a"}


def test_progress_counts_the_chunks_that_are_read_while_others_are_embedded(root):
    write(root, "".join(f"#- a{n}.py\na{n} = 1\n" for n in range(60)))
    sync(root)
    batches = VectorSync(IndexSpec(root), Attention()).embed_missing(writer.CatalogWriter(IndexSpec(root).catalog_path))
    assert next(batches) == 60
    write(root, "".join(f"#- b{n}.py\nb{n} = 1\n" for n in range(30)))
    sync(root)
    assert next(batches) == 60 - 48 + 30


@pytest.mark.parametrize("has_symbols_first", [False, True])
def test_no_count_of_a_first_index_runs_backwards(root, has_symbols_first):
    write(root, "".join(f"#- a{n}.py\na{n} = 1\n" for n in range(200)))
    seen = []

    def follow(keeper, is_enough):
        wait_for(lambda: seen.append(keeper.progress()) or is_enough(seen[-1]), pause=0.002)

    with KeeperClient(IndexSpec(root), vectors=not has_symbols_first) as first:
        follow(first, lambda now: now.has_symbols)
        with KeeperClient(IndexSpec(root)) as second:
            follow(second, lambda now: now.has_vectors)
    steps = [now.step for now in seen if not now.has_vectors]
    for stage in ("Reading files", "Embedding chunks"):
        counts = [done for text, done, size in steps if text == stage and size]
        assert counts == sorted(counts)
    assert any(0 < count < 200 for count in counts)


def test_an_index_of_another_format_is_rebuilt_and_says_so(root, monkeypatch):
    write(root, SHOP)
    with monkeypatch.context() as patch:
        patch.setattr(spec, "FORMAT_VERSION", 0)
        sync(root)
    with KeeperClient(IndexSpec(root), vectors=False) as keeper:
        progress = keeper.wait(lambda now: now.has_symbols, lambda _: None)
    assert (progress.files, "another format" in progress.notice) == (5, True)


def test_the_index_and_socket_are_private_and_nonsense_is_refused(root):
    folder = IndexSpec(root).folder
    with KeeperClient(IndexSpec(root), vectors=False) as keeper:
        keeper.progress()
        address, key = read_address(folder)
        for path in (folder, folder / "catalog.sqlite", folder / "keeper.json", Path(address).parent):
            assert not stat.S_IMODE(path.stat().st_mode) & 0o077
        with pytest.raises(AuthenticationError):
            Client(address, authkey=b"wrong")

        @given(
            st.binary() | st.sampled_from([b"[" * 99_999, b'{"ask": "nearest", "text": 1}', b'{"ask": []}', b"null"])
        )
        def check(message):
            with Client(address, authkey=key) as connection:
                connection.send_bytes(message)
                assert receive(connection) == {"error": "not a request"}

        check()
        assert not keeper.progress().failure


def test_the_index_of_a_workspace_that_is_gone_is_removed(root):
    (gone := root.parent / "gone").mkdir()
    with KeeperClient(IndexSpec(gone), vectors=False) as keeper:
        keeper.progress()
    gone.rmdir()
    with KeeperClient(IndexSpec(root), vectors=False) as keeper:
        keeper.progress()
    assert not IndexSpec(gone).folder.parent.exists()


def test_the_onnx_export_agrees_with_the_library_which_stands_in_for_it(monkeypatch):
    texts = ["def add(a, b):\n    return a + b", "Refund a customer. " * 60, "naïve café"]
    fast = load_embedder(DEFAULT_EMBEDDER, "auto", 1)

    def refuse(*_):
        raise hub.UnavailableError("no")

    monkeypatch.setattr(hub, "fetch", refuse)
    library = load_embedder(DEFAULT_EMBEDDER, "auto", 1)
    assert (fast.runtime, library.runtime) == ("onnx", "sentence-transformers")
    assert np.sum(fast.embed(texts) * library.embed(texts), axis=1).min() > 0.97
