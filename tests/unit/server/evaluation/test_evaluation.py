import pytest

from moorline_server.analysis.context import CursorContext
from moorline_server.evaluation.hiding import Case, hide_lines
from moorline_server.evaluation.page import page_of
from moorline_server.evaluation.scoring import Outcome, edit_distance, invents_a_name, summarise
from moorline_server.evaluation.trial import Trial, recommend
from support.workspaces import write

CASE = Case(CursorContext("a.py", "x = ", ""), "<b>()")


def trial(name, right, milliseconds, count=10):
    outcomes = [Outcome(CASE, "<b>()" if number < right else "", milliseconds, False) for number in range(count)]
    return Trial(name, outcomes, outcomes[::-1])


def test_lines_are_hidden_in_every_language(root):
    bodies = {
        "a.js": "function f()",
        "a.ts": "function f()",
        "a.tsx": "function f()",
        "a.go": "func f()",
        "a.rs": "fn f()",
        "a.c": "void f()",
        "a.cpp": "void f()",
    }
    write(root, "".join(f"#- {path}\n{header} {{\n  hidden_call(1, 2);\n}}\n" for path, header in bodies.items()))
    write(
        root, "#- A.java\nclass A {\nvoid f() {\n  hidden_call(1, 2);\n}\n}\n#- a.py\ndef f():\n    hidden_call(1, 2)\n"
    )
    copy = hide_lines(root, (), root.parent / "copy", 99, 0)
    assert len({case.context.language for case in copy.cases}) == 9
    assert all("hidden_call(1, 2)" in case.context.line_prefix + case.truth for case in copy.cases)
    assert not any(b"hidden" in file.read_bytes() for file in (root.parent / "copy").iterdir())


def test_figures_and_their_intervals():
    figures = summarise(trial("m", 8, 5).with_retrieval)
    assert (figures["exact_pct"], figures["exact_pct_interval"]) == (80, [49.0, 94.3])
    assert edit_distance("kitten", "sitting") == 3


@pytest.mark.parametrize(("right", "interval"), [(0, [-16.3, 16.3]), (4, [-49.0, 49.0])])
def test_a_tie_with_retrieval_off_is_not_certain(right, interval):
    figures = trial("m", right, 5).figures
    assert (figures["gain_points"], figures["gain_points_interval"], figures["hurt"]) == (0, interval, right)


@pytest.mark.parametrize(
    ("text", "invents"), [("known()", False), ("made_up()", True), ("os.getpid()", False), ("'a.b()'", False)]
)
def test_invented_names(text, invents):
    assert invents_a_name(CASE, text, {"known"}) == invents


def test_the_best_model_that_is_quick_enough_is_recommended():
    assert recommend([trial("small", 3, 300), trial("middle", 5, 900), trial("large", 9, 9_000)])[0].model == "middle"


@pytest.mark.parametrize(
    ("count", "names", "advice"),
    [
        (10, "a", "So few lines (10) show nothing"),
        (10, "ab", "So few lines (10) show nothing"),
        (100, "a", "a does not answer within 2 s here."),
        (100, "ab", "Use a: nothing measured answers within 2 s here, and it is the quickest."),
    ],
)
def test_advice_claims_no_more_than_the_trial_shows(count, names, advice):
    _, given = recommend([trial(name, 3, 9_000, count) for name in names])
    assert given.startswith(advice)
    assert ("quickest" in given) == ("quickest" in advice)


def test_the_page_shows_code_as_text():
    page = page_of("<i>", [trial("m", 2, 5)], "Use m.")
    assert "&lt;b&gt;()" in page
    assert "<b>" not in page
    assert "<i>" not in page
