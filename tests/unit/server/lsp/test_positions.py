import re

from hypothesis import given
from hypothesis import strategies as st

from moorline_server.lsp.positions import column_of, offset_of, units_of

ENCODINGS = st.sampled_from(["utf-8", "utf-16", "utf-32"])


@given(st.text("aμ😀\f\u2028\ud800"), ENCODINGS)
def test_columns_convert_there_and_back(line, encoding):
    for column in range(len(line) + 1):
        assert column_of(line, units_of(line[:column], encoding), encoding) == column
    assert column_of(line, 10**6, encoding) == len(line)


@given(st.lists(st.sampled_from(["a", "😀", "\f", "\u2028", "\r\n", "a\n", "\ra"])), ENCODINGS)
def test_offsets_convert_there_and_back(parts, encoding):
    for count in range(len(parts) + 1):
        lines = re.split(r"\r\n|\r|\n", before := "".join(parts[:count]))
        assert offset_of("".join(parts), len(lines) - 1, units_of(lines[-1], encoding), encoding) == len(before)
