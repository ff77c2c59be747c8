import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorline_indexer.syntax.analysis import analyse
from moorline_indexer.syntax.languages import LANGUAGES, PYTHON, parsed_language_of

LINES = [
    "def f(a):",
    "class C(B):",
    "    x = 1",
    "    @d",
    "    def g(self):",
    "",
    "# c",
    '"""',
    "(",
    "}",
    "\f",
    "fn a() {",
    "int f() {",
    "é\u2028",
]


@given(
    st.lists(st.sampled_from(LINES), max_size=40),
    st.sampled_from([it for it in LANGUAGES if it.grammar]),
    st.sampled_from([1, 20]),
)
def test_chunks_cover_the_file(lines, language, times):
    text = "\n".join(lines * times)
    chunks = analyse(text, language).chunks
    assert "".join(chunk.text for chunk in chunks) == (text if text.strip() else "")
    assert [chunk.start_line for chunk in chunks[1:]] == [chunk.end_line + 1 for chunk in chunks[:-1]]


def test_a_chunk_keeps_its_decorators_and_docstring():
    text = 'class A(Base):\n    LIMIT = 3\n\n    @cached\n    def run(self):\n        """Go."""\n        self.done = True\n'
    found = analyse(text, PYTHON)
    assert (found.chunks[1].symbol, found.chunks[1].text.split()[0]) == ("A.run", "@cached")
    assert [(it.qualified, it.kind) for it in found.outline.symbols] == [
        ("A", "class"), ("A.LIMIT", "attribute"), ("A.run", "method"), ("A.done", "attribute"),
    ]  # fmt: skip
    assert found.outline.symbols[0].bases == "Base"


def test_a_long_function_is_split_between_statements():
    text = "def long():\n" + "".join(f"    value_{n} = call(\n        {n},\n    )\n" for n in range(200))
    chunks = analyse(text, PYTHON).chunks
    assert len(chunks) > 3
    assert all(chunk.symbol == "long" and chunk.text.endswith(")\n") for chunk in chunks)


@pytest.mark.parametrize("broken", ['    """open', "    self.", "    call(1,", "    if x"])
def test_one_broken_line_hides_no_definition(broken):
    text = f'def a(self):\n{broken}\n\ndef b():\n    """Doc."""\n\ndef c(): ...\n'
    assert [it.name for it in analyse(text, PYTHON, being_edited=True).outline.symbols] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("a.js", "export class A { m() { const x = 1 } }\nconst f = () => 1\nconst N = 2", "A A.m f N"),
        ("a.ts", "interface I { p: number }\nenum E { X }\ntype T = I\nexport function f() {}", "I I.p E E.X T f"),
        ("a.tsx", "export const View = () => <b>hi</b>\nclass A { m() {} }", "View A A.m"),
        ("a.go", "package p\ntype S struct { n int }\nfunc (s *S) M() {}\nfunc F() { var x int }", "S S.n S.M F"),
        ("a.rs", "struct S { n: u8 }\nimpl<T> Tr for S<T> { fn m(&self) {} }\nfn f() {}", "S S.n S.m f"),
        ("A.java", "class A { int n; void m() {} interface I {} }", "A A.n A.m A.I"),
        ("a.c", "#define N 1\nstruct s { int n; };\nchar *f(void) { int x; return 0; }", "N s s.n f"),
        ("a.cpp", "namespace n { class A { void m(); }; }\nvoid A::k() {}\nint &f() {}", "A A.m A.k f"),
        (
            "a.js",
            "function A() {}\nA.prototype.m = function () {}\nexports.f = () => 1\nconst o = { k() {} }",
            "A A.m f o o.k",
        ),
        ("a.ts", "type T = { p: 1 }\nclass A { constructor(private n: T, other: T) {} }", "T T.p A A.constructor A.n"),
        (
            "A.cs",
            "namespace N;\nclass A : B { int n; int P { get; } void M() { var x = 1; } }\nenum E { X }",
            "A A.n A.P A.M E E.X",
        ),
        (
            "a.rb",
            "module M\n  class A < B\n    K = 1\n    def ok?; x = 1; end\n    def self.make; end\n  end\nend",
            "M M.A M.A.K M.A.ok? M.A.make",
        ),
        (
            "a.php",
            "<?php\nclass A extends B { const K = 1; private $n; function m() {} }\nfunction f() {}",
            "A A.K A.n A.m f",
        ),
        (
            "a.kt",
            "class A(val n: Int, q: Int) : B() {\n  val p = 1\n  fun m() {\n    val x = 1\n  }\n}\nobject O\nfun f() {}\n",
            "A A.n A.p A.m O f",
        ),
        (
            "a.swift",
            "struct A: B {\n  var n = 1\n  func m() { let x = 1 }\n}\nenum E { case x }\nfunc f() {}",
            "A A.n A.m E E.x f",
        ),
        (
            "a.lua",
            "local M = {}\nfunction M.f() local x = 1 end\nfunction M:m() end\nlocal g = function() end",
            "M M.f M.m g",
        ),
        ("a.sh", "N=1\nf() { local x=1; }\nfunction set-up { :; }", "N f set-up"),
        ("bin/weed", "#!/usr/bin/env python3\ndef pull(): ...", "pull"),
        ("bin/sow", "#!/usr/bin/env -S node --harmony\nfunction sow() {}", "sow"),
        ("configure", "#! /bin/sh -e\nrake() { :; }", "rake"),
    ],
)
def test_each_language_gives_its_symbols(path, text, names):
    assert [it.qualified for it in analyse(text, parsed_language_of(path, text)).outline.symbols] == names.split()
