"""How much of a text is offered unasked, at probabilities that make the thresholds bite."""

from dataclasses import replace

import pytest

from moorline_server.analysis.keystrokes import Habits, Key, Keystrokes
from support.scripted import suggest

NAMES = "#- a.py\nrows = total = price = count = other = 0\n"


@pytest.fixture
def offered(root, family):
    return lambda code, writes, **options: suggest(root, NAMES + code, writes, family, explicit=False, **options).text


def test_a_sure_block_is_one_suggestion(offered):
    block = "row in rows:\n    total += row * price\n    if total > count:\n        break\nprint(total, rows)"
    assert offered("for $0\n", block + "\n") == block


def test_sure_arguments_on_several_lines_take_the_place_of_the_closer(offered):
    assert offered("print($0)\n", "\n    total,\n    price,\n)\n") == "\n    total,\n    price,\n)"


def test_it_ends_at_a_doubt_that_would_risk_much(offered):
    writes = {"max(total, price) + count\n": 0.6, "max(total, price) + other\n": 0.4}
    assert offered("x = $0\n", writes) == "max(total, price)"


def test_it_goes_past_a_doubt_that_risks_little(offered):
    writes = {"max(total, price) + count\n": 0.98, "max(total, price) + other\n": 0.02}
    assert offered("x = $0\n", writes) == "max(total, price) + count"


def test_a_short_text_must_be_surer_than_a_long_one(offered):
    assert offered("x = $0\n", {"rows\n": 0.48, "count\n": 0.26, "other\n": 0.26}) == ""
    assert offered("x = $0\n", "rows\n") == "rows"
    assert offered("x = $0\n", {"rows[count]\n": 0.48, "count\n": 0.26, "other\n": 0.26}) == "rows[count]"


@pytest.mark.parametrize(("eagerness", "expected"), [(0.2, ""), (0.5, "max(total, price)"), (0.8, "max(total, price)")])
def test_eagerness_moves_the_threshold(offered, eagerness, expected):
    assert offered("x = $0\n", {"max(total, price)\n": 0.6, "count\n": 0.4}, eagerness=eagerness) == expected


def test_what_is_unlikely_is_not_shown(offered):
    assert offered("x = $0\n", {"max(total, price)\n": 0.28, "count\n": 0.24, "other\n": 0.24, "rows\n": 0.24}) == ""


def test_less_is_shown_while_the_user_deletes_and_the_model_is_not_run_for_an_untidy_one(root, family):
    writes = {"max(total, price)\n": 0.8, "count\n": 0.2}
    deleting = Keystrokes(keys=(Key.DELETION,) * 3, since_a_move=9)
    untidy = replace(deleting, habits=Habits(deleting=0.15, tabbing=0.02, taking=0.4))
    found = [
        suggest(root, NAMES + "x = $0\n", writes, family, explicit=False, keystrokes=it)
        for it in (None, deleting, untidy)
    ]
    assert [(it.text, bool(it.trace.prompt)) for it in found] == [("max(total, price)", True), ("", True), ("", False)]
    assert "the model was not run" in found[2].reason
    assert suggest(root, NAMES + "x = $0\n", writes, family, keystrokes=untidy).text == "max(total, price)"


def test_tokens_that_share_a_closer_share_its_probability(offered):
    writes = {"max(total, price)\n": 0.25, "max(total, price)\n\n": 0.25, "max(total, price), 1\n": 0.25}
    assert offered("x = $0\n", writes | {"max(total, price).real\n": 0.25}) == "max(total, price)"


def test_it_never_ends_inside_a_string_that_it_opened(offered):
    assert offered("x = $0\n", {'total, "red"\n': 0.5, 'total, "blue"\n': 0.5}) == "total,"


def test_a_later_line_is_offered_whole_or_not_at_all(offered):
    assert offered("x = $0\n", {"total + 1\nprint(price)\n": 0.5, "total + 1\nprint(count)\n": 0.5}) == "total + 1"


def test_a_header_is_not_offered_without_its_body(offered):
    writes = {"total + 1\nif price:\n    count = 1\n": 0.5, "total + 1\nif price:\n    other = 1\n": 0.5}
    assert offered("x = $0\n", writes) == "total + 1"


def test_an_unconfirmed_name_is_doubted_unless_the_model_is_sure(offered):
    code = "def f(thing):\n    return thing.$0\n"
    assert offered(code, "quilt_stitch()\n") == "quilt_stitch()"
    assert offered(code, {"quilt_stitch()\n": 0.55, "knit()\n": 0.45}) == ""
    assert offered(code, {"quilt_stitch()\n": 0.55, "knit()\n": 0.45}, unverified_penalty=0) == "quilt_stitch()"


@pytest.mark.parametrize(
    ("code", "start", "expected"),
    [
        ("x = $0", "total * price ==", "total * price"),
        ("x = abs($0)", "total * price +", "total * price"),
        ("x = $0;", "total * price and", "total * price"),
        ("if $0:", "total * price.real,", "total * price.real"),
        ("$0", "subtotal =", "subtotal ="),
    ],
)
def test_a_text_that_ends_at_a_doubt_leaves_no_sign_dangling(offered, code, start, expected):
    assert offered(code + "\n", {f"{start} count\n": 0.5, f"{start} other\n": 0.5}, retrieval=False) == expected


def test_a_doubt_inside_a_new_bracket_ends_it_before_the_bracket(offered):
    assert offered("x = $0\n", {"sorted(total, count)\n": 0.5, "sorted(total, other)\n": 0.5}) == "sorted"
