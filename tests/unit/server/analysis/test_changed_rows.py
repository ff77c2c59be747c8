import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorline_server.analysis import edits


@pytest.mark.parametrize("block", [1, 2, 5])
@given(parts=st.tuples(*[st.text("a\n", max_size=size) for size in (20, 4, 4, 30)]))
def test_comparing_in_blocks_finds_the_rows_that_comparing_every_line_does(block, parts):
    before, after = (parts[0] + middle + parts[3] for middle in parts[1:3])
    old, new = before.split("\n"), after.split("\n")
    head, tail = edits.shared_ends(old, new)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(edits, "_BLOCK", block)
        assert edits.changed_rows(before, after) == (head, len(old) - tail, len(new) - tail)
