"""No next edit holds, copies or overwrites a secret, or the mask that stands for one in the index."""

import pytest

from support.editing import User

SECRET = "q7Zp0xL2vB9mK4wR8tY1"
OTHER = "Hn5cT3jW6dF0sG8aE2uX"
CONNECT = "#- db.py\ndef connect(host, port, password): ...\n#- app.py\nfrom db import connect\n"


def take_all(user):
    offers = []
    while user.ask():
        offers.append(user.accept())
    for offer in offers:
        told = offer.old + offer.text + offer.label + offer.reason
        assert not any(it in told for it in ("**", SECRET[:8], OTHER[:8]))
    return offers


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("parameters", ["port, host, password", "port, password", "password, *, host, port"])
def test_a_call_is_not_mended_over_its_secret(root, parameters, is_open):
    secret_call = f'connect("postgres://me:{SECRET}@db", 1, word)\n'
    user = User(root, CONNECT + secret_call + 'connect("db", 2, word)\n')
    if is_open:
        user.buffers["app.py"] = user.text("app.py")
    user.retype("db.py", "host, port, password", parameters)
    assert [offer.row for offer in take_all(user)] == [2]
    assert secret_call in user.text("app.py")
    left = user.plan().sites[0]
    assert (left.state, left.old, left.text) == ("manual", "connect", None)


@pytest.mark.parametrize("is_open", [False, True])
def test_a_name_beside_a_secret_is_renamed(root, is_open):
    user = User(root, CONNECT + f'connect("db", password="{SECRET}", port=1)\n')
    if is_open:
        user.buffers["app.py"] = user.text("app.py")
    user.retype("db.py", "port", "gate")
    take_all(user)
    assert user.text("app.py").endswith(f'connect("db", password="{SECRET}", gate=1)\n')


@pytest.mark.parametrize("key", ["password", "greeting"])
@pytest.mark.parametrize(
    ("old", "new"), [(f'"{SECRET}"', f'"{OTHER}"'), (f'"{SECRET}"', "None"), ("None", f'"{SECRET}"')]
)
def test_a_change_to_a_secret_is_not_repeated(root, key, old, new):
    user = User(root, "#- a.py\n" + "".join(f"login(user_{n}, {key}={old})\n" for n in range(3)))
    for _ in range(2):
        user.retype("a.py", old, new)
    assert bool(user.ask()) == (key == "greeting")


@pytest.mark.parametrize("key", ["password", "greeting"])
def test_a_secret_is_not_copied_to_where_nothing_marks_it(root, key):
    user = User(root, "#- a.py\n" + f"login(user, {key}=missing)\n" * 2 + "login(user, title=missing)\n")
    for _ in range(2):
        user.retype("a.py", "missing", f'"{SECRET}"')
    assert bool(user.ask()) == (key == "greeting")


@pytest.mark.parametrize("is_added", [True, False])
@pytest.mark.parametrize("value", ["", SECRET])
def test_a_line_with_a_secret_is_neither_added_nor_removed_elsewhere(root, value, is_added):
    line = f'    client.password = "{value}"\n'
    with_it, without = (f"    client = Client(host)\n{it}    client.open(host)\n" for it in (line, ""))
    old, new = (without, with_it) if is_added else (with_it, without)
    user = User(root, f"#- a.py\ndef one(host):\n{old}def two(host):\n{old}")
    user.set("a.py", user.text("a.py").replace(old, new, 1))
    assert len(take_all(user)) == (not value)


def test_an_import_leaves_a_line_with_a_secret_alone(root):
    first = f'from mail import Letter  # password="{SECRET}"\n'
    user = User(root, f"#- mail.py\nclass Outbox: ...\nclass Letter: ...\n#- app.py\n{first}\nx = 1\n")
    user.retype("app.py", "x = 1", "x = Outbox()")
    assert [offer.text.strip() for offer in take_all(user)] == ["from mail import Outbox"]
    assert first in user.text("app.py")


@pytest.mark.parametrize("login", ["", f"deploy:{SECRET}@"])
def test_an_import_is_not_copied_from_a_url_with_a_password(root, login):
    statement = f'import {{ serve }} from "https://{login}example.org/http.ts"\n'
    user = User(root, f"#- one.ts\n{statement}serve()\n#- two.ts\nconst x = 1\n")
    user.retype("two.ts", "1", "serve()")
    assert len(take_all(user)) == (not login)
