"""The benchmarks' own arithmetic, on completers whose right score is known."""

import pytest

from benchmarks.completion.holes import invents_a_name
from benchmarks.completion.punching import punch
from benchmarks.completion.replay import replay
from benchmarks.harness.completer import Ghost, Replies
from benchmarks.harness.releases import steps_between
from benchmarks.harness.typist import Place, Typist, fits


class Scripted:
    """Suggests a text wherever the cursor's line is a given one."""

    def __init__(self, suggestions):
        self.suggestions = suggestions

    def edit(self, path, text): ...

    def settle(self): ...

    def ask(self, prefix):
        replies = Replies(prefix)
        replies.add(Ghost(self.suggestions.get(prefix.rpartition("\n")[2].strip(), "")))
        return replies


@pytest.mark.parametrize(
    ("suggestions", "saved", "net"),
    [
        ({}, 0, 0),
        ({"": "return total + count"}, 95, 85),  # one Tab and two keys of reading, for twenty keys
        ({"": "return nothing"}, 0, -5),
        ({"": "return tot"}, 0, -5),
        ({"": "raise", "r": "eturn total + count"}, 90, 75),
    ],
)
def test_replay_counts_keys(root, suggestions, saved, net):
    old, new = ({"a.py": ["def f(total, count):", *body, ""]} for body in ([], ["    return total + count"]))
    typist = Typist(is_patient=True)
    replay(Scripted(suggestions), root, old, steps_between(old, new), {0}, typist)
    assert [typist.report()[name] for name in ("keys", "keys_saved_pct", "net_saved_pct")] == [20, saved, net]
    assert (root / "a.py").read_text() == "\n".join(new["a.py"])


@pytest.mark.parametrize(
    ("ghost", "is_taken"), [(Ghost("rows)", 1), True), (Ghost("rows"), True), (Ghost("rows)"), False)]
)
def test_a_suggestion_may_not_leave_the_editors_closer_over(ghost, is_taken):
    assert fits(Place("added", "a.py", "", "len(rows)", "\n", 9), "len(", ghost) == is_taken


@pytest.mark.parametrize(
    ("suggestion", "is_invented"), [("send(1)", False), ("post(1)", True), ("fresh = 1", False), ("send('a.b')", False)]
)
def test_a_name_is_invented_if_the_package_never_spells_it(suggestion, is_invented):
    assert invents_a_name("box.", suggestion, {"box", "send"}) == is_invented


def test_a_punched_line_is_nowhere_on_disk(root):
    (root / "a.py").write_text("def f(rows):\n    total = sum(rows) + 1\n    return 2\n")
    (hole,) = punch(root, 1, seed=1)
    assert (root / "a.py").read_text() == "def f(rows):\n    pass\n"
    assert hole.buffer()[0] + hole.truth == "def f(rows):\n    total = sum(rows) + 1"
