"""A begun name that only one real name fits is completed, however much the model doubts."""

import pytest

from support.scripted import suggest

HELPERS = """
    #- helpers.py
    class Flags:
        def get_debug_flag(self): ...
        def get_load_dotenv(self): ...

    def get_debug_flag(): ...
    def get_load_dotenv(): ...
    #- app.py
    from helpers import Flags{}

    def f(flags: Flags, response):
        {}$0
"""


def offered(root, family, line, writes, imported=", get_debug_flag"):
    return suggest(root, HELPERS.format(imported, line), writes, family, explicit=False)


@pytest.mark.parametrize("line", ["print(get_debug_f", "get_debug_f", "print(flags.get_debug_f", "flags.get_debug_f"])
def test_one_match_is_completed(root, family, line):
    doubts = {"ile(1)": 0.3, "or(2)": 0.3, "unction(3)": 0.3, "lag(4)": 0.05, "lag[5]": 0.05}
    assert offered(root, family, line, doubts).text.startswith("lag")


def test_one_that_is_not_imported_comes_with_its_import(root, family):
    doubts = {"file(1)": 0.45, "mode(2)": 0.45, "flag()": 0.1}
    (choice,) = offered(root, family, "print(get_debug_", doubts, "").choices
    assert (choice.text[:4], choice.imports) == ("flag", ("from helpers import get_debug_flag",))


def test_two_matches_are_left_to_the_model(root, family):
    found = offered(root, family, "print(flags.get_", {"debug_flag()": 0.5, "load_dotenv()": 0.5})
    assert found.trace.confidence == pytest.approx(0.5, abs=0.02)


def test_a_few_letters_may_begin_a_new_name(root, family):
    assert not offered(root, family, "res", {"ult = 1": 0.34, "t = 2": 0.33, "et = 3": 0.33}).text


def test_a_model_that_is_sure_of_a_new_name_keeps_it(root, family):
    assert offered(root, family, "get_debug_", "level = 3\n").text == "level = 3"
