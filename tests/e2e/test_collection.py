"""The real Chroma, in this process."""

import ctypes

import numpy as np
import pytest

from moorline_indexer.store.collection import Collection

# More than Chroma keeps in its log before it writes its graph's files.
MANY = 1_100
M_PERTURB = -6


@pytest.fixture(autouse=True)
def dirty_memory():
    """Have glibc hand out no memory that is blank by chance."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", lambda *_: None)
    mallopt(M_PERTURB, 0x55)
    yield
    mallopt(M_PERTURB, 0)


def test_new_files_hold_no_old_memory_and_serve_after_a_restart(tmp_path):
    rows = np.random.default_rng(0).normal(size=(MANY, 384)).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    vectors = {f"key{number}": row.tobytes() for number, row in enumerate(rows)}
    collection = Collection(tmp_path)
    collection.add(lambda: dict(list(vectors.items())[:90]))
    collection.missing(set(vectors))
    assert collection.nearest(rows[0], 1)[0][0] == "key0"
    (file,) = tmp_path.rglob("data_level0.bin")
    assert set(file.read_bytes()) == {0}
    collection.add(lambda: dict(list(vectors.items())[90:]))
    collection.close()
    assert collection.missing(set(vectors)) == []
    assert [collection.nearest(rows[number], 5)[0][0] for number in (0, 1, MANY - 1)] == ["key0", "key1", "key1099"]
    collection.close()
