import pytest

from support.editing import User

MAIL = """
    #- mail.py
    def send(to, body, urgent=False):
        pass


    class Outbox:
        def __init__(self, host, port):
            pass

        def send(self, to, body):
            pass
    #- app.py
    from mail import Outbox, send

    send("é", text)
    send(to, body=text, urgent=True)
    send(*letter)
    Outbox(host, 25).send(to, text)
"""


@pytest.mark.parametrize(
    ("old", "new", "calls"),
    [
        ("(to, body, urgent", "(to, urgent", ['send("é")', "send(to, urgent=True)"]),
        ("(to, body, urgent=False", "(to, body", ["send(to, body=text)"]),
        ("(to, body, urgent", "(body, to, urgent", ['send(text, "é")', "send(to=to, body=text, urgent=True)"]),
        ("body, urgent", "body, sender, urgent", ['send("é", text, )', "send(to, body=text, urgent=True, sender=)"]),
        ("(to, body, urgent", "(to, *, body, urgent", ['send("é", body=text)']),
        ("urgent=False", "urgent=False, copy=None", []),
        ("(to, body, urgent", "(to: str, body, urgent", []),
        ("self, host, port", "self, port, host", ["Outbox(25, host).send(to, text)"]),
        ("self, to, body", "self, to", ["Outbox(host, 25).send(to)"]),
    ],
)
def test_each_call_is_mended_once(root, old, new, calls):
    user = User(root, MAIL)
    user.retype("mail.py", old, new)
    assert user.accept_all() == [f"app.py: {call}" for call in calls]


def test_a_new_argument_leaves_the_cursor_where_it_is_to_be_typed(root):
    user = User(root, MAIL)
    user.retype("mail.py", "(to, body, urgent", "(to, subject, body, urgent")
    assert user.accept().label == "Pass subject to the call of send"
    text = user.text("app.py")
    assert (text[: user.cursor][-10:], text[user.cursor :][:7]) == ('send("é", ', ", text)")


def test_a_parameter_that_is_cut_and_pasted_is_one_reordering(root):
    user = User(root, "#- a.py\ndef f(\n    a,\n    b,\n):\n    pass\nf(\n    1,\n    2,\n)\n")
    user.set("a.py", user.text("a.py").replace("    a,\n", ""))
    user.set("a.py", user.text("a.py").replace("    b,\n", "    b,\n    a,\n"))
    assert len(user.accept_all()) == 1
    assert user.text("a.py").endswith("f(\n    2,\n    1,\n)\n")


def test_changing_the_order_back_mends_only_the_calls_that_followed(root):
    user = User(root, "#- a.py\ndef f(a, b): ...\nf(1, 2)\nf(3, 4)\n")
    user.retype("a.py", "(a, b", "(b, a")
    user.accept()
    user.retype("a.py", "(b, a", "(a, b")
    assert user.accept_all() == ["a.py: f(1, 2)"]


def test_a_decorator_may_supply_arguments_so_its_calls_are_left(root):
    user = User(root, "#- a.py\n@inject\ndef f(a, b): ...\nf(1)\n")
    user.retype("a.py", "(a, b", "(b")
    assert user.ask() is None


def test_typescript(root):
    fixture = """
        #- pay.ts
        export function total(amount: number, rates: Map<string, number>, round?: boolean) {}
        #- app.ts
        import { total } from "./pay"
        total(1, rates, true)
    """
    user = User(root, fixture)
    user.retype("pay.ts", ", rates: Map<string, number>", "")
    assert user.accept_all() == ["app.ts: total(1, true)"]


def test_a_new_optional_parameter_before_the_last_is_passed_over(root):
    user = User(root, "#- a.ts\nfunction f(a: number, c?: string) {}\nf(1)\nf(1, 'c')\n")
    user.retype("a.ts", ", c?", ", b?: boolean, c?")
    assert user.accept_all() == ["a.ts: f(1, undefined, 'c')"]


def test_filling_in_one_call_leads_to_the_next_however_many_there_are(root):
    user = User(root, "#- a.py\ndef f(a): ...\n" + "".join(f"f({n})\n" for n in range(25)))
    user.retype("a.py", "(a", "(a, b")
    for n in range(25):
        user.accept()
        user.retype("a.py", f"f({n}, )", f"f({n}, v{n})")
    assert user.text("a.py").endswith("f(23, v23)\nf(24, v24)\n")
    assert user.ask() is None
