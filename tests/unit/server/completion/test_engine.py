"""The whole engine, with a scripted model in each real vocabulary."""

import pytest

from moorline_server.completion.explain import markdown_of
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from support.scripted import accepted, engine_for, suggest
from support.workspaces import write

MAIL = "#- mail.py\nclass Outbox:\n    def send_message(self, to): ...\n#- shop/cart.py\nclass Cart: ...\n"


@pytest.mark.parametrize(
    ("code", "writes", "expected"),
    [
        ("x = 1\nprint($0)", "x)\n", "x"),
        ("x = 1\nprint($0)", "len(x)\n", "len(x)"),
        ("x = 1\nprint($0)", "len(x))\n", "len(x)"),
        ('print("a$0")', 'b")\n', "b"),
        ("def f(x):\n    $0", " return x\n", "return x"),
        ("def f(x):\n\t$0", " return x\n", "return x"),
        ("def f(x):\n   $0", " return x\n", "return x"),
        ("def f(x):\n\t$0", "if x:\n\t    return 1\n\treturn 2\nprint(3)\n", "if x:\n\t\treturn 1\n\treturn 2"),
        ("def f(x):$0", "\n    x += 1\n    return x\n\nprint(1)\n", "\n    x += 1\n    return x"),
        ("def f(x):\n    $0\n    return x", "x += 1\n    x *= 2\n", "x += 1"),
        ("def f(x):\n    $0\nprint(1)", "x += 1\n    x *= 2\n", "x += 1\n    x *= 2"),
        ("total = 1\n$0\nprint(total, 2)", "print(total, 1)\n", "print(total, 1)"),
        ("total = 1\n$0\nprint(total)", "print(total)\n", ""),
        ("x = $0", "1<|fim_middle|>2\n", "1"),
        ("key = $0", '"********"\n', '""'),
        ("x = $0", "1\ny = 2\n", "1"),
        ("x = 1\n$0", "fresh_name = [n for n in range(x)]\n", "fresh_name = [n for n in range(x)]"),
        ("class A:\n    def f(self):\n        self.$0", "fresh = 1\n", "fresh = 1"),
        ("class A:\n    def __getattr__(self, n): ...\nA().$0", "anything()\n", "anything()"),
        ("x = 1\n$0", "try:\n    x += 1\nexcept KeyError:\n    pass\n", "try:\n    x += 1\nexcept KeyError:\n    pass"),
        ("x = 1\n$0", "try:\n    made_up(x)\n", ""),
    ],
)
def test_a_text_that_can_only_be_inserted_fits_its_place(root, family, code, writes, expected):
    context = write(root, f"#- a.py\n{code}\n")
    request = Request(context, is_explicit=True, may_replace=False)
    (best, *_) = engine_for(root, context, writes, family).suggest(request, Stop()).choices or [None]
    assert (best.text if best else "", best.replaces if best else 0) == (expected, 0)


@pytest.mark.parametrize("explicit", [False, True], ids=["typing", "asking"])
@pytest.mark.parametrize(
    ("path", "code", "writes", "expected"),
    [
        ("a.py", "total = 1\nif $0:\n    pass", "total > 100:\n", "if total > 100:$0"),
        ("a.py", "rows = []\nif any($0)", "rows) and rows[0]:\n", "if any(rows) and rows[0]:$0"),
        ("a.py", "rows = []\nif any($0):\n    pass", "rows) and rows[0]:\n", "if any(rows) and rows[0]:$0"),
        ("a.py", "n = 1\nx = [\n    $0,\n]", "n + 100,\n]\n", "    n + 100,$0"),
        ("a.py", "n = 1\nx = max(n, ke$0=abs)", "y_and_more=abs)\n", None),
        ("a.py", "price = n = 1\nx = $0 * n", "price * n\n", "x = price$0 * n"),
        ("a.py", "price = n = 1\nx = max($0n, 2)", "price, n, 2)\n", "x = max(price, $0n, 2)"),
        ("a.py", "price = 1\nx = max(abs($0, 2)", "price), 2)\n", "x = max(abs(price)$0, 2)"),
        ("a.py", 'c = {"SECRET_KEY": 1}\nx = c["SEC$0"]', 'RET_KEY"]\n', 'x = c["SECRET_KEY"]$0'),
        ("a.py", 'a = "no such user"\nb = "no s$0"', 'uch user"\n', 'b = "no such user"$0'),
        ("a.py", 'folder = 1\nprint(f"Wrote it to {fo$0}")', 'lder}")\n', 'print(f"Wrote it to {folder}")$0'),
        ("a.ts", "let folder;\nf(`Wrote it to ${fo$0}`);", "lder}`);\n", "f(`Wrote it to ${folder}`);$0"),
        ("a.js", "let total;\nlet a = $0;", "total + 1;\n", "let a = total + 1;$0"),
        ("a.yaml", 'restart: "$0"', 'always"\n', 'restart: "always"$0'),
        ("a.toml", "name = '$0'", "garden'\n", "name = 'garden'$0"),
        (
            "a.tsx",
            "let save;\n<button $0></button>",
            "onClick={save}>Save</button>\n",
            "<button onClick={save}$0></button>",
        ),
        ("a.html", "<p>Don't $0</p>", "forget it</p>\n", "<p>Don't forget it$0</p>"),
    ],
)
def test_nothing_after_the_cursor_is_doubled(root, family, explicit, path, code, writes, expected):
    lines = accepted(root, f"#- {path}\n{code}\n", writes, family, explicit=explicit, retrieval=False).split("\n")
    assert [line for line in lines if "$0" in line] == [expected or "x = max(n, key_and_more$0=abs)"]
    assert len(lines) == code.count("\n") + 1


@pytest.mark.parametrize(
    ("path", "code", "writes", "expected"),
    [
        ("Makefile", "a:\n\tcc a.c\n\nclean:\n$0", "\trm -f a\n", "\trm -f a"),
        ("a.go", "func f(a int) int {$0\n}", "\n\treturn a\n}\n", "\n\treturn a"),
        ("a.sh", "if a; then\n\tb\nfi\nf() {$0\n}", "\n    echo hi\n}\n", "\n\techo hi"),
    ],
)
def test_a_files_tabs_stay_tabs(root, family, path, code, writes, expected):
    assert suggest(root, f"#- {path}\n{code}\n", writes, family).text == expected


@pytest.mark.parametrize(
    ("code", "writes", "invented"),
    [
        ("from mail import Outbox\nOutbox().$0", "send_msg(1)\n", "send_msg"),
        ("from shop.$0", "basket import Cart\n", "basket"),
        ("from shop.cart import $0", "Trolley\n", "Trolley"),
        ("import json\njson.$0", "serialise(1)\n", "serialise"),
        ("x = Outb$0", "(1)\n", "(1)"),
        ("x = $0", "compute_total(1)\n", "compute_total"),
        ("x = $0", 'f"{made_up.title()}"\n', "made_up"),
        ("from mail import Outbox\nOutbox().send_message($0", "recipient=1)\n", "recipient"),
    ],
)
def test_a_name_that_does_not_exist_is_not_offered(root, family, code, writes, invented):
    fixture = f"{MAIL}#- a.py\n{code}\n"
    assert invented in suggest(root, fixture, writes, family, retrieval=False).text
    assert invented not in suggest(root, fixture, writes, family).text
    assert invented not in suggest(root, fixture, writes, family, explicit=False).text


@pytest.mark.parametrize(
    ("code", "writes"),
    [("def f(keep_case): ...\nf(ke$0=True)", "ep_case"), ("x = [$0 for row in range(3)]", "row.real")],
)
def test_the_rest_of_the_line_tells_how_a_name_is_used(root, family, code, writes):
    assert suggest(root, f"#- a.py\n{code}\n", writes, family, explicit=False).text == writes


@pytest.mark.parametrize("lead", ["", "run = "])
def test_a_real_member_takes_the_place_of_an_invented_one(root, family, lead):
    fixture = f"{MAIL}#- a.py\nfrom mail import Outbox\nbox = Outbox()\n{lead}box.$0\n"
    assert suggest(root, fixture, "push_letter(1)\n", family).text.startswith("send_message")


def test_a_real_member_beats_a_likelier_invented_one_while_typing(root, family):
    fixture = f"{MAIL}#- a.py\nfrom mail import Outbox\nbox = Outbox()\nrun = box.$0\n"
    writes = {"push(box)\n": 0.55, "send_message(box)\n": 0.45}
    assert suggest(root, fixture, writes, family, explicit=False, eagerness=0.8).text == "send_message(box)"


def test_a_name_whose_characters_span_tokens_is_written_and_checked(root, family):
    fixture = "#- a.py\ndef गिनती(a):\n    return a\n\n\nz = $0\n"
    assert suggest(root, fixture, "गिनती(5)\n", family, explicit=False).text == "गिनती(5)"
    assert "गिनत(" not in suggest(root, fixture, "गिनत(5)\n", family).text


def test_a_half_typed_name_from_another_file_is_finished_whatever_the_model_wants(root, family):
    assert suggest(root, f"{MAIL}#- a.py\nx = Outb$0\n", "(1)\n", family).text.startswith("ox")


def test_any_text_file_completes(root, family):
    assert suggest(root, "#- a.yaml\nname: $0\n", "it's (fine)\n", family).text == "it's (fine)"


@pytest.mark.parametrize(("opener", "closer"), ["()", "[]"])
def test_empty_brackets_are_filled_though_the_model_would_rather_break_the_line(root, family, opener, closer):
    writes = {"\n    1\n": 0.8, f"12{closer}\n": 0.2}
    assert accepted(root, f"#- a.py\ny = abs{opener}$0{closer}\n", writes, family) == f"y = abs{opener}12{closer}$0"


def test_a_workspace_name_brings_its_import(root, family):
    found = suggest(root, f"{MAIL}#- a.py\ncart = $0\n", "Cart()\n", family)
    assert found.choices[0].imports == ("from shop.cart import Cart",)


@pytest.mark.parametrize(
    ("path", "code", "is_silent"),
    [
        ("a.py", "# the $0", True),
        ("a.sh", "# the $0", True),
        ("a.py", 'x = "the $0', True),
        ("a.py", 'def f():\n    """$0', False),
        ("a.py", "x = $0", False),
    ],
)
def test_automatic_requests_are_silent_in_prose(root, path, code, is_silent):
    assert (suggest(root, f"#- {path}\n{code}\n", "print\n", explicit=False).text == "") == is_silent
    assert suggest(root, f"#- {path}\n{code}\n", "print\n").text.startswith("print")


@pytest.mark.parametrize(
    ("code", "writes", "cause"),
    [
        ("import json\nx = $0", "json.serialise(1)\n", "does not exist here"),
        ("import json\nx = json.$0", "serialise(1)\n", "does not exist here"),
        ("x = 1\n$0", "# add one\n", "a comment"),
        ("x = $0", {"len(a)\n": 0.3, "abs(a)\n": 0.3, "int(a)\n": 0.3}, "not sure enough"),
        ("x = $0", {"len([1])\n": 0.4, "len(())\n": 0.3, "len({})\n": 0.3}, "not sure enough"),
        ("x = 1\n$0\nprint(x)", "print(x)\n", "cut at repetition"),
        ("x = 1$0", "", "nothing to add"),
        ("x = $0", "1\n", "too short"),
    ],
)
def test_explain_gives_the_true_cause(root, family, code, writes, cause):
    assert cause in markdown_of(suggest(root, f"#- a.py\n{code}\n", writes, family, explicit=False))


def test_explain_shows_a_path_as_it_is_typed(root):
    found = suggest(root, "#- shop/__init__.py\ndef pay(n): ...\n#- a.py\nfrom shop import pay\npay($0\n", "")
    assert "`shop/__init__.py:1-1` pay (" in markdown_of(found)
