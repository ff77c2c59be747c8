import pytest

from support.editing import User

SHOP = """
    #- shop/__init__.py
    from shop.pay import total

    __all__ = ["subtotal", "total"]
    #- shop/pay.py
    def total(amount, tax=0):
        "The amount with its tax."
        return amount + amount * tax


    def subtotal(amount):
        return amount
    #- app.py
    from shop import subtotal, total

    print(total(amount=3), subtotal(amount=4))
    #- report.py
    import shop.pay
    from shop.pay import total as gross


    def show(total, amount):
        print(total, shop.pay.total(1), gross(amount=amount))
"""


def check(root, fixture, change, offers):
    user = User(root, fixture)
    user.retype(*change)
    assert user.accept_all() == offers


def test_a_parameter_reaches_its_uses_and_keywords_but_no_namesake(root):
    check(root, SHOP, ("shop/pay.py", "(amount", "(cents"), [
        "shop/pay.py: return cents + amount * tax",
        "shop/pay.py: return cents + cents * tax",
        "app.py: print(total(cents=3), subtotal(amount=4))",
        "report.py: print(total, shop.pay.total(1), gross(cents=amount))",
    ])  # fmt: skip


def test_a_function_reaches_imports_and_the_export_list(root):
    check(root, SHOP, ("shop/pay.py", "def total", "def price"), [
        "app.py: from shop import subtotal, price",
        "app.py: print(price(amount=3), subtotal(amount=4))",
        "report.py: from shop.pay import price as gross",
        "report.py: print(total, shop.pay.price(1), gross(amount=amount))",
        "shop/__init__.py: from shop.pay import price",
        'shop/__init__.py: __all__ = ["subtotal", "price"]',
    ])  # fmt: skip


def test_a_variable_reaches_its_later_assignments(root):
    fixture = """
        #- a.py
        def count(items):
            n = 0
            for item in items:
                n = n + 1
            return f"é {n}", [n for n in items]
    """
    check(root, fixture, ("a.py", "n = 0", "seen = 0"), [
        "a.py: seen = n + 1", "a.py: seen = seen + 1", 'a.py: return f"é {seen}", [n for n in items]'
    ])  # fmt: skip


def test_a_member_reaches_only_receivers_of_its_class(root):
    fixture = """
        #- a.py
        class Bed:
            def water(self): ...
        class Pot:
            def water(self): ...
        #- b.py
        from a import Bed, Pot
        def tend(bed: Bed, pot: Pot, other):
            pot.water()
            other.water()
            bed.water()
    """
    check(root, fixture, ("a.py", "def water", "def soak"), ["b.py: bed.soak()"])


def test_typescript_keeps_the_key_of_a_shorthand(root):
    fixture = """
        #- pay.ts
        export function total(amount: number) {
          return { amount, twice: amount * 2 }
        }
        export const other = (amount: number) => amount
        #- app.ts
        import { total } from "./pay"
        total(1)
    """
    user = User(root, fixture)
    user.retype("pay.ts", "total(amount", "total(cents")
    assert user.accept_all()[-1] == "pay.ts: return { amount: cents, twice: cents * 2 }"
    user.retype("pay.ts", "function total", "function price")
    assert user.accept_all() == ['app.ts: import { price } from "./pay"', "app.ts: price(1)"]


@pytest.mark.parametrize("change", [("app.py", "total(amount=3", "total(cents=3"), ("shop/pay.py", "amount", "amount")])
def test_a_change_that_is_not_at_a_definition_renames_nothing(root, change):
    user = User(root, SHOP)
    user.retype("report.py", "print(total", "print(amount")
    user.retype(*change)
    assert user.ask() is None


def test_a_use_that_was_renamed_by_hand_or_has_moved_is_followed(root):
    user = User(root, SHOP)
    user.retype("shop/pay.py", "(amount", "(cents")
    user.retype("shop/pay.py", "return amount +", "return cents +")
    user.set("app.py", "import os\n" + user.text("app.py"))
    assert user.accept_all() == [
        "app.py: print(total(cents=3), subtotal(amount=4))",
        "report.py: print(total, shop.pay.total(1), gross(cents=amount))",
        "shop/pay.py: return cents + cents * tax",
    ]


def test_a_name_that_the_user_defines_again_was_not_renamed(root):
    user = User(root, "#- a.py\ndef show(path):\n    code = read(path)\n    print(code)\n")
    user.retype("a.py", "code =", "code_lines =")
    assert user.ask()
    user.set("a.py", user.text("a.py").replace("    print", "    code = join(code_lines)\n    print"))
    assert user.ask() is None


def test_a_class_reaches_quoted_annotations_but_no_other_string(root):
    fixture = """
        #- a.py
        class Bed: ...
        #- b.py
        from a import Bed
        def dig(near: "list[Bed]", kind: Literal["Bed"], far: "garden.Bed"):
            return "Bed"
    """
    check(root, fixture, ("a.py", "Bed", "Plot"), [
        "b.py: from a import Plot", 'b.py: def dig(near: "list[Plot]", kind: Literal["Bed"], far: "garden.Bed"):'
    ])  # fmt: skip


def test_a_method_reaches_its_overrides_and_their_calls(root):
    fixture = """
        #- a.py
        class Bed:
            def water(self): ...
        #- b.py
        import a
        class Raised(a.Bed):
            def water(self): ...
        class Heated(Raised):
            @final
            def water(self, é=1): ...
        class Pot(dict):
            def water(self, can): ...
        Heated().water()
    """
    check(root, fixture, ("a.py", "def water", "def soak"), [
        "b.py: def soak(self): ...", "b.py: def soak(self, é=1): ...", "b.py: Heated().soak()"
    ])  # fmt: skip


@pytest.mark.parametrize(("last", "uses"), [("width", 3), ("size", 1)])
def test_a_name_that_is_corrected_halfway_reaches_every_use(root, last, uses):
    user = User(root, "#- a.py\ndef f(size):\n    one(size)\n    two(size)\n    three(size)\n")
    user.retype("a.py", "(size", "(widht")
    user.accept()
    user.retype("a.py", "f(widht", f"f({last}")
    assert len(user.accept_all()) == uses
    assert user.text("a.py").count(last) == 4


def test_a_rename_that_was_finished_by_hand_never_spreads_to_a_namesake(root):
    user = User(root, """
        #- a.py
        def load_file(): ...
        #- b.py
        from a import load_file
        load_file()
        def other(load_file):
            load_file()
    """)  # fmt: skip
    for path, lead in (("a.py", "def "), ("b.py", "import "), ("b.py", "\n")):
        user.retype(path, f"{lead}load_file", f"{lead}load_files")
    for number in range(10):
        assert user.ask() is None
        user.set("b.py", f"x{number} = 1\n" + user.text("b.py"))


@pytest.mark.parametrize(
    ("line", "change", "offers"),
    [
        ("from a import bed", ("bed", "pot"), []),
        ("from a import bed", ("bed", "raised_bed"), ["b.py: raised_bed()"]),
        ("from a import pot as bed", ("bed", "tub"), ["b.py: tub()"]),
        ("from gone import bed", ("bed", "pot"), ["b.py: pot()"]),
    ],
)
def test_importing_an_unrelated_name_in_place_of_one_that_still_exists_is_no_rename(root, line, change, offers):
    fixture = f"#- a.py\ndef bed(): ...\ndef raised_bed(): ...\ndef pot(): ...\n#- b.py\n{line}\nbed()\n"
    check(root, fixture, ("b.py", *change), offers)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("shift_jis", "注文の合計金額を計算して、画面に表示します"),
        ("gbk", "计算订单的总金额，然后显示在屏幕上面"),
        ("cp1251", "Считает общую сумму заказа и показывает её"),
    ],
)
@pytest.mark.parametrize(
    ("suffix", "definition", "use"),
    [
        (".py", "def total(): ...\n", 'from pay import total\n# {0}\nprint("{0}", total())\n'),
        (".ts", "export function total() {}\n", 'import {{ total }} from "./pay"\n// {0}\nlog("{0}", total())\n'),
    ],
)
def test_a_closed_file_in_an_old_encoding_is_edited_at_the_right_columns(
    root, encoding, words, suffix, definition, use
):
    text = use.format(words)
    (root / f"app{suffix}").write_bytes(text.encode(encoding))
    user = User(root, f"#- pay{suffix}\n{definition}")
    user.retype(f"pay{suffix}", "total", "price")
    for start in (text.index("total"), text.rindex("total")):
        offer = user.dismiss()
        assert (offer.source, offer.start, offer.old) == (text, start, "total")
