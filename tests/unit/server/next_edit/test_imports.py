import pytest

from support.editing import User

SHOP = """
    #- mail.py
    class Outbox: ...
    class Letter: ...
    #- app.py
    import os

    from mail import Letter


    def main(config):
        pass
"""


@pytest.mark.parametrize(
    ("typed", "imports"),
    [
        ("return Outbox()", ["from mail import Letter, Outbox"]),
        ("return json.dumps(config)", ["import json"]),
        ("return config.Outbox(Letter, Unheard)", []),
        ("Outbox = 1", []),
        ("return 'Outbox'", []),
    ],
)
def test_a_typed_name(root, typed, imports):
    user = User(root, SHOP)
    user.retype("app.py", "pass", typed)
    assert user.accept_all() == [f"app.py: {statement}" for statement in imports]


def test_pasted_names_are_imported_in_turn(root):
    user = User(root, SHOP)
    user.set("app.py", user.text("app.py") + "    box = Outbox()\n    print(json.dumps(box))\n")
    assert user.accept_all() == ["app.py: from mail import Letter, Outbox", "app.py: import json"]


def test_an_import_that_was_dismissed_or_removed_stays_away(root):
    user = User(root, SHOP)
    user.retype("app.py", "pass", "return Outbox()")
    user.dismiss()
    user.retype("app.py", "Outbox()", "Outbox(os)")
    assert user.ask() is None
    user.set("app.py", user.text("app.py").replace("import os\n", ""))
    assert user.ask() is None


@pytest.mark.parametrize(("habit", "module"), [("import helpers", "money"), ("import os", "tools.money")])
def test_a_script_in_a_package_imports_as_it_is_run(tmp_path, habit, module):
    files = "#- tools/__init__.py\n#- tools/helpers.py\n#- tools/money.py\ndef add_vat(net): ...\n"
    user = User(tmp_path, f"{files}#- tools/run.py\n{habit}\n\ntotal = 3\n")
    user.retype("tools/run.py", "= 3", "= add_vat(3)")
    assert user.ask().label == f"Add from {module} import add_vat"
