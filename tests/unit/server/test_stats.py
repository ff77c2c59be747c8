from concurrent.futures import ThreadPoolExecutor

import pytest

from moorline_server import stats
from moorline_server.session.stats_recorder import StatsRecorder
from support.programs import moorline


@pytest.fixture
def recorder(tmp_path, monkeypatch):
    monkeypatch.setenv("MOORLINE_INDEX_DIR", str(tmp_path))
    return StatsRecorder()


def counted(recorder):
    recorder.flush()
    [row] = stats.report()["suggestions"]
    return row["shown"], row["taken"], row["keys_saved"]


@pytest.mark.parametrize(
    ("buffers", "counts"),
    [
        (["x = secret(1)\n"], (1, 1, 8)),
        (["x = secret\n", "x = secret(1)\n"], (1, 1, 7)),
        (["x = s\n", "x = secret(1)\n"], (1, 1, 7)),
        (["x = s\n", "x = se\n"], (1, 0, 0)),
        (["x = other\n", "x = secret(1)\n"], (1, 0, 0)),
    ],
    ids=["whole", "by words", "after a key", "typed through", "typed otherwise"],
)
def test_a_suggestion_is_taken_when_its_keys_come_at_once(recorder, buffers, counts):
    recorder.suggested("qwen", "a.py", "x = ", "secret(1)", 0.05)
    for before, after in zip(["x = \n", *buffers], buffers, strict=False):
        recorder.changed("a.py", before, after)
    assert counted(recorder) == counts
    assert b"secret" not in stats.stats_file().read_bytes()


def test_a_suggestion_that_is_typed_along_was_shown_once(recorder):
    recorder.suggested("qwen", "a.py", "", "send", 0.05)
    recorder.changed("a.py", "", "s")
    recorder.suggested("qwen", "a.py", "s", "end(to)", 0.05)
    assert counted(recorder) == (1, 0, 0)


def test_waits_are_by_model_and_language(recorder):
    for milliseconds in range(1, 101):
        recorder.suggested("/home/me/qwen.gguf", "a.ts", "", "", milliseconds / 1_000)
    recorder.flush()
    [row] = stats.report()["suggestions"]
    assert (row["model"], row["language"], row["wait_p50_ms"], row["wait_p95_ms"]) == (
        "qwen.gguf",
        "typescript",
        50,
        95,
    )


def test_several_servers_lose_no_count(recorder):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(stats.add, [{stats.Count("next_edits", "rename", "go", "shown"): 1}] * 12))
    assert stats.report()["next_edits"][0]["shown"] == 12


def test_the_command_shows_counts_and_mends_a_damaged_file(recorder, tmp_path):
    recorder.suggested("[bold]qwen", "a.py", "", "x", 0.05)
    recorder.flush()
    assert moorline(tmp_path, "stats").stdout.split("\n")[2].split() == [
        "[bold]qwen",
        "python",
        "1",
        "0",
        "0",
        "50",
        "50",
    ]
    stats.stats_file().write_bytes(b"damaged" * 100)
    assert "moorline stats --reset" in moorline(tmp_path, "stats", code=1).stderr
    assert (
        moorline(tmp_path, "stats", "--reset").stdout
        == "Every count is back to zero, and what was learned is forgotten.\n"
    )
