from hypothesis import given
from hypothesis import strategies as st

from moorline_server.analysis.edits import changed_rows


def shared_start(old, new):
    return max(size for size in range(min(len(old), len(new)) + 1) if old[:size] == new[:size])


@given(parts=st.tuples(*[st.text("a\n", max_size=size) for size in (20, 4, 4, 30)]))
def test_changed_rows_are_those_that_comparing_every_line_finds(parts):
    before, after = (parts[0] + middle + parts[3] for middle in parts[1:3])
    old, new = before.split("\n"), after.split("\n")
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    assert changed_rows(before, after) == (head, len(old) - tail, len(new) - tail)
