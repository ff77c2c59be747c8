"""What becomes of offers that the user does not want."""

import pytest

from moorline_server.analysis.snapshot import Snapshot
from moorline_server.models.backend import StoppedError
from support.editing import User

USES = "#- a.py\ndef f(size):\n" + "".join(f"    use_{n}(size)\n" for n in range(4)) + "x = 1\ny = 1\n"


@pytest.fixture
def user(root):
    (user := User(root, USES)).retype("a.py", "(size", "(width")
    return user


def test_a_dismissed_offer_never_comes_back(user):
    assert user.dismiss().row == 1
    user.set("a.py", "import os\n" + user.text("a.py"))
    assert user.accept_all() == [f"a.py: use_{n}(width)" for n in (1, 2, 3)]


def test_dismissals_skip_their_sites_and_never_hide_the_rest(user):
    assert [user.dismiss().row, user.dismiss().row] == [1, 2]
    assert user.counted.count("dismissed") == 2
    assert user.accept_all() == [f"a.py: use_{n}(width)" for n in (2, 3)]
    assert user.change.counts == {"total": 4, "done": 2, "sure": 0, "skipped": 2, "unsure": 0, "manual": 0}
    user.plan("resume")
    assert user.accept_all() == [f"a.py: use_{n}(width)" for n in (0, 1)]
    assert user.change.is_finished


def test_undoing_an_offer_refuses_it(user):
    offer = user.accept()
    user.set("a.py", offer.source)
    assert user.ask().row == 2


def test_undoing_the_rename_ends_it(user, root):
    user.set("a.py", (root / "a.py").read_text())
    assert user.ask() is None


def test_a_change_that_is_passed_over_twice_pauses_until_it_is_resumed(user):
    for old, new in (("x = 1", "x = 2"), ("y = 1", "y = 3")):
        assert user.ask().text == "width"
        user.retype("a.py", old, new)
    for number in range(30):
        assert user.ask() is None
        user.set("a.py", f"z{number} = 1\n" + user.text("a.py"))
    assert user.change.is_paused
    user.plan("resume")
    assert len(user.accept_all()) == 4


def test_an_offer_that_was_passed_over_returns_once_another_is_taken(user):
    assert user.ask().row == 1
    user.retype("a.py", "x = 1", "x = 2")
    assert sorted(user.accept_all()) == [f"a.py: use_{n}(width)" for n in range(4)]


def test_the_only_offer_follows_its_line_after_an_edit_elsewhere(root):
    user = User(root, "#- a.py\ndef f(size):\n    return size\n")
    user.retype("a.py", "(size", "(width")
    assert user.ask().row == 1
    user.set("a.py", "x = 1\n" + user.text("a.py"))
    assert user.ask().row == 2


def test_typing_on_is_no_refusal(user):
    for old, new in (("width", "width_"), ("width_", "width_m"), ("width_m", "width_mm")):
        user.ask()
        user.retype("a.py", old, new)
    assert len(user.accept_all()) == 4


def test_the_reverse_of_a_change_is_not_offered_where_it_was_made(root):
    user = User(root, "#- a.py\nlog.warning(text)\nx = 1\nlog.critical(text)\n")
    user.retype("a.py", "critical", "warning")
    user.retype("a.py", "warning", "critical")
    assert user.ask() is None


def test_ghost_text_comes_first_and_a_key_ends_the_search(user):
    with user.editor.giving_way():
        search = user.editor.find(user.project, "a.py", user.text("a.py"), 0, Snapshot())
        with pytest.raises(TimeoutError):
            search.result(0.2)
        user.retype("a.py", "width", "widths")
    with pytest.raises(StoppedError):
        search.result()
    assert user.ask().text == "widths"
