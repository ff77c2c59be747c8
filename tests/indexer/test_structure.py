import pytest

from moorline_indexer.lookup.structure import Relation, Structure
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
