"""The history of edits, and following text through them."""

import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorline_server.analysis.edits import TOKEN, Diff
from moorline_server.next_edit.offer import Offer, Refusal, Rule, with_refusal
from moorline_server.session.edit_history import EditHistory

texts = st.lists(st.sampled_from(["a", "bé", " ", "\n", "\n", "(", ")", ", "]), max_size=25).map("".join)


def history_of(*versions):
    history = EditHistory()
    for before, after in pairwise(versions):
        history.record("a.py", before, after)
    return [[(line.old, line.new) for line in edit.diff.lines] for edit in history.edits]


def test_keys_on_one_line_are_one_edit():
    assert history_of("a\nb\n", "\nb\n", "x\nb\n", "xy\nb\n", "xy\nc\n") == [[("a", "xy")], [("b", "c")]]


def test_a_new_line_is_one_edit_and_a_change_inside_a_paste_is_another():
    assert history_of("a\n", "a\n \n", "a\n b\n") == [[(None, " b")]]
    assert history_of("a\n", "a\nb\nc\n", "a\nb\nd\n") == [[(None, "b"), (None, "c")], [("c", "d")]]


def test_undone_edits_are_forgotten():
    assert history_of("a\nb", "x\nb", "x\ny", "x\nb", "xz\nb") == [[("a", "xz")]]


@given(texts, texts)
def test_what_is_carried_is_the_same_text_in_the_same_order(before, after):
    diff = Diff(before, after)
    carried = [(word[0], at) for word in TOKEN.finditer(before) if (at := diff.carry(*word.span())) is not None]
    assert all(after.startswith(word, at) for word, at in carried)
    assert [at for _, at in carried] == sorted({at for _, at in carried})
    assert before != after or len(carried) == len(TOKEN.findall(before))


@pytest.mark.parametrize("letter", ["a", "語", "😀"])
def test_the_history_and_the_refusals_are_bounded_in_bytes(letter):
    history = EditHistory()
    refusals = ()
    text = letter * 300_000
    for row in range(50):
        history.record("a.py", text, text := f"{row}\n{text}")
        refusals = with_refusal(refusals, Refusal(Offer(Rule.REPEAT, row, "a.py", text, 0, 0, "x", "", ""), True))
    assert history.edits[-1].after is refusals[-1].offer.source is text
    assert 8e6 < sum(sys.getsizeof(edit.after) for edit in history.edits) < 12e6
    assert 2e6 < sum(sys.getsizeof(it.offer.source) for it in refusals) < 4e6
