"""The filters alone, on any text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorline_indexer.syntax.lexer import CLOSER_OF
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.postprocess.closers import close_what_is_open
from moorline_server.completion.postprocess.filters import postprocess

PATHS = st.sampled_from(["a.py", "a.ts", "a.yaml"])
OPENERS = st.lists(st.sampled_from("([{"), max_size=3)
BALANCED = st.recursive(
    st.sampled_from(["x", "x, y", '"(a"']),
    lambda inner: st.builds(lambda opener, it: f"f{opener}{it}{CLOSER_OF[opener]}", st.sampled_from("([{"), inner),
    max_leaves=3,
)


def between(openers, path):
    return CursorContext(path, "y = " + "".join(openers), "".join(CLOSER_OF[it] for it in reversed(openers)))


def line_after(written, context, may_replace):
    fitted = postprocess(written, context, None, may_replace=may_replace)
    return context.prefix + close_what_is_open(fitted.text, context) + context.suffix[fitted.replaces :]


@given(OPENERS, st.text("()[]{}x, ", max_size=12), PATHS, st.booleans())
def test_brackets_stay_balanced_whatever_is_written(openers, written, path, may_replace):
    line = line_after(written, between(openers, path), may_replace)
    brackets = "".join(sign for sign in line if sign in "()[]{}")
    for _ in line:
        brackets = brackets.replace("()", "").replace("[]", "").replace("{}", "")
    assert brackets == ""


@given(OPENERS, BALANCED, st.integers(0, 3), PATHS, st.booleans())
def test_a_right_text_survives_however_many_closers_it_repeats(openers, written, repeated, path, may_replace):
    context = between(openers, path)
    assert (
        line_after(written + context.suffix[:repeated], context, may_replace)
        == context.prefix + written + context.suffix
    )


@pytest.mark.parametrize(
    ("path", "code", "written", "expected", "reason"),
    [
        ("a.py", "x = $0", "1<|endoftext|>", "1", "cut at control token"),
        ("a.py", "if a:\n  $0", "if b:\n      c()", "if b:\n    c()", "fit indentation"),
        ("a.py", "if a:\n    $0", "b()\nc()", "b()", "cut at block end"),
        ("a.py", "$0\nreturn_it()", "a()\nreturn_it()", "a()", "cut at repetition"),
        ("a.py", "x = f(\n    $0\n)", "a,\n    b)", "a,\n    b", "cut at rest of line"),
        ("a.py", 'x = """\n$0\n"""', 'a"""', "a", "cut at rest of line"),
        ("a.ts", "function f() {\n  $0\n}", "a(); }", "a();", "cut at rest of line"),
        ("a.py", "$0", "a()\nif b(\n    c,\n):", "a()", "drop header without body"),
        ("a.ts", "$0", "try {", "", "drop header without body"),
    ],
)
def test_each_filter_gives_its_reason(path, code, written, expected, reason):
    fitted = postprocess(written, CursorContext(path, *code.split("$0")), None)
    assert (fitted.text, fitted.changes) == (expected, (reason,))


def test_arguments_stay_aligned_as_the_model_wrote_them():
    written = "f(a,\n          b)"
    assert postprocess(written, CursorContext("a.py", "if a:\n    x = ", ""), None).text == written
