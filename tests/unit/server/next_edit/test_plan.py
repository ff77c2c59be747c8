"""A plan follows the text, whoever changes it and however untidily."""

import os
import time

import pytest

from moorline_indexer.keeper.protocol import Progress
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.session.project import Project
from moorline_server.settings import Settings
from support.editing import User
from support.workspaces import sync

SHOP = """
    #- pay.py
    def total(amount, tax):
        return amount
    #- other.py
    def total(amount, tax): ...
    #- app.py
    from pay import total
    total(1, 2)
    total(2, 1)
    #- report.py
    import pay
    pay.total('a', 'b')
"""
BEDS = """
    #- a.py
    class Bed:
        def water(self, litres, hour): ...
    #- b.py
    from a import Bed
    class Raised(Bed):
        def water(self, litres, hour): ...
    Bed().water(1, 2)
"""
RENAME = "pay.py", "def total", "def price"
SWAP = "pay.py", "(amount, tax", "(tax, amount"


@pytest.fixture
def user(root):
    return User(root, SHOP)


def pull(user, path, text):
    """Write a file as a tool does. Its date is set, since the disk's clock moves in steps."""
    (user.root / path).write_text(text)
    os.utime(user.root / path, (time.time(),) * 2)
    sync(user.root).close()


def finish(user):
    user.accept_all()
    assert user.sites() == []
    return user.text("app.py").split("\n")[1:3], user.text("report.py").split("\n")[1]


@pytest.mark.parametrize("has_asked", [True, False])
def test_a_call_that_is_mended_on_the_disk_is_not_swapped_back(user, has_asked):
    user.retype(*SWAP)
    assert not has_asked or user.ask()
    pull(user, "app.py", "from pay import total\ntotal(2, 1)\ntotal(1, 2)\n")
    assert user.accept_all() == ["report.py: pay.total('b', 'a')"]
    assert user.sites() == ([] if has_asked else ["app.py: total(2, 1) (unsure)", "app.py: total(1, 2) (unsure)"])


def test_a_call_that_a_pull_adds_or_changes_is_unsure(user):
    user.retype(*SWAP)
    user.ask()
    pull(user, "report.py", "import pay\npay.total('c', 'b')\n")
    pull(user, "new.py", "import pay\npay.total(3, 4)\n")
    assert len(user.accept_all()) == 2
    assert user.sites() == ["new.py: pay.total(3, 4) (unsure)", "report.py: pay.total('c', 'b') (unsure)"]


def test_a_signature_that_comes_with_a_pull_has_brought_its_calls(user):
    before = user.text("pay.py")
    user.buffers["pay.py"] = before
    pull(user, "pay.py", after := before.replace(*SWAP[1:]))
    user.set("pay.py", after)
    assert (user.ask(), user.change) == (None, None)


def test_a_call_that_was_mended_before_its_function_is_not_swapped_back(user):
    user.retype("report.py", "'a', 'b'", "'b', 'a'")
    user.retype(*SWAP)
    assert len(user.accept_all()) == 2
    assert user.sites() == ["report.py: pay.total('b', 'a') (unsure)"]


@pytest.mark.parametrize("change", [RENAME, SWAP])
def test_a_caller_that_a_checkout_points_at_a_namesake_is_left(user, change):
    user.retype(*change)
    user.ask()
    pull(user, "app.py", "from other import total\ntotal(1, 2)\ntotal(2, 1)\n")
    assert [it.partition(":")[0] for it in user.accept_all()] == ["report.py"]


def test_a_caller_whose_module_now_passes_on_a_namesake_is_left(root):
    user = User(
        root, SHOP + "    #- api.py\n    from pay import total\n    #- zoo.py\n    import api\n    api.total()\n"
    )
    user.retype(*RENAME)
    user.ask()
    pull(user, "api.py", "from other import total\n")
    assert {it.partition(":")[0] for it in user.accept_all()} == {"app.py", "report.py"}


@pytest.mark.parametrize("has_asked", [True, False])
@pytest.mark.parametrize(
    ("change", "line"), [(RENAME, 'pay.price(\n    "a",\n    "b",\n)'), (SWAP, 'pay.total(\n    "b",\n    "a",\n)')]
)
def test_a_formatter_loses_no_site(user, change, line, has_asked):
    user.retype(*change)
    assert not has_asked or user.accept()
    user.set("pay.py", "\n" + user.text("pay.py").replace("(", "(\n    ").replace("):", ",\n):"))
    user.set("report.py", 'import pay\n\npay.total(\n    "a",\n    "b",\n)\n')
    user.accept_all()
    assert line in user.text("report.py")
    assert user.change.is_finished


@pytest.mark.parametrize("undone", [1, 2, 3])
@pytest.mark.parametrize(
    ("change", "result"),
    [
        (RENAME, (["price(1, 2)", "price(2, 1)"], "pay.price('a', 'b')")),
        (SWAP, (["total(2, 1)", "total(1, 2)"], "pay.total('b', 'a')")),
    ],
)
def test_undo_and_redo_halfway_lose_nothing(user, change, result, undone):
    before = user.text("pay.py")
    user.retype(*change)
    steps = [("pay.py", before, user.text("pay.py"))]
    steps += [(offer.path, offer.source, offer.result) for offer in (user.accept(), user.accept())]
    for path, text, _ in steps[::-1][:undone]:
        user.set(path, text)
        user.ask()
    for path, _, text in steps[-undone:]:
        user.set(path, text)
        user.ask()
    assert finish(user) == result


@pytest.mark.parametrize("change", [RENAME, SWAP])
def test_applying_all_finishes_and_its_undo_begins_nothing(user, change):
    user.retype(*change)
    ids = [it.id for it in user.plan().sites]
    before = {path: user.text(path) for path in ("app.py", "report.py")}
    user.apply("sure")
    assert user.ask() is None
    assert [(it.id, it.state) for it in user.plan().sites] == [(it, "done") for it in ids]
    for path, text in before.items():
        user.set(path, text)
    assert [(it.id, it.state, it.is_skipped) for it in user.plan().sites] == [(it, "sure", False) for it in ids]


@pytest.mark.parametrize("is_listed", [True, False])
def test_an_undo_that_comes_line_by_line_opens_a_finished_change_again(root, is_listed):
    uses = "from pay import total as total\n" + "total(1)\n" * 10
    user = User(root, f"#- pay.py\ndef total(amount): ...\n#- app.py\n{uses}")
    user.retype(*RENAME)
    user.plan() if is_listed else user.ask()
    user.set("app.py", uses.replace("total", "price"))
    assert (user.ask(), user.plan().is_finished) == (None, True)
    lines = user.text("app.py").split("\n")
    for row in reversed(range(11)):
        lines[row] = lines[row].replace("price", "total")
        user.set("app.py", "\n".join(lines))
    assert user.ask().label == "Rename total to price"
    assert user.change.counts["sure"] == 12


def test_a_parameter_that_is_typed_with_a_request_at_every_key_reaches_the_calls(user):
    typed = ", unit"
    for length in range(len(typed)):
        user.retype("pay.py", f"tax{typed[:length]})", f"tax{typed[: length + 1]})")
        user.editor.find(user.project, "pay.py", user.text("pay.py"), 0, Snapshot(user.buffers))
        assert length % 2 or user.ask() or length < 2
    assert user.ask().label == "Pass unit to the call of total"


def test_a_swap_replaces_whole_arguments(user):
    user.retype(*SWAP)
    assert (user.ask().old, user.ask().text) == ("'a', 'b'", "'b', 'a'")


def test_a_name_that_is_typed_with_typos_and_pauses_ends_as_the_last(user):
    for old, new in zip(names := ["total", "", "p", "prci", "pr", "price"], names[1:], strict=False):
        user.retype("pay.py", f"def {old}(", f"def {new}(")
        user.ask()
    assert finish(user) == (["price(1, 2)", "price(2, 1)"], "pay.price('a', 'b')")


@pytest.mark.parametrize("last", ["cost", "total"])
def test_a_function_that_is_renamed_again_or_back_reaches_every_file(user, last):
    user.retype(*RENAME)
    user.accept()
    user.accept()
    for old, new in (("price", "c"), ("c", ""), ("", last)):
        user.retype("pay.py", f"def {old}(", f"def {new}(")
        user.ask()
    assert finish(user) == ([f"{last}(1, 2)", f"{last}(2, 1)"], f"pay.{last}('a', 'b')")
    assert user.text("app.py").startswith(f"from pay import {last}\n")


def test_a_name_that_was_only_typed_on_the_way_is_free(root):
    user = User(root, "#- a.py\ndef f(size):\n    one(size)\n    two(size)\n")
    user.retype("a.py", "(size", "(widht")
    user.accept()
    user.retype("a.py", "one(widht", "one(size")
    user.retype("a.py", "f(widht", "f(width")
    user.ask()
    user.set("a.py", user.text("a.py") + "    widht = 1\n")
    user.plan("resume")
    assert user.accept_all() == ["a.py: one(width)", "a.py: two(width)"]


@pytest.mark.parametrize("layout", ["amount, tax", "\n    amount,\n    tax,\n"])
def test_two_names_that_are_swapped_by_retyping_are_a_new_order(root, layout):
    user = User(root, f"#- a.py\ndef f({layout}):\n    return amount - tax\nf(1, 2)\n")
    user.retype("a.py", "amount,", "tax,")
    user.ask()
    user.retype("a.py", *(("tax)", "amount)") if "\n" not in layout else ("tax,\n)", "amount,\n)")))
    assert user.accept_all() == ["a.py: f(2, 1)"]
    assert user.sites() == []


def test_a_name_and_an_order_that_change_at_once_are_both_followed(user):
    user.retype("pay.py", "total(amount, tax", "price(tax, amount")
    assert finish(user) == (["price(2, 1)", "price(1, 2)"], "pay.price('b', 'a')")


@pytest.mark.parametrize(
    ("change", "call"),
    [(("water", "soak"), "Bed().soak(1, 2)"), (("litres, hour", "hour, litres"), "Bed().water(2, 1)")],
)
def test_an_override_that_is_mended_by_hand_begins_no_change_of_its_own(root, change, call):
    user = User(root, BEDS)
    user.retype("a.py", *change)
    user.dismiss()
    assert user.accept_all() == [f"b.py: {call}"]
    user.retype("b.py", *change)
    assert user.ask() is None
    assert (user.change.counts["done"], user.change.is_finished) == (2, True)


def test_a_shorthand_that_is_only_retyped_is_not_done(root):
    user = User(root, "#- a.ts\nfunction f(amount: number) {\n  return { amount }\n}\n")
    user.retype("a.ts", "(amount", "(cents")
    user.retype("a.ts", "{ amount", "{ cents")
    assert user.sites() == ["a.ts: return { cents } (manual)"]


def test_a_new_name_that_is_bound_later_captures_its_sites(root):
    user = User(root, "#- a.py\ndef total(): ...\ndef show():\n    return total()\n")
    user.retype("a.py", "total", "price")
    user.set("a.py", user.text("a.py").replace("    return", "    price = 1\n    return"))
    assert user.sites() == ["a.py: return total() (manual)"]


def test_a_repeated_change_that_renames_a_definition_reaches_its_uses(root):
    classes = "".join(f"class {it}:\n    def get_size(self): ...\n" for it in ("Bed", "Pot", "Tub"))
    user = User(root, f"#- a.py\n{classes}#- b.py\nimport a\nprint(a.Tub().get_size())\n")
    for _ in range(2):
        user.retype("a.py", "get_size", "size")
    assert user.accept().rule == "repeat"
    assert user.accept().label == "Rename get_size to size"
    assert user.text("b.py").endswith("a.Tub().size())\n")


def test_a_call_inside_another_is_mended_first(root):
    user = User(root, "#- a.py\ndef f(a, b): ...\nf(f(1, 2), 3)\n")
    user.retype("a.py", "(a, b", "(b, a")
    assert [it.state for it in user.plan().sites] == ["unsure", "sure"]
    assert user.accept_all() == ["a.py: f(f(2, 1), 3)", "a.py: f(3, f(2, 1))"]
    assert user.change.is_finished


def test_a_new_argument_is_left_until_it_has_a_value(user):
    user.retype("pay.py", "amount, tax", "amount, unit, tax")
    assert {it.state for it in user.plan().sites} == {"unsure"}
    user.accept()
    assert user.sites()[-1] == "report.py: pay.total('a', , 'b') (manual)"
    user.retype("report.py", ", , ", ", euro, ")
    assert user.sites() == ["app.py: total(1, 2) (unsure)", "app.py: total(2, 1) (unsure)"]


def test_what_is_kept_is_done_and_what_is_ended_is_forgotten(user):
    user.retype(*RENAME)
    assert user.plan("keep", user.plan().sites[:3]).counts["done"] == 3
    assert user.plan("pause").is_paused
    assert user.ask() is None
    assert not user.plan("resume").is_paused
    assert user.ask().path == "report.py"
    assert user.plan("end") is None


def test_what_an_earlier_change_has_left_is_not_hidden_by_a_finished_one(user):
    user.set("app.py", user.text("app.py") + "getattr(pay, 'total')\n")
    user.retype(*RENAME)
    user.accept_all()
    user.retype("pay.py", "(amount", "(cents")
    user.accept_all()
    assert (user.change.label, user.change.is_finished) == ("Rename amount to cents", True)
    assert user.sites() == ["app.py: getattr(pay, 'total') (unsure)"]


def test_a_pause_is_not_hidden_by_an_earlier_change_that_has_offers(root):
    user = User(root, "#- a.py\ndef f(size):\n    return size\n#- pay.py\ndef total(): ...\n\ntotal()\n")
    user.retype("a.py", "(size", "(width")
    user.ask()
    user.retype("pay.py", "def total", "def price")
    user.ask()
    paused = user.plan("pause")
    assert (paused.label, paused.is_paused) == ("Rename total to price", True)
    assert user.ask() is None
    assert (user.plan("resume").label, user.ask().text) == ("Rename total to price", "price")


def test_a_plan_outlives_new_settings(user):
    user.retype(*RENAME)
    user.accept()
    user.project = Project(user.root, Settings())
    assert finish(user) == (["price(1, 2)", "price(2, 1)"], "pay.price('a', 'b')")


def test_a_file_that_is_excluded_later_is_not_read(user):
    (user.root / ".gitignore").write_text("report.py\n")
    user.retype(*RENAME)
    assert {it.path for it in user.plan().sites} == {"app.py"}


def test_no_change_is_finished_while_many_files_wait_for_the_index(user):
    user.retype(*RENAME)
    user.project.progress = Progress(files_waiting=500)
    user.accept_all()
    assert user.sites() == ["pay.py: def price(amount, tax): (manual)"]
    user.project.progress = Progress(has_symbols=True)
    assert user.plan().is_finished
