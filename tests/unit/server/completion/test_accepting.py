"""Accepting a suggestion never makes the line worse than typing the same text would."""

import pytest

from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from support.scripted import accepted, engine_for, suggest
from support.workspaces import write

SECRET = "x7Kq2mVt9Lz4"
STARS = "*" * len(SECRET)

typing_and_asking = pytest.mark.parametrize("explicit", [False, True], ids=["typing", "asking"])


def lines_after(root, family, path, code, writes, **options):
    """The lines that stand in the place of the cursor's after one Tab."""
    above, below = (part.split("\n") for part in code.split("$0"))
    text = accepted(root, f"#- {path}\n{code}\n", writes, family, **{"retrieval": False, **options})
    lines = text.replace("$0", "").split("\n")
    return "\n".join(lines[len(above) - 1 : len(lines) - len(below) + 1])


@typing_and_asking
@pytest.mark.parametrize(
    ("path", "code", "writes"),
    [
        ("a.py", f'dict(password="{SECRET}")\ndict(password="{SECRET}", a=1)\ndict(password="$0', f'{STARS}")\n'),
        ("a.py", 'dict(password="$0")', '***")\n'),
        ("a.py", 'dict(password="*********$0")', '***", user=1)\n'),
        ("a.py", "url = $0", f'"postgres://me:{STARS}@host/db"\n'),
        ("a.ts", "const headers = { Authorization: $0 };", f'"Bearer {STARS}" }};\n'),
        ("a.ts", "const apiKey = `$0`;", "***`;\n"),
        ("a.go", "func f() {\n\ttoken := $0\n}", f'"ghp_{STARS}"\n'),
        ("a.go", 'func f() {\n\tlogin("me", "$0")\n}', '****")\n'),
        ("a.yaml", "db:\n  password: $0", f"{STARS}\n"),
        ("a.sh", "export API_TOKEN=$0", "***\n"),
    ],
)
def test_a_mask_is_never_suggested(root, family, explicit, path, code, writes):
    typed = code.split("$0")[0].rpartition("\n")[2]
    assert lines_after(root, family, path, code, writes, explicit=explicit).count("*") == typed.count("*")


def test_a_mask_is_not_suggested_where_text_can_only_be_inserted(root, family):
    """As `moorline complete` and the completion list ask, alternatives included."""
    context = write(root, f'#- a.py\ndict(password="{SECRET}")\ndict(user=1, password="$0\n')
    engine = engine_for(root, context, {f'{STARS}")\n': 0.6, '**")\n': 0.3, 'other")\n': 0.1}, family)
    choices = engine.suggest(Request(context, is_explicit=True, may_replace=False), Stop()).choices
    assert [it.text for it in choices if "*" in it.text] == []


@typing_and_asking
@pytest.mark.parametrize(
    ("path", "code", "writes", "expected"),
    [
        ("a.ts", 'api.readOne$0("orders");', '("users");\n', 'api.readOne("orders");'),
        ("a.ts", 'api.readOne$0("orders");', '("users").then(show);\n', 'api.readOne("orders");'),
        ("a.ts", 'api.$0("orders");', 'readOne("users");\n', 'api.readOne("orders");'),
        ("a.ts", 'const $0 = read("a");', 'orders = read("b");\n', 'const orders = read("a");'),
        ("a.py", 'api.read$0("orders")', '_one("users")\n', 'api.read_one("orders")'),
        ("a.py", 'api.read$0_one("orders")', '("users")\n', 'api.read_one("orders")'),
        ("a.py", 'api$0.read("orders")', '.read("users")\n', 'api.read("orders")'),
        ("a.py", 'api$0.read("orders")', '.client.read("users")\n', 'api.client.read("orders")'),
        ("a.py", "def fetch$0(self):\n    pass", "_all(self, rows):\n", "def fetch_all(self):"),
        ("a.py", "if $0 > 3:\n    pass", "count > 5:\n", "if count > 3:"),
        ("a.go", 'rows$0 := api.Read("a")', ', err := api.Read("b")\n', 'rows, err := api.Read("a")'),
        ("a.go", 'api.ReadOne$0("orders")', '("users")\n', 'api.ReadOne("orders")'),
    ],
)
def test_a_retyped_name_does_not_double_what_follows_it(root, family, explicit, path, code, writes, expected):
    assert lines_after(root, family, path, code, writes, explicit=explicit) == expected


@typing_and_asking
@pytest.mark.parametrize(
    ("path", "line", "around"),
    [
        ("a.py", '    {0} = config.get("{0}")', "def f(config):\n{}"),
        ("a.ts", '  const {0} = config.get("{0}");', "function f(config) {{\n{}\n}}"),
        ("a.go", '\tconfig.Get("{0}")', "func f() {{\n{}\n}}"),
    ],
)
@pytest.mark.parametrize(("row", "copied"), [(0, 0), (0, 2), (3, 2), (3, 0)])
def test_a_new_line_is_not_a_copy_of_a_neighbour(root, family, explicit, path, line, around, row, copied):
    lines = [line.format(name) for name in ("host", "port", "user")]
    copy = lines[copied].strip()
    lines.insert(row, lines[copied].replace(copy, "$0"))
    code = around.format("\n".join(lines))
    assert lines_after(root, family, path, code, copy + "\n", explicit=explicit).strip() != copy


@pytest.mark.parametrize("copied", ["host", "user"])
def test_no_start_of_a_copy_is_shown_while_it_grows(root, family, copied):
    lines = "".join(f'    {name} = config.get("{name}")\n' for name in ("host", "port", "user"))
    context = write(root, f"#- a.py\ndef f(config):\n    $0\n{lines}")
    seen = []
    engine = engine_for(root, context, f'{copied} = config.get("{copied}")\n', family, retrieval=False)
    engine.suggest(Request(context, is_explicit=False), Stop(), seen.append)
    assert {it.text for it in seen} == {""}


@pytest.mark.parametrize(
    ("path", "code", "writes", "expected"),
    [
        ("a.ts", "const a = $0", "z.object({", "const a = z.object"),
        ("a.ts", "const a = $0", {"z.object({\n  a: 1,\n});\n": 0.34, "z.object({\n  b: 2,\n});\n": 0.33, "z.object({\n  c: 3,\n});\n": 0.33}, "const a = z.object"),
        ("a.ts", "$0", "if (isReady) {", "if (isReady)"),
        ("a.py", "x = $0", {"compute(alpha)\n": 0.34, "compute(beta)\n": 0.33, "compute(gamma)\n": 0.33}, "x = compute"),
        ("a.py", "print($0)", "compute(", "print(compute)"),
        ("a.go", "func f() {\n\t$0\n}", "for index := range rows {", "\tfor index := range rows"),
        ("a.go", "func f() {\n\trow := $0\n}", "records[", "\trow := records"),
    ],
)  # fmt: skip
def test_a_text_ends_before_a_bracket_that_it_would_leave_open(root, family, path, code, writes, expected):
    code = "x\n" + code
    assert lines_after(root, family, path, code, writes, explicit=False) == expected


@pytest.mark.parametrize(
    ("path", "code", "writes", "expected"),
    [
        ("a.ts", "const a = $0", "z.object({", "const a = z.object({})"),
        ("a.py", "print($0)", "compute(", "print(compute())"),
        ("a.go", "row := $0", "records[", "row := records[]"),
    ],
)
def test_a_text_that_was_asked_for_is_closed(root, family, path, code, writes, expected):
    assert lines_after(root, family, path, code, writes) == expected


@typing_and_asking
@pytest.mark.parametrize(
    ("path", "above", "line", "below"),
    [
        ("a.py", "def f(total):\n    total += 1", "    return total", ""),
        ("a.py", "def f(total):", "    return total", ""),
        ("a.py", "def f(total):\n    for n in range(3):\n        total += n\n", "    return total", "\n\n\nf(1)"),
        ("a.py", "class A:\n    def f(self, total):\n        print(1)", "        total += 100", "\n        return"),
        ("a.py", "def f(total):\n    if total:", "        return total", ""),
        ("a.ts", "function f(total) {\n    total += 1;", "    return total;", "\n}"),
        ("a.go", "func f(total int) int {\n\tif total > 0 {\n\t\ttotal++", "\t\treturn total", "\n\t}\n}"),
    ],
)
def test_an_empty_line_is_indented_once_wherever_the_cursor_stands(root, family, explicit, path, above, line, below):
    indent = line[: -len(line.lstrip())]
    half = len(indent) // 2
    for typed, ahead in [("", ""), ("", indent), (indent[:half], ""), (indent[:half], indent[half:])]:
        code = f"{above}\n{typed}$0{ahead}{below}"
        context = write(root, f"#- {path}\n{code}\n")
        # The model may write what is missing of the indentation, or all of it again.
        for writes in {line.removeprefix(typed), line}:
            engine = engine_for(root, context, writes + "\n", family)
            (choice, *_) = engine.suggest(Request(context, explicit), Stop()).choices
            assert typed + choice.text + ahead[choice.replaces :] == line, code


def test_the_model_starts_the_first_line_of_a_block_inside_it(root):
    found = suggest(root, "#- a.py\ndef f(total):\n    if total:\n$0\n", "        return total\n", "smollm2")
    assert found.trace.prompt.endswith("    if total:\n        ")


@pytest.mark.parametrize("above", ["def f(n):\n    print(n)\n\n", "def f(n):\n    return n", "if f:\n    print(1)"])
def test_a_line_after_a_finished_body_is_not_indented(root, above):
    assert lines_after(root, "qwen", "a.py", f"{above}\n$0", "print(100)\n", explicit=False) == "print(100)"
