import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorline_server.settings import Settings, read_settings, user_file

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda it: st.lists(it) | st.dictionaries(st.text(), it),
    max_leaves=3,
)


def test_later_sources_win(root, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(root.parent))
    user_file().parent.mkdir()
    user_file().write_text('model = "smollm2-360m"\nthreads = 1\neagerness = 0.1\n')
    (root / "pyproject.toml").write_text("[tool.moorline]\nthreads = 2\neagerness = 0.2\n")
    assert read_settings(root, {"eagerness": "high"}).settings == Settings(
        model="smollm2-360m", threads=2, eagerness=0.8
    )


def test_an_editors_interpreter_is_not_followed_out_of_its_environment_and_yields_to_a_file(root):
    (python := root / "chosen" / "bin" / "python").parent.mkdir(parents=True)
    python.symlink_to(sys.executable)
    given = {"fallbacks": {"environment": str(python)}, "threads": 3}
    assert read_settings(root, given).settings == Settings(threads=3, environment=str(python))
    (root / "moorline.toml").write_text('environment = "own"')
    assert read_settings(root, given).settings.environment == str(root / "own")


@pytest.mark.parametrize(
    "line",
    [
        'model = "a.gguf"', 'embedder = "a/b"', 'reranker = "a/b"', 'ask_model = "a/b"', 'model_url = "http://localhost:1"',
        'chroma_url = "http://localhost:1"', 'sources = ["../x"]', 'sources = ["link"]', 'environment = "/usr"',
    ],
)  # fmt: skip
def test_a_workspace_is_not_trusted(root, line):
    (root / "link").symlink_to(root.parent)
    (root / "moorline.toml").write_text(line)
    reading = read_settings(root)
    assert reading.settings == Settings()
    assert "is ignored" in reading.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(root, encoding, end):
    (root / "moorline.toml").write_bytes(f"{end}# é{end}threads = 3{end}".encode(encoding))
    assert read_settings(root).settings == Settings(threads=3)


def test_a_misspelt_name_is_told_with_the_right_one():
    assert "Did you mean `threads`?" in read_settings(None, {"Threads": 2}).warnings[0]


@given(st.dictionaries(st.sampled_from(list(vars(Settings()))), VALUES))
def test_any_value_is_taken_or_refused_in_one_line(given):
    reading = read_settings(None, given)
    assert all("\n" not in error and "Make it" in error for error in reading.errors)
    assert all(type(value) is type(getattr(Settings(), name)) for name, value in vars(reading.settings).items())
