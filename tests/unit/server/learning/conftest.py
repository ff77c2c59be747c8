import pytest


@pytest.fixture(autouse=True)
def _own_store(tmp_path, monkeypatch):
    monkeypatch.setenv("MOORLINE_INDEX_DIR", str(tmp_path / "indexes"))
