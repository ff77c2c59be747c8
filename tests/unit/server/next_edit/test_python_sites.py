"""Which places of a Python workspace are sites of a change, and in which state.

A comment at a line's end gives the states of the sites in that line. A line without one has none.
"""

import re
import textwrap

import pytest

from support.editing import User

STATES = re.compile(r"  # ((?:sure|unsure|manual)(?:, \w+)*)$", re.MULTILINE)


def check(root, change, fixture, mended=()):
    """The change is made in the first file. `mended` are some of the lines once every sure site is applied."""
    fixture = textwrap.dedent(fixture)
    fixture = fixture if "#- " in fixture else "#- a.py" + fixture
    expected, path, row = [], "", 0
    for line in fixture.split("\n"):
        path, row = (line[3:], -1) if line.startswith("#- ") else (path, row + 1)
        expected += [(path, row, state) for found in STATES.findall(line) for state in found.split(", ")]
    user = User(root, STATES.sub("", fixture))
    user.retype(re.search(r"#- (.*)", fixture)[1], *change)
    sites = user.plan().sites if user.plan() else ()
    found = [(it.path, it.source.count("\n", 0, it.start), it.state.value) for it in sites]
    assert found == sorted(expected, key=lambda it: it[:2])
    assert all(bool(it.reason) == (it.state != "sure") and (it.text is None) == (it.state == "manual") for it in sites)
    if sites:
        user.apply("sure")
        assert not any(it.state == "sure" for it in user.plan().sites)
    assert set(mended) <= {line.strip() for text in user.buffers.values() for line in text.split("\n")}


RENAMES = {
    "a name that an inner scope binds": (("(fee", "(price"), """
        def f(fee, rows):
            print(fee)  # sure
            print([fee for fee in rows], [price for price in fee])  # sure
            g = lambda price, cost=fee: price + fee  # sure, manual
            return [price + fee for price in rows]  # manual
    """),
    "a name that its scope already has": (("fee =", "price ="), """
        def f(price):
            fee = 1  # manual
            return fee + price  # manual
    """),
    "a name that it would hide": (("(rows", "(list"), """
        def f(rows):
            return list(rows)  # manual, sure
    """),
    "an importer that has the new name": (("def total", "def sum"), """
        #- a.py
        def total(): ...
        #- b.py
        from a import total  # manual
        print(sum([total()]))  # manual
        #- c.py
        import a
        print(sum([a.total()]))  # sure
    """),
    "global, nonlocal, a walrus and a class body": (("count = 0", "seen = 0"), """
        count = 0
        def f():
            global count  # sure
            count += 1  # sure
        def g():
            count = 1
            def h():
                nonlocal count
        def k(rows):
            return [count := it for it in rows], count
        class A:
            count = count  # sure
            def m(self): return count, self.count  # sure
        print(f"{count}", f"{count=}")  # sure, unsure
    """),
    "stars, aliases, stubs and patches": (("def total", "def price"), """
        #- shop/pay.py
        def total(): ...
        #- shop/pay.pyi
        def total() -> int: ...  # sure
        #- shop/__init__.py
        from .pay import total as total  # sure, sure
        #- app.py
        from shop import *
        total()  # sure
        patch("shop.pay.total")  # sure
        getattr(shop, "total")  # unsure
        #- other.py
        from elsewhere import total
        total()  # the total of everything
        #- README.md
        Call `total` for the total.  # unsure
        #- CHANGELOG.md
        Added `total`.
    """),
    "a function behind a fallback": (("def total", "def price"), """
        #- a.py
        try:
            from fast import total  # sure
        except ImportError:
            def total(): ...
        #- b.py
        from a import total  # sure
        total = cache(total)
    """, ["from fast import total as price", "from a import price as total"]),
    "overloads": (("def weigh(x):", "def measure(x):"), """
        @overload
        def weigh(x: int) -> int: ...  # sure
        @overload
        def weigh(x: str) -> str: ...  # sure
        def weigh(x): ...
        weigh(1)  # sure
    """),
    "a fixture": (("def bed", "def plot"), """
        #- conftest.py
        @pytest.fixture
        def bed(): ...
        #- test_a.py
        def test_dig(bed):  # sure
            bed.dig()  # sure
        def helper(bed): ...
    """),
    "a setter": (("def heat", "def warmth"), """
        class Oven:
            @property
            def heat(self): ...
            @heat.setter  # sure
            def heat(self, value): ...  # sure
        Oven().heat = 3  # sure
    """),
    "a dataclass's field": (("weight: int", "mass: int"), """
        @dataclass
        class Crate:
            weight: int
        class Sack:
            def __init__(self, weight): self.weight = weight
        def f(crate: Crate, thing):
            Crate(weight=1), Sack(weight=1).weight  # sure
            replace(crate, weight=2)  # sure
            thing.weight  # unsure
            match crate:
                case Crate(weight=0): ...  # sure
                case Sack(weight=weight): ...
    """),
    "an attribute in subclasses and mixins": (("self.done", "self.finished"), """
        #- a.py
        class Job:
            __slots__ = ("done",)  # sure
            def __init__(self):
                self.done = False
        #- b.py
        from a import Job
        class Timed(Job):
            def stop(self):
                self.done = True  # sure
        class Reporting:
            def show(self): return self.done  # sure
        class Other:
            def stop(self):
                self.done = True
        #- c.py
        import a, b
        class Both(b.Reporting, a.Job): ...
    """),
    "from an override up to its base and siblings": (("def water(self):  ", "def soak(self):  "), """
        class Bed:
            def water(self): ...  # sure
        class Raised(Bed):
            def water(self):  \\
                super().water()  # sure
        class Sunk(Bed):
            def water(self): ...  # sure
        class Pot:
            def water(self): ...
        def tend(bed: Bed, either: Bed | Pot, unknown):
            bed.water(), either.water(), unknown.water()  # sure, unsure, unsure
    """),
    "a protocol's implementers": (("def feed", "def serve"), """
        class Feeder(Protocol):
            def feed(self): ...
            def rest(self): ...
        class Trough:
            def feed(self): ...  # unsure
            def rest(self): ...
        class Printer:
            def feed(self): ...
    """),
    "an untyped receiver, where nothing else has the name": (("def unsign", "def unseal"), """
        #- a.py
        class Signer:
            def unsign(self, value): ...
        #- b.py
        def f(signer):
            signer.unsign(1)  # sure
            signer.unsign(1, 2)  # unsure
            getattr(signer, "unsign")(1)  # unsure
        #- docs/c.py
        import missing
        def f(signer):
            missing.unsign(1), signer.unsign(1)  # unsure
    """),
    "an untyped receiver whose call suits one of two namesakes": (("def verify", "def check"), """
        class Signer:
            def verify(self, value): ...
        class Algorithm:
            def verify(self, key, value): ...
        def f(thing):
            thing.verify(1), thing.verify(1, 2)  # sure
            thing.verify(*both)  # unsure
    """),
    "an untyped receiver, where a type of the standard library has the name": (("def fetchone", "def first"), """
        #- a.py
        class Rows:
            def fetchone(self): ...
        def f(rows):
            rows.fetchone()  # unsure
        #- b.py
        import sqlite3
    """),
    "an untyped receiver, in a program that needs a missing library": (("def to_frame", "def as_frame"), """
        #- a.py
        class Rows:
            def to_frame(self): ...
        def f(rows):
            rows.to_frame()  # unsure
        #- b.py
        import missing
    """),
    "an untyped receiver that a wrapper calls": (("def put_thing", "def store"), """
        class Bucket:
            def put_thing(self):
                self.client.put_thing()  # unsure
    """),
    "an untyped receiver that may be parsed options": (("max_size = 1", "limit = 1"), """
        class Config:
            max_size = 1
        parser.add_argument("--max-size")
        print(parser.parse_args().max_size)  # unsure
    """),
    "a library's base class": (("def default", "def fallback"), """
        import json
        class Encoder(json.JSONEncoder):
            def default(self, value):  # manual
                return super().default(value)
    """),
    "a base class that cannot be read": (("def render", "def draw"), """
        import missing
        class Page(missing.View):
            def render(self): ...  # manual
    """),
    "a name that is computed": (("def on_quit", "def on_exit"), """
        class Shell:
            def on_quit(self): ...  # manual
            def run(self, word): getattr(self, f"on_{word}")()
    """),
    "a member that a subclass has": (("def water", "def soak"), """
        class Bed:
            def water(self): ...  # manual
        class Raised(Bed):
            def soak(self): self.water()  # manual
    """),
    "a private name": (("self.__size", "self.__width"), """
        class Bed:
            def __init__(self, other):
                self.__size = other.__size  # sure
        class Raised(Bed):
            def grow(self): self.__size = 1
    """),
    "an override's parameter": (("text", "words"), """
        class Base:
            def tag(self, text):
                ":param text: The text."  # unsure
        class Bold(Base):
            def tag(self, text):  # sure
                return super().tag(text=text)  # sure, sure
        class Other:
            def label(self, text): ...
        Bold().tag(text=1), Other().label(text=1)  # sure
    """),
    "a constructor's keywords": (("self, size", "self, width"), """
        class Bed:
            def __init__(self, size): ...
            @classmethod
            def small(cls): return cls(size=1)  # sure
            def copy(self): return type(self)(size=1)  # sure
        class Raised(Bed):
            def __init__(self, size):
                super().__init__(size=size)  # sure
        class Sunk(Bed):
            def __init__(self, **options):
                super().__init__(**options)
        Raised(size=1), Sunk(size=1)  # sure
        make = partial(Bed, size=1)  # sure
        make(size=2)  # sure
    """),
    "keywords that are gathered or spread": (("(size", "(width"), """
        def dig(size): ...
        def logged(**options):
            print(options)
            dig(**options)
        def unrelated(size): ...
        logged(size=1), unrelated(size=1)  # unsure
        options = {"size": 1}  # unsure
        dig(**options)  # manual
        pool.submit(dig, size=1)  # unsure
    """),
    "a parameter that a decorator fills": (("(size", "(width"), """
        @click.option("--size")
        def dig(size): ...  # manual
    """),
}  # fmt: skip

PEN = """
        class Pen:
            def draw(self, width, colour): ...
"""
SIGNATURES = {
    "calls through the class, and through an alias": (("width, colour", "colour, width"), PEN + """
        p = Pen()
        Pen.draw(p, 1, "r")  # sure
        stroke = p.draw
        stroke(2, "g")  # sure
        p.draw(width=1, colour="r")
        p.draw(*style)  # manual
        later(p.draw)  # manual
    """, ['Pen.draw(p, "r", 1)', 'stroke("g", 2)']),
    "a class method, and an import under another name": (("amount, unit", "unit, amount"), """
        #- a.py
        class Money:
            @classmethod
            def of(cls, amount, unit): ...
        #- b.py
        from a import Money as Cash
        Cash.of(1, "EUR")  # sure
    """, ['Cash.of("EUR", 1)']),
    "a function under another name": (("a, b", "b, a"), """
        #- a.py
        def f(a, b): ...
        #- b.py
        from a import f as g
        #- c.py
        from b import g
        g(1, 2)  # sure
    """, ["g(2, 1)"]),
    "a constructor": (("x, y", "y, x"), """
        #- a.py
        class Point:
            def __init__(self, x, y): ...
            @classmethod
            def origin(cls): return cls(0, 1)  # sure
            def moved(self): return self.__class__(2, 3), type(self)(4, 5)  # sure, sure
        #- b.py
        from a import Point
        class Named(Point):
            def __init__(self, x, y):
                super().__init__(x, y)  # sure
                Point.__init__(self, x, y)  # sure
        class Plain(Point): ...
        isinstance(Named(1, 2), Point)
        #- c.py
        from b import Plain
        Plain(6, 7)  # sure
    """, ["super().__init__(y, x)", "Point.__init__(self, y, x)", "Plain(7, 6)"]),
    "overrides": (("width, colour", "colour, width"), PEN + """
        class Brush(Pen):
            def draw(self, size: int, tint: str, wet=False):  # sure
                super().draw(size, tint)  # sure
        class Logged(Pen):
            def draw(self, *args, **kwargs):
                super().draw(*args, **kwargs)
        class Pencil(Pen):
            def draw(self, width, colour="grey"): ...  # manual
        Brush().draw(1, "r", True)  # sure
    """, ["def draw(self, tint: str, size: int, wet=False):", 'Brush().draw("r", 1, True)']),
    "a new parameter of an overridden method": (("colour", "colour, dashed: bool = False"), PEN + """
        class Brush(Pen):
            def draw(self, width, colour): ...  # sure
        Brush().draw(1, "r")
    """, ["def draw(self, width, colour, dashed: bool = False): ..."]),
    "a parameter that is removed": (("width, colour", "width"), PEN + """
        class Brush(Pen):
            def draw(self, width, colour): ...  # unsure
        Pen().draw(1, "r")  # sure
        Pen().draw(1, next(colours))  # unsure
    """, ["Pen().draw(1)"]),
    "the order of evaluation": (("a, b", "b, a"), """
        def f(a, b): ...
        f(read(), read())  # manual
        f(read(1), read(2))  # unsure
        f(file.position, file.read())  # unsure
        f(read(), 1)  # sure
        f(x.a, len(x.b))  # sure
        f(y := 1, y)  # unsure
    """),
    "calls that a swap leaves alone, or cannot move": (("a, b", "b, a"), """
        def f(a, b): ...
        f(1, 1)
        f(" ", "")  # sure
        f(  # manual
            1,  # the first
            2,
        )
    """, ['f("", " ")']),
    "a mapping that is spread, where only the order changes": (("a, b", "b, a"), """
        def f(a, b, c=0): ...
        f(1, 2, **more)  # sure
        f(1, **more)  # manual
    """, ["f(2, 1, **more)"]),
    "a mapping that is spread, and may pass what is removed": (("b, c=0", "b"), """
        def f(a, b, c=0): ...
        f(1, 2, **more)  # manual
    """),
    "further arguments, and a decorator": (("a, b", "b, a"), """
        @traced
        def f(a, b, *rest): ...
        f(1, 2, 3)  # unsure
        f(1)  # manual
    """),
    "a parameter that can no longer be named": (("a, b", "a, b, /"), """
        def f(a, b): ...
        f(1, 2)
        f(1, b=2)  # manual
    """),
}  # fmt: skip


@pytest.mark.parametrize("name", RENAMES)
def test_a_rename(root, name):
    check(root, *RENAMES[name])


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_new_signature(root, name):
    check(root, *SIGNATURES[name])
