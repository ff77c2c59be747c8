import textwrap

import pytest

from support.editing import User


def user_of(root, text, path="a.py"):
    return User(root, f"#- {path}\n{textwrap.dedent(text).lstrip()}")


def test_a_change_keeps_the_expression_that_it_wraps(root):
    user = user_of(root, """
        def plant(depth: Optional[int]): ...
        def water(beds: Optional[dict[str, Bed]]): ...
        # Optional[int] is the old spelling
        def weed(tool: NotOptional[Hoe]): ...
    """)  # fmt: skip
    user.retype("a.py", "Optional[int]", "int | None")
    assert user.ask().label == "Change Optional[…] to … | None"
    assert user.accept_all() == ["a.py: def water(beds: dict[str, Bed] | None): ..."]


def test_two_examples_show_which_context_matters(root):
    user = user_of(root, """
        first = fetch(url, 3)
        second = fetch(url, 3)
        third = store(row, 3)
        fourth = fetch(url, 3)
    """)  # fmt: skip
    user.retype("a.py", "first = fetch(url, 3", "first = fetch(url, RETRIES")
    user.retype("a.py", "second = fetch(url, 3", "second = fetch(url, RETRIES")
    assert user.accept_all() == ["a.py: fourth = fetch(url, RETRIES)"]


def test_what_was_made_is_not_made_again(root):
    user = user_of(root, "show(timeout)\nshow(timeout)\nshow(self.timeout)\n")
    user.retype("a.py", "(timeout", "(self.timeout")
    assert user.accept_all() == ["a.py: show(self.timeout)"]


def test_a_habit_goes_on_into_other_files_and_back_up_its_own(root):
    line = "message = problem()\nlogger.warn(message)\n"
    user = User(root, f"#- b.py\n{line}{line}x = 1\n{line}#- a.py\n{line}#- c.js\n{line}")
    user.retype("b.py", "warn(message)\nx", "warning(message)\nx")
    assert user.accept_all() == [f"{path}: logger.warning(message)" for path in ("b.py", "b.py", "a.py")]


def test_a_place_that_was_passed_by_is_left(root):
    user = user_of(root, "logger.warn(one)\nlogger.warn(two)\nlogger.warn(three)\n")
    user.retype("a.py", "warn(one", "warning(one")
    user.retype("a.py", "warn(three", "warning(three")
    assert user.ask() is None


def test_a_parameter_is_not_like_an_argument(root):
    user = user_of(
        root, "".join(f"def {verb}(url, timeout):\n    send(url, timeout)\n" for verb in ("get", "put", "post"))
    )
    for verb in ("get", "put"):
        user.retype("a.py", f"{verb}(url, timeout", f"{verb}(url, timeout: float")
    assert user.accept_all() == ["a.py: def post(url, timeout: float):"]


@pytest.mark.parametrize(
    ("example", "old", "new", "offers"),
    [
        ("send({ url, wait: timeout })", "timeout", "limit", ["send({ url, timeout: limit })"]),
        ("send({ url, wait: timeout })", "timeout", "this.timeout", ["send({ url, timeout: this.timeout })"]),
        ("send({ url, timeout })", "timeout", "limit", ["send({ url, limit })"]),
        ("send({ url, timeout: 3 })", "timeout", "limit", []),
    ],
)
def test_a_change_to_values_keeps_the_key_of_a_shorthand(root, example, old, new, offers):
    user = user_of(root, f"let limit\n{example}\n{example}\n{example}\nsend({{ url, timeout }})\n", "a.ts")
    for _ in range(3):
        user.retype("a.ts", example, example.replace(old, new))
    assert user.accept_all() == [f"a.ts: {it}" for it in offers]


def test_a_language_without_a_grammar(root):
    user = user_of(root, "web:\n  restart: always\ndb:\n  restart: always\n", "compose.yaml")
    user.retype("compose.yaml", "always", "unless-stopped")
    assert user.accept_all() == ["compose.yaml: restart: unless-stopped"]


@pytest.mark.parametrize(("old", "new"), [("x = 1", "x = 2"), ("a + b", "a - b")])
def test_one_small_change_is_no_pattern(root, old, new):
    user = user_of(root, "x = 1\nf(a + b)\ny = 1\ng(c + d)\n")
    user.retype("a.py", old, new)
    assert user.ask() is None


def test_a_line_is_added_beside_like_ones(root):
    user = user_of(
        root,
        "connect(\n    retries=retries,\n)\nif ready:\n    send(\n        retries=retries,\n        body=body,\n    )\n",
    )
    user.retype("a.py", "retries,\n", "retries,\n    timeout=timeout,\n")
    assert user.accept_all() == ["a.py: timeout=timeout,"]
    assert "        retries=retries,\n        timeout=timeout,\n        body" in user.text("a.py")


def test_an_added_line_takes_a_name_from_its_neighbour(root):
    user = user_of(root, "".join(f"def {name}(self):\n    pass\n" for name in ("dig", "sow", "reap")))
    for name in ("dig", "sow"):
        user.retype("a.py", f"{name}(self):", f'{name}(self):\n    note_call("{name}")')
    assert user.accept_all() == ['a.py: note_call("reap")']


def test_a_line_that_was_removed_twice_is_removed_again(root):
    user = user_of(
        root, "".join(f"def {name}():\n    print(state)\n    {name}_it()\n" for name in ("dig", "sow", "reap"))
    )
    user.set("a.py", user.text("a.py").replace("    print(state)\n", "", 1))
    assert user.ask() is None
    user.set("a.py", user.text("a.py").replace("    print(state)\n", "", 1))
    assert user.accept_all() == ["a.py: -print(state)"]


def test_the_line_that_defines_the_new_name_is_left(root):
    user = user_of(root, "use(self.base_layer)\nlayer = self.base_layer\nuse(self.base_layer)\n")
    user.retype("a.py", "self.base_layer", "layer")
    assert user.accept_all() == ["a.py: use(layer)"]


def test_a_change_that_would_break_a_statement_is_not_offered(root):
    user = user_of(root, "send(url, verify)\nsend(url, verify)\nsend(url, verify=True)\nsend(url, verify)\n")
    for _ in range(2):
        user.retype("a.py", "url, verify)", "url, options.verify)")
    assert user.accept_all() == ["a.py: send(url, options.verify)"]
