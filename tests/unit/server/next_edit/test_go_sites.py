"""The sites of a change in Go. `support.marked` explains the marks."""

import pytest

from support.marked import check_change

CASES = {
    "an interface's method reaches the types that implement it": """
        #- farm/a.go
        package farm
        type Animal interface { «Feed→Serve»(grams int) error; Name() string }
        type Cow struct{}
        func (c *Cow) ⟨Feed⟩(n int) error { return nil }
        func (c *Cow) Name() string { return "" }
        type Mouth struct{}
        func (Mouth) ⟨Feed⟩(int) error { return nil }
        type Printer struct{}
        func (Printer) Feed(lines int) error { return nil }
        #- b.go
        package main
        import "shop/farm"
        type Goat struct{ farm.Mouth }
        func (Goat) Name() string { return "" }
        func tend[T any](a farm.Animal, g Goat, p farm.Printer, t T) {
            a.⟨Feed⟩(1); g.⟨Feed⟩(1); p.Feed(1)
            t.⟨?Feed⟩(1)
        }
    """,
    "a type's method reaches its interface and the others": """
        #- a.go
        package a
        type Cow struct{}
        func (Cow) «Feed→Serve»(n int) {}
        type Pig struct{}
        // ⟨Feed⟩ implements Animal.⟨Feed⟩.
        func (Pig) ⟨Feed⟩(n int) {}
        type News struct{}
        func (News) Feed() string { return "" }
        func tend(a any) { a.(interface{ ⟨Feed⟩(int) }).⟨Feed⟩(1) }
    """,
    "a method that a library may call": """
        #- a.go
        package a
        type Cow struct{}
        func (Cow) «String→Text»() string { return "" }⟨!⟩
        var name = Cow{}.⟨String⟩()
    """,
    "a field, in literals and through embedding": """
        #- a.go
        package a
        type Plot struct{ «Size→Area» int }
        type Bed struct{ *Plot }
        type Pot struct{ Size int }
        var all = []Plot{{⟨Size⟩: 1}}
        var size = Bed{&Plot{⟨Size⟩: 1}}.⟨Size⟩ + Pot{Size: 2}.Size
    """,
    "an embedded type is a field too": """
        #- plot/a.go
        package plot
        type «Plot→Patch» struct{}
        type Bed struct{ *⟨Plot⟩ }
        #- b.go
        package main
        import "shop/plot"
        type Row struct{ plot.⟨Plot⟩ }
        var a, b = Row{⟨Plot⟩: plot.⟨Plot⟩{}}.⟨Plot⟩, plot.Bed{}.⟨Plot⟩
    """,
    "a function for each platform, and a name that is no longer exported": """
        #- plot/a_linux.go
        package plot
        func «Dig→dig»() {}
        #- plot/a_windows.go
        package plot
        func ⟨Dig⟩() {}
        #- b.go
        package main
        import "shop/plot"
        var f = plot.⟨!Dig⟩
    """,
    "a result that is assigned again, and captured names": """
        #- a.go
        package a
        import "path"
        func f() («err→path» error) {
            n, ⟨err⟩ := g(⟨err⟩)
            ⟨!path⟩.Join(n)
            for err := range all { use(err) }
            for path := range all { use(path, ⟨!err⟩) }
        }
    """,
    "parameters of an interface's method": """
        #- a.go
        package a
        type Pen interface{ Draw(«x int, tint string→tint string, x int») }
        type Quill struct{}
        func (q Quill) Draw(⟨_ int, ink string→ink string, _ int⟩) {}
        func use(p Pen, q Quill) {
            p.Draw(⟨1, "r"→"r", 1⟩); Quill.Draw(q, ⟨1, "r"→"r", 1⟩)
            p.⟨!Draw⟩(pair())
            later(q.⟨!Draw⟩)
        }
    """,
    "parameters before the rest": """
        #- a.go
        package a
        func Log(«a, b→b, a» int, rest ...any) { Log(⟨1, 2→2, 1⟩, rest...) }
    """,
}


@pytest.mark.parametrize("case", CASES)
def test_a_change_has_the_marked_sites(root, case):
    check_change(root, f"\n        #- go.mod\n        module shop{CASES[case]}")
