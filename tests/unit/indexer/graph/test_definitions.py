import pytest

from moorline_indexer.graph.definitions import go_to
from moorline_indexer.graph.links import Graph
from moorline_indexer.languages.interface import Location
from support.workspaces import resolver_of, write

LIBRARY = """#- src/shop/__init__.py
from .cart import Cart as Basket
#- src/shop/cart.py
class Base:
    def total(self): ...
class Cart(Base):
    def total(self): ...
    def add(self): ...
def make() -> "Cart": ...
#- src/spread/part.py
def piece(): ...
#- other.py
class Other:
    def add(self): ...
"""


def check(root, fixture, expected):
    site = write(root, fixture)
    found = Graph(resolver_of(root)).definitions(site.path, site.row + 1, len(site.line_prefix))
    assert " ".join(f"{it.path.rpartition('/')[2]}:{it.line}" for it in found) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from shop import Basket\nBas$0ket()", "cart.py:3"),
        ("import shop.cart as c\nc.ma$0ke()", "cart.py:6"),
        ("from .cart import make\nmake().ad$0d()", "cart.py:5"),
        ("from spread.part import piece\npie$0ce()", "part.py:1"),
        ("from .cart import *\nx = Cart()\nx.ad$0d()", "cart.py:5"),
        ("from .cart import Cart\ndef f(c: Cart | None):\n    c.ad$0d()", "cart.py:5"),
        ("from .cart import Cart\ndef f(cs: list[Cart]):\n    for c in cs:\n        c.ad$0d()", "cart.py:5"),
        ("from .cart import Cart\nclass A(Cart):\n    def f(self):\n        self.ad$0d()", "cart.py:5"),
        ("from .cart import Base\nclass A(Base):\n    def total(self):\n        super().tot$0al()", "cart.py:2"),
        ("from .cart import Cart\nclass A(Cart):\n    @classmethod\n    def f(cls):\n        cls.ad$0d", "cart.py:5"),
        ("from .cart import Cart\nclass A:\n    c: Cart\n    def f(self):\n        self.c.ad$0d(", "cart.py:5"),
        ("from .cart import make\ndef f(make):\n    ma$0ke()", "use.py:2"),
        ("from .cart import Cart\ndef f(a, c):\n    # type: (int, Cart) -> None\n    c.ad$0d()", "cart.py:5"),
        ("from .cart import Cart\nc = load()  # type: Cart\nc.ad$0d()", "cart.py:5"),
        ("from .cart import Cart\ndef each():\n    yield Cart()\nfor c in each():\n    c.ad$0d()", "cart.py:5"),
        ("from .cart import Cart\nclass Order(Model):\n    cart = ForeignKey(Cart)\nOrder().cart.ad$0d()", "cart.py:5"),
        (
            "from .cart import Cart\nclass Lazy:\n    def __get__(self, *_) -> Cart: ...\nclass A:\n    c = Lazy()\nA().c.ad$0d()",
            "cart.py:5",
        ),
        (
            "from .cart import Cart\ndef start():\n    global current\n    current = Cart()\ncurrent.ad$0d()",
            "cart.py:5",
        ),
        ("def f(thing):\n    thing.ad$0d()", ""),
        ("from nowhere import make\nma$0ke()", ""),
    ],
)
def test_python(root, code, expected):
    check(root, f"{LIBRARY}#- src/shop/use.py\n{code}\n", expected)


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        (
            "#- a.ts\nexport function f() {}\n#- b.ts\nexport function f() {}\n#- c.tsx\nimport { f as g } from './b'\n$0g()",
            "b.ts:1",
        ),
        ("#- a.js\nfunction f() {}\n#- b.js\nfunction f() {}\n#- c.js\n$0f()", "a.js:1 b.js:1"),
        ("#- a.js\nexport function f() {}\n#- c.js\nimport { f } from 'library'\n$0f()", ""),
        ("#- a.js\nexport function f() {}\n#- c.js\nfunction g(f) {\n  $0f()\n}", "c.js:1"),
        (
            "#- a.js\nexport function f() {}\n#- b.js\nfunction f() {}\n#- c.js\nimport * as a from './a.js'\na.$0f()",
            "a.js:1",
        ),
        (
            '#- pay/a.go\npackage pay\nfunc F() {}\n#- x/b.go\npackage x\nfunc F() {}\n#- m.go\npackage m\nimport "shop/pay"\nfunc g() { pay.$0F() }',
            "a.go:2",
        ),
        (
            "#- src/a.rs\npub fn f() {}\n#- src/b.rs\npub fn f() {}\n#- src/m.rs\nuse crate::b::f;\nfn g() { $0f(); }",
            "b.rs:1",
        ),
        (
            "#- p/A.java\nclass A {}\n#- q/A.java\n\nclass A { A() {} }\n#- M.java\nimport q.A;\nclass M { $0A a; }",
            "A.java:2",
        ),
        (
            '#- a.h\nint f(void);\n#- a.c\nint f(void) { return 1; }\n#- m.c\n#include "a.h"\nint g(void) { return $0f(); }',
            "a.c:1",
        ),
        ("#- a.hpp\nclass A { void m(); };\n#- a.cpp\nvoid A::m() {}\n#- m.cpp\nvoid g(A *a) { a->$0m(); }", "a.cpp:1"),
    ],
)
def test_other_languages(root, fixture, expected):
    check(root, fixture + "\n", expected)


@pytest.mark.parametrize("gives", ["return", "yield"])
def test_a_fixture_gives_its_type_to_a_test(root, gives):
    beds = "#- garden.py\nclass Bed:\n    def water(self): ...\n#- shed.py\nclass Can:\n    def water(self): ...\n"
    conftest = f"#- conftest.py\nimport pytest, garden\n@pytest.fixture\ndef bed():\n    {gives} garden.Bed()\n"
    check(root, f"{beds}{conftest}#- tests/test_a.py\ndef test_it(bed):\n    bed.wat$0er()\n", "garden.py:2")
    graph = Graph(resolver_of(root))
    for target, line in ((Location("garden.py", 2, 8, "water"), 2), (Location("conftest.py", 3, 4, "bed"), 1)):
        assert [(use.at.path, use.at.line, use.is_exact) for use in graph.uses(target)] == [
            ("tests/test_a.py", line, True)
        ]


@pytest.mark.parametrize(("line", "column", "expected"), [(4, 8, 2), (5, 8, 5), (7, 0, 7), (8, 0, 7)])
def test_from_a_definition_the_jump_leads_to_what_it_overrides(root, line, column, expected):
    write(
        root,
        "#- a.py\nclass A:\n    def f(self): ...\nclass B(A):\n    def f(self): ...\n    def g(self): ...\nx = 1\nx = 2\nx\n",
    )
    assert [found.line for found in go_to(resolver_of(root), "a.py", line, column)] == [expected]


def test_an_unsaved_buffer_stands_in_for_its_file(root):
    write(root, "#- a.py\ndef old(): ...\n#- b.py\nfrom a import new\nnew()\n")
    (found,) = Graph(resolver_of(root, {"a.py": "\n\ndef new(): ...\n"})).definitions("b.py", 2, 0)
    assert (found.path, found.line, found.column) == ("a.py", 3, 4)


TOOLS = "#- tools/__init__.py\n#- tools/helpers.py\ndef f(): ...\n"
LIB = "#- lib/a/helpers.py\ndef f(): ...\n#- other/helpers.py\n\ndef f(): ...\n"
USE = "import helpers\nhelpers.$0f()\n"
SITE = "#- .venv/pyvenv.cfg\n#- .venv/lib/python3.11/site-packages/"


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        (f"{TOOLS}#- tools/run.py\n{USE}", "helpers.py:1"),
        (f"{TOOLS}#- tools/manage.py\n#- tools/app/__init__.py\n#- tools/app/views.py\n{USE}", "helpers.py:1"),
        (f"{TOOLS}#- tools/app/__init__.py\n#- tools/app/views.py\n{USE}", ""),
        (f"{TOOLS}{SITE}helpers.py\n\n\ndef f(): ...\n#- tools/run.py\n{USE}", "helpers.py:3"),
        (f"{TOOLS}from helpers import g\n#- tools/run.py\n{USE}", ""),  # it wraps a library of its own name
        (f"{TOOLS}#- a/helpers/__init__.py\ndef f(): ...\n#- tools/run.py\n{USE}", "helpers.py:1"),
        (f"{TOOLS}#- a/setup.py\n#- a/helpers/__init__.py\ndef f(): ...\n#- tools/run.py\n{USE}", "__init__.py:1"),
        (f"{TOOLS}#- tools/lib/b.py\ndef f(): ...\n#- tools/run.py\nfrom lib import b\nb.$0f()\n", "b.py:1"),
        (f"{LIB}#- bin/run.py\n{USE}", ""),
        (f"{LIB}#- bin/run.py\nsys.path.insert(0, join(dirname(__file__), '..', 'lib', 'a'))\n{USE}", "helpers.py:1"),
        (f"{LIB}#- t/conftest.py\nA = ROOT / 'lib/a'\nsys.path.append(str(A))\n#- t/test_a.py\n{USE}", "helpers.py:1"),
        (f"{LIB}#- pytest.ini\n[pytest]\npythonpath = . other\n#- t/test_a.py\n{USE}", "helpers.py:2"),
        (f"{LIB}#- pyproject.toml\npythonpath = [\n'other',\n]\n#- t/test_a.py\n{USE}", "helpers.py:2"),
        (
            f"{SITE}mocks.py\n@fixture\ndef mocker(): ...\n{SITE}mocks-1.dist-info/entry_points.txt\n[pytest11]\na = mocks\n"
            f"{SITE}bad-1.dist-info/entry_points.txt\n[pytest11]\nbad\n#- test_a.py\ndef test_it(moc$0ker): ...\n",
            "mocks.py:2",
        ),
    ],
)
def test_what_is_found_only_as_a_file_is_run(root, fixture, expected):
    check(root, fixture, expected)


def test_an_installed_package_is_read_and_never_run(root):
    package = "#- .venv/pyvenv.cfg\n#- .venv/lib/python3.11/site-packages/lib.py\nraise SystemExit\ndef f(): ...\n"
    check(root, package + "#- a.py\nimport lib\nlib.$0f()\n", "lib.py:2")
