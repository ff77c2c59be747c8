import pytest

from moorline_indexer.search.structure import Relation, Structure
from support.workspaces import resolver_of, write

WORKSPACE = """
    #- shop/__init__.py
    from .pay import reverse_charge
    #- shop/pay.py
    class Gateway:
        def send(self): ...
    def reverse_charge(gateway: Gateway):
        gateway.send()
    #- shop/tax.py
    def reverse_charge(): ...
    def levy():
        reverse_charge()  # not pay.reverse_charge()
    #- orders.py
    from shop import reverse_charge as undo
    def cancel():
        undo(None)
    #- api.py
    import orders
    from shop import pay
    redo = pay.reverse_charge
    def route():
        orders.cancel()
        route()
    def retry(anything):
        redo(None)
        anything.send()
    class Card(pay.Gateway): ...
    class Visa(Card): ...
    #- web/a.ts
    export class Shape {}
    export function draw() {}
    #- web/b.ts
    import { draw as paint, Shape } from './a'
    class Box extends Shape {}
    function page() { paint() }
"""


@pytest.mark.parametrize(
    ("name", "relation", "depth", "expected"),
    [
        ("reverse_charge", "definitions", 1, "shop/pay.py:reverse_charge shop/tax.py:reverse_charge"),
        ("shop.reverse_charge", "definitions", 1, "shop/pay.py:reverse_charge"),
        ("Visa.send", "definitions", 1, "shop/pay.py:Gateway.send"),
        ("pay.reverse_charge", "callers", 1, "api.py:retry orders.py:cancel"),
        ("pay.reverse_charge", "callers", 9, "api.py:retry orders.py:cancel api.py:route"),
        ("tax.reverse_charge", "callers", 1, "shop/tax.py:levy"),
        ("Gateway.send", "callers", 1, "shop/pay.py:reverse_charge api.py:retry?"),
        ("cancel", "callees", 2, "shop/pay.py:reverse_charge shop/pay.py:Gateway.send"),
        ("retry", "callees", 1, "shop/pay.py:reverse_charge shop/pay.py:Gateway.send?"),
        ("shop.pay", "importers", 1, "api.py: shop/__init__.py:"),
        ("pay.reverse_charge", "importers", 1, "api.py: orders.py: shop/__init__.py:"),
        ("Gateway", "subclasses", 2, "api.py:Card api.py:Visa"),
        ("draw", "callers", 1, "web/b.ts:page"),
        ("Shape", "subclasses", 1, "web/b.ts:Box"),
        ("web/a.ts", "importers", 1, "web/b.ts:"),
        ("nothing'; --", "callers", 1, ""),
    ],
)
def test_links(root, name, relation, depth, expected):
    write(root, WORKSPACE)
    hits = Structure(resolver_of(root)).find(name, Relation(relation), depth)
    assert " ".join(f"{hit.path}:{hit.symbol}{'' if hit.is_exact else '?'}" for hit in hits) == expected


GARDEN = """
    #- .gitignore
    built.py
    #- built.py
    #- count.py
    def गिनती(a): ...
    def total():
        return गिनती(5)
    #- beds.py
    from library import Widget
    class Bed:
        def water(self): ...
    class Raised(Bed):
        def water(self): ...
    class Panel(Widget): ...
    def tend(bed: Bed):
        bed.water()
        print(on_frost, Widget)
    def on_frost(): ...
    def forgotten(): ...
    #- money/package.json
    {"name": "@shop/money", "main": "dist/index.js"}
    #- money/src/index.ts
    export function roundCents() {}
    export class Purse { open() {} }
    export class Wallet extends Purse {}
    #- web/badge.tsx
    export default function Badge() {}
    #- web/page.tsx
    import { roundCents } from "@shop/money"
    import Label from "./badge"
    import { default as Badge } from "./badge"
    function Page() { return <Badge>{roundCents()}</Badge> }
    function Footer() { return <Label /> }
    const Home = memo(() => <Label />)
    #- web/can.js
    exports.water = function () {}
    #- web/tend.js
    const { water: pour } = require("./can")
    const spray = require("./can").water
    class Hose { open = () => pour() }
    function mist() { spray() }
    #- plot.go
    package garden
    type Filler interface{ Fill() }
    type Plot struct{}
    type Pond struct{}
    func (p Plot) Fill() {}
    func (p Pond) Fill() {}
    #- work.go
    package garden
    func dig(p Plot) { p.Fill() }
    func flood(p Pond) { p.Fill() }
    func either(f Filler) { f.Fill() }
    #- lib/shed.rb
    class Shed
      def lock; end
      def sweep; end
    end
    def leave(shed)
      shed.lock
    end
    #- bin/weed
    #!/usr/bin/env python3
    from count import total
    def main():
        total()
    #- run.sh
    sow() { :; }
    spring() { sow beans; }
"""


@pytest.mark.parametrize(
    ("name", "relation", "expected"),
    [
        ("गिनती", "callers", "count.py:total"),
        ("total", "callers", "bin/weed:main"),
        ("bin/weed:main", "callees", "count.py:total"),
        ("total", "callees", "count.py:गिनती"),
        ("roundCents", "callers", "web/page.tsx:Page"),
        ("money/src/index.ts", "importers", "web/page.tsx:"),
        ("Badge", "callers", "web/page.tsx:Page web/page.tsx:Footer web/page.tsx:Home"),
        ("can.water", "callers", "web/tend.js:Hose.open web/tend.js:mist"),
        ("Wallet.open", "definitions", "money/src/index.ts:Purse.open"),
        ("Plot.Fill", "callers", "work.go:dig work.go:either?"),
        ("Raised.water", "callers", "beds.py:tend?"),
        ("Shed.lock", "callers", "lib/shed.rb:leave"),
        ("sow", "callers", "run.sh:spring"),
    ],
)
def test_links_in_any_script_and_language(root, name, relation, expected):
    write(root, GARDEN)
    hits = Structure(resolver_of(root)).find(name, Relation(relation))
    assert " ".join(f"{hit.path}:{hit.symbol}{'' if hit.is_exact else '?'}" for hit in hits) == expected


def test_only_what_is_known_to_be_missing_does_not_exist(root):
    write(root, GARDEN)
    structure = Structure(resolver_of(root))
    for names, expected in [
        ("Raised.water Wallet.open beds.py os.path.join", True),
        ("Panel.show Widget library.Widget defaultdict len Shed.new built.py Purse.toString", None),
        ("refund Bed.drain beds.drain Wallet.close Plot.Drain missing.py", False),
    ]:
        assert {name: structure.exists(name) for name in names.split()} == dict.fromkeys(names.split(), expected)
    paths = ["./web/", "beds.py", "built.py", "../other.py", "missing.py"]
    assert [structure.has_path(path) for path in paths] == [True, True, None, None, False]


def test_no_callers_is_said_only_where_it_is_known(root):
    write(root, GARDEN)
    structure = Structure(resolver_of(root))
    assert structure.why_nothing("forgotten", Relation.CALLERS) == "forgotten has no callers in the workspace."
    assert "beds.py:9 uses it without a call" in structure.why_nothing("on_frost", Relation.CALLERS)
    assert "there may be some: names in ruby" in structure.why_nothing("sweep", Relation.CALLERS)
    write(root, "#- table.py\n" + "x = 1; " * 2_000)
    structure = Structure(resolver_of(root))
    assert "table.py could not be indexed" in structure.why_nothing("forgotten", Relation.CALLERS)
    assert structure.exists("refund") is None
