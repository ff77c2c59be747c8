"""What reads as empty, and what is an error."""

import contextlib
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.catalog import Catalog, CatalogError
from moorline_indexer.store.writer import remove_catalog
from support.workspaces import SHOP, sync, write


@pytest.fixture
def catalog(root):
    write(root, SHOP)
    sync(root).close()
    return Catalog(IndexSpec(root).catalog_path)


def alter(root, statement):
    with contextlib.closing(sqlite3.connect(IndexSpec(root).catalog_path)) as database:
        database.execute(statement)


def test_a_catalog_that_is_removed_reads_as_empty_until_it_is_back(root, catalog):
    versions = [catalog.version()]
    remove_catalog(IndexSpec(root))
    versions.append(catalog.version())
    assert catalog.symbols_named("Outbox") == []
    sync(root)
    assert (len({*versions, catalog.version()}), len(catalog.symbols_named("Outbox"))) == (3, 1)


def test_a_failed_query_raises_for_as_long_as_it_fails(root, catalog):
    alter(root, "ALTER TABLE symbols RENAME TO hidden")
    for ask in (lambda: catalog.symbols_named("Outbox"), catalog.retry_failed_query, catalog.retry_failed_query):
        with pytest.raises(CatalogError, match="no such table"):
            ask()
    alter(root, "ALTER TABLE hidden RENAME TO symbols")
    catalog.retry_failed_query()
    assert catalog.symbols_named("Outbox")


def test_a_wrong_query_raises_but_is_not_held_against_the_catalog(catalog):
    with pytest.raises(CatalogError, match=r"no such column: colour.*report"):
        catalog.rows("SELECT colour FROM files")
    catalog.retry_failed_query()


def test_a_file_that_is_no_database_raises(root, catalog):
    remove_catalog(IndexSpec(root))
    IndexSpec(root).catalog_path.write_bytes(b"nonsense" * 999)
    with pytest.raises(CatalogError, match="not a database"):
        catalog.file_count()


def test_no_text_makes_a_query_fail(catalog):
    signs = st.lists(st.sampled_from([*"\"'*%_\\()^:-+,\0\ud800 ", "AND", "NEAR"])).map("".join)

    @given(st.lists(signs, max_size=4), signs, st.sampled_from([1, 400]))
    def check(texts, text, times):
        absent = [f"zq{it}" for it in texts] * times
        assert catalog.chunks_naming([*absent, text], 5, all_of=["zq", text]) == []
        assert catalog.chunks_with_run([*absent, "zq", text], 5) == catalog.chunks_with_words(absent, 5) == []
        assert catalog.symbols_like(f"zq{text}", 5) == catalog.paths_naming(f"zq{text}") == []
        assert (catalog.chunks_holding(f"zq{text}"), catalog.spells_prefix(f"zq{text}")) == (0, False)

    check()
