"""What each change to a buffer is taken for."""

from itertools import pairwise

import pytest

from moorline_server.analysis.keystrokes import Habits, Key, Keystrokes


def after(*texts, ghost=""):
    """The buffer goes through these texts. `ghost` is shown at the end of the last but one."""
    keystrokes = Keystrokes().at("a.py", len(texts[0]))
    for number, (old, new) in enumerate(pairwise(texts), 2):
        if number == len(texts):
            keystrokes = keystrokes.after_reply(len(old), ghost)
        keystrokes = keystrokes.after_change("a.py", old, new, number)
    return keystrokes


@pytest.mark.parametrize(
    ("new", "key", "cursor"),
    [
        ("x = ab", Key.LETTER, 6),
        ("x = a()", Key.SIGN, 6),
        ("x = a ", Key.SPACE, 6),
        ("x = a\n    ", Key.ENTER, 10),
        ("x = ", Key.DELETION, 4),
        ("x = amount", Key.WORD, 10),
    ],
)
def test_a_change_is_one_kind_of_key(new, key, cursor):
    found = after("x = a", new)
    assert (found.keys, found.cursor, found.since_a_move) == ((key,), cursor, 1)


@pytest.mark.parametrize(
    ("new", "key", "left", "refusals"),
    [
        ("x = amount(1)", Key.TAB, "", 0),
        ("x = amount(1)\n", Key.TAB, "", 0),
        ("x = amount", Key.TAB, "(1)", 0),
        ("x = am", Key.LETTER, "ount(1)", 0),
        ("x = ab", Key.LETTER, "", 1),
        ("x = ", Key.DELETION, "", 1),
    ],
)
def test_a_suggestion_is_taken_followed_or_refused(new, key, left, refusals):
    found = after("x = a", new, ghost="mount(1)")
    assert (found.keys[0], found.ghost, found.refusals) == (key, left, refusals)
    assert (found.habits.taking > Habits().taking, found.habits.taking < Habits().taking) == (key is Key.TAB, refusals)


def test_an_edit_elsewhere_on_the_line_is_a_move_and_says_nothing_of_habits():
    found = after("total = a", "total = ab", "otal = ab")
    assert (found.keys, found.moves, found.since_a_move) == ((Key.DELETION, Key.LETTER), 1, 0)
    assert found.habits == after("total = a", "total = ab").habits


def test_only_habits_hold_where_no_key_left_the_cursor():
    found = after("x = ab", "x = a", "x = ")
    assert found.habits.deleting > Habits().deleting
    assert found.at("a.py", 4) is found
    assert (found.at("b.py", 4).keys, found.at("a.py", 40).habits) == ((), found.habits)
