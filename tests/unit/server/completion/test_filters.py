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


@pytest.mark.parametrize(
    ("path", "code", "written"),
    [
        ("a.py", "def login(password, $0", "*rest, **options):"),
        ("a.py", "token = $0", "count * 2 ** 8"),
        ("a.py", "secrets = $0", 'glob("**/*.py")'),
        ("a.py", "pattern = $0", 'r"password=.*"'),
        ("a.py", 'print("********")\nrun()\nprint($0', '"********")'),
        ("a.ts", "import $0", '* as token from "token";'),
        ("a.go", "func f(secret $0", "***string) {"),
    ],
)
def test_stars_that_are_no_mask_stay(path, code, written):
    assert postprocess(written, CursorContext(path, *code.split("$0")), None).text == written


@pytest.mark.parametrize(
    ("path", "code", "written", "expected"),
    [
        ("a.py", "x = rows$0[0]", "[1]", ""),
        ("a.py", "f(na$0=1)", "me=2)", "me"),
        ("a.py", "total$0 += 1", " = 2", ""),
        ("a.py", "for $0 in rows:", "row in lines:", "row"),
        ("a.py", "if $0 > 3:", "count:", "count"),
        ("a.py", "f($0).strip()", "a).lower()", "a)"),
        ("a.py", "x = $0price * n", "cost * m", "cost * "),
        ("a.py", "$0    return x", "    run()", ""),
        ("a.ts", "api.$0.get(a);", "users.post(b);", "users"),
        ("a.ts", "api.$0read(a);", "v2.read(b);", "v2."),
        ("a.ts", "useState$0<string>(a);", "<number>(0);", ""),
        ("a.ts", "f({ na$0: 1 });", "me: 2", "me"),
        ("a.ts", "for ($0; i < n; i++) {", "let i = 0; i < 9; i++) {", "let i = 0"),
        ("a.go", "p := Point$0{1, 2}", "{3, 4}", ""),
        ("a.go", "func re$0(a int) {", "ad(b string) error {", "ad"),
        # These belong before what follows.
        ("a.py", "x = $0.strip()", "name.lower()", "name.lower()"),
        ("a.py", "x = $0(a + b)", "f(1) * ", "f(1) * "),
        ("a.py", "if $0 > 3:", "a > 5 and b", "a > 5 and b"),
        ("a.py", "f($0=1)", "a=2, b", "a=2, b"),
        ("a.py", "x = [$0 for a in b]", "f(a)", "f(a)"),
        ("a.ts", "x = $0 // why", "f(a);", "f(a);"),
        ("a.ts", "f($0 => 1);", "(a = 1)", "(a = 1)"),
    ],
)
def test_a_text_stops_where_it_would_rewrite_the_rest_of_the_line(path, code, written, expected):
    assert postprocess(written, CursorContext(path, *code.split("$0")), None).text == expected


@pytest.mark.parametrize(
    ("code", "written", "expected"),
    [
        ('a = get("a")\nb = int(read("b"))\n\n$0', 'a = get("a")', ""),
        ('get("$0")\nget("a")\nget("b")', "b", ""),
        ("import os.path\nimport sys\n$0", "import os.path", ""),
        ('$0\nget("a")\nget("b")', 'get("c")\nget("b")', 'get("c")'),
        ('x = {\n    "a": 1,\n    "b": 2,\n    $0\n}', '"a": 1,', ""),
        # Real code repeats these.
        ("assert box.is_empty\nbox.put(1)\n$0", "assert box.is_empty", "assert box.is_empty"),
        ('out.append("")\nout.append(title)\n$0', 'out.append("")', 'out.append("")'),
        ("out.newline()\n$0", "out.newline()", "out.newline()"),
        ("x = [\n    (0, 1),\n    $0\n]", "(0, 1),", "(0, 1),"),
        ("if a:\n    return None\nif b:\n    $0", "return None", "return None"),
    ],
)
def test_a_line_is_a_copy_only_among_lines_of_its_kind(code, written, expected):
    assert postprocess(written, CursorContext("a.py", *code.split("$0")), None).text == expected


@pytest.mark.parametrize(("path", "comment"), [("a.py", "  # é"), ("a.ts", " // é")])
def test_a_comment_after_the_closer_does_not_cut_the_text(path, comment):
    context = CursorContext(path, "y = sorted(", f"){comment}")
    assert line_after("rows) + more", context, True) == f"y = sorted(rows) + more{comment}"
