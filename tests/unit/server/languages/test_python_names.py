"""Which Python names are ruled out, and which must not be."""

import pytest

from moorline_server.analysis.semantics import Verdict
from support.python_names import SITE, VENV, refused, semantics_of

GARDEN = """#- garden.py
from contextlib import asynccontextmanager, contextmanager
class Bed:
    def water(self, litres=1): ...
@contextmanager
def opened():
    yield Bed()
@asynccontextmanager
async def awaited():
    yield Bed()
class Plant:
    def grow(self): ...
#- roses.py
from garden import Plant
class Rose(Plant):
    def prick(self): ...
def sow(seedling, day):
    seedling.sown_on = day
#- conftest.py
import pytest
from garden import Bed
@pytest.fixture
def bed():
    return Bed()
@pytest.fixture(name="plot")
def make_plot(bed):
    yield bed
"""


@pytest.mark.parametrize(
    ("code", "written"),
    [
        ("import re\nx = re.$0", "MULTILINE"),
        ("import math\nx = math.$0", "isqrt(4)"),
        ("import pathlib\npathlib.Path().$0", "walk()"),
        ("from typing import $0", "ReadOnly"),
        ("import $0", "annotationlib"),
        ("import $0", "not_installed_yet"),
        ("import sys\nx = sys.$0", "frozen"),
        ("def f(count: int):\n    return count.$0", "is_integer()"),
        ("def fir$0", "st[T, *Ts](items: list[T]) -> T:"),
        ("class $0", "Box[T: int]:\n    def get(self) -> T: ..."),
        ("class Box[T]:\n    def get(self) -> $0", "T: ..."),
        ("$0", "type Pair[T] = tuple[T, T]"),
        ("d = {}\nx = $0", 'f"{d["key"]!r:>{len(d)}} {d=}"'),
        ("d = {}\nx = $0", 't"{d}"'),
        ("def गिनती(a): ...\nz = $0", "गिनती(5)"),
        ("x = $0", "fresh_name = 1"),
        ("x = $0", "sum(abs(parcel.weight) for parcel in [])"),
        ("x = dict(  # why\n    $0", "key=1)"),
        ("rows = []\nx = [$0 for entry in rows]", "entry.total"),
        ("rows = []\nx = [\n    $0", "entry.total\n    for entry in rows\n]"),
        ("rows = []\nx = [\n    $0", "entry"),
        ("def f():\n    return written_later(1)\ndef g():\n    return $0", "written_later(2)"),
        ('__all__ = ["WrittenLater"]\ndef g():\n    return $0', "WrittenLater()"),
        ("def f(x):\n    match x:\n        $0", "case {'a': [first, *rest]} if first: return rest"),
        ("from garden import Plant\ndef f(plant: Plant):\n    return plant.$0", "prick()"),
        ("from garden import Bed\ndef f(bed: Bed):\n    return $0", "hasattr(bed, 'depth') and bed.depth"),
        ("from garden import Bed\ndef f(bed: Bed, beds):\n    $0", "for bed in beds:\n        print(bed.depth)"),
        ("class A:\n    def __init__(self, **k):\n        self.__dict__.update(k)\nx = A().$0", "anything"),
        ("class A: ...\nfor n in 'ab':\n    setattr(A, n, 1)\nx = A().$0", "anything"),
        ("class M(type): ...\nclass A(metaclass=M): ...\nx = A.$0", "anything"),
        ("class M(type):\n    def f(cls):\n        return cls.$0", "anything"),
        ("class CartMixin:\n    def f(self):\n        return self.$0", "anything"),
        ("class A:\n    size = property(len)\nx = A().size.$0", "real"),
        ("class Field: ...\nclass A(Model):\n    title = Field()\nx = A().title.$0", "upper()"),
        ("from garden import Bed, Plant\nbed: Bed = Plant()\nx = bed.$0", "grow()"),
        ("class A:\n    size: int = field()\n    $0", "@size.validator"),
        ("class A:\n    def helper(flag): ...\n    x = helper($0", "flag=1)"),
        ("import enum\nclass Sign(enum.Enum):\n    PLUS = '+'\nx = Sign.PLUS.$0", "value"),
        ("from nowhere import Choices\nclass Sign(Choices):\n    PLUS = '+'\nx = Sign.PLUS.$0", "label"),
        ("def f(names: str):\n    names = names.split()\n    names.$0", "sort()"),
        ("class Box[T = int]:\n    def get(self):\n        return list[$0]", "T"),
        ("import pathlib\npathlib.Path().glob('*', $0", "case_sensitive=True)"),
        ("from garden import Plant\ndef f(seedling: Plant):\n    return seedling.$0", "sown_on"),
        ("def f(x):\n    try:\n        pass\n    except KeyError, OSError:\n        y = 1\n    return $0", "x + y"),
        ("def f(a, \\\n      $0", "flag=None):"),
        ("rows = []\n$0", "x = {entry: 1\n     for entry in rows}"),
        (
            "class A:\n    def f(self, key):\n        return {\n            'a': (1,\n            'b' 2:,\n            'c': $0\n        ]",
            "self.f(key)",
        ),
        (
            "class A:\n    def f(self, key):\n        return {\n            'a': 1,\n            'c': $0\n\n    def g(self): ...",
            "self.f(key)",
        ),
        ("class Codes: ...\ncodes = Codes()\nfor n in 'ab':\n    setattr(codes, n, 1)\nx = codes.$0", "teapot"),
        ("try:\n    from garden import $0\nexcept ImportError:\n    pass", "Greenhouse"),
        ("x = $0", "[garden.acres for garden in []]"),
        ("globals().update(a=1)\nx = $0", "anything"),
        ("try:\n    pass\nexcept Exception as error:\n    x = error.$0", "status_code"),
        ("import pytest\n@pytest.mark.parametrize('bed', [1])\ndef test_it(bed):\n    assert bed.$0", "real"),
    ],
)
def test_a_real_name_is_not_ruled_out(root, code, written):
    assert refused(root, f"{GARDEN}#- test_a.py\n{code}\n", written) is None


@pytest.mark.parametrize(
    ("code", "written", "name"),
    [
        ("x = $0", "compute_total(1)", "compute_total"),
        ("def f():\n    subtotal = 1\ndef g():\n    return $0", "subtotal", "subtotal"),
        ("def f(subtotal): ...\ndef g():\n    return $0", "subtotal", "subtotal"),
        ("def g():\n    return $0", "path.exists()", "path"),
        ("def g():\n    return $0", "error", "error"),
        ("print($0)", "made_up", "made_up"),
        ("x = $0", "[made_up.a for b in []]", "made_up"),
        ("x = $0", 'f"{made_up.title()}"', "made_up"),
        ("def $0", "f(bed: Bedd):", "Bedd"),
        ("import json\nx = json.$0", "serialise(1)", "serialise"),
        ("x = Bed().$0", "drain()", "drain"),
        ("from garden import Bed\nx = Bed().$0", "prick()", "prick"),
        ("from garden import Bed\nBed().water($0", "gallons=1)", "gallons"),
        ("from garden import $0", "Shed", "Shed"),
        ("def test_it(bed):\n    bed.$0", "drain()", "drain"),
        ("class TestIt:\n    def test_it(self, plot):\n        plot.$0", "drain()", "drain"),
        ("from garden import opened\nwith opened() as bed:\n    bed.$0", "drain()", "drain"),
        ("import garden\nasync def f():\n    async with garden.awaited() as bed:\n        bed.$0", "drain()", "drain"),
        ("$0", "display(1)", "display"),
        ("import os\nx = os.$0", "getwd()", "getwd"),
        ("import math\nx = math.$0", "square_root(4)", "square_root"),
        ("print(\n    $0", "made_up,", "made_up"),
    ],
)
def test_a_name_that_cannot_exist_is_ruled_out(root, code, written, name):
    assert refused(root, f"{GARDEN}#- test_a.py\n{code}\n", written) == name


def test_a_context_manager_gives_its_members(root):
    semantics, statement = semantics_of(
        root, f"{GARDEN}#- a.py\nimport garden\nwith garden.opened() as bed:\n    bed.$0\n"
    )
    assert semantics.members(semantics.slot_after(statement)) == {"water"}


def test_a_generated_module_that_git_ignores_is_not_ruled_out(root):
    fixture = "#- .gitignore\n_version.py\n#- shop/_version.py\nnumber = 1\n#- shop/__init__.py\n$0\n"
    assert refused(root, fixture, "from ._version import number") is None
    assert refused(root, fixture, "from ._edition import number") == "_edition"


@pytest.mark.parametrize(
    ("code", "package", "expected"),
    [("import $0", "madeup", "madeup"), ("import $0", "task_queue", None), ("try:\n    import $0", "madeup", None)],
)
def test_a_missing_package_is_ruled_out_only_if_nothing_expects_it(root, code, package, expected):
    fixture = f"{VENV}#- {SITE}/tools.py\n#- requirements.txt\nTask-Queue\n#- a.py\n{code}\n"
    assert refused(root, fixture, package) == expected


def test_a_notebook_has_ipythons_names(root):
    assert refused(root, "#- a.ipynb.py\n%matplotlib inline\ndf = 1\n$0\n", "display(df)") is None


@pytest.mark.parametrize(
    ("receiver", "name", "verdict"),
    [
        ("thing", "water", Verdict.ELSEWHERE),
        ("thing", "irrigate", Verdict.UNVERIFIED),
        ("re", "MULTILINE", Verdict.EXISTS),
        ("re", "MULTIPLE", Verdict.UNVERIFIED),
        ("fast", "anything", Verdict.UNVERIFIED),
    ],
)
def test_a_member_that_nothing_confirms_is_only_doubted(root, receiver, name, verdict):
    compiled = f"{VENV}#- {SITE}/fast.cpython-313-darwin.so\n"
    semantics, statement = semantics_of(
        root, f"{GARDEN}{compiled}#- a.py\nimport fast, re\ndef f(thing):\n    return $0\n"
    )
    assert semantics.verify(f"{statement}{receiver}.", name, "(") is verdict


def test_what_is_imported_or_private_and_never_read_is_unused(root):
    code = 'import os, sys  # sys\n_LIMIT = 1\n_USED = 2\ndef f(a, b):\n    "_LIMIT"\n    os.sys(a, _USED)\n    $0\n'
    scope = semantics_of(root, f"#- a.py\n{code}")[0].scope
    assert (scope.unused_globals, scope.unused_locals) == ({"sys", "_LIMIT"}, {"b"})
