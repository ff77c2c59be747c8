"""Definitions in TypeScript, JavaScript and Go. `$0` is the cursor, `$1` the definition, and `$2` each candidate."""

import re
import textwrap

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from moorline_indexer.graph.definitions import definitions_at
from support.workspaces import resolver_of, write

# Each has a namesake, so that a name alone finds nothing.
DECOYS = """
#- decoy/a.ts
export class Decoy { water() {} }
export function water() {}
#- decoy/a.go
package decoy
type Decoy struct{}
func (Decoy) Fill() {}
func Fill() {}
"""
BED = "#- bed.ts\nexport class Bed { $1water() {} }\n#- a.ts\nimport { Bed } from './bed'\n"
JS_BED = "#- bed.js\nclass Bed { $1water() {} }\nmodule.exports = Bed\n#- a.js\n"
PLOT = """#- go.mod
module example.org/garden
#- plot/plot.go
package plot
type Plot struct{ Size int }
type Stack[T any] struct{ items []T }
func (s *Stack[T]) Pop() T { return s.items[0] }
func New() (*Plot, error) { return nil, nil }
#- plot/fill.go
package plot
func (p *Plot) $1Fill() {}
#- main.go
package main
import "example.org/garden/plot"
"""


def marked(fixture, mark):
    places, parts = [], re.split(r"^#- (.+)\n", fixture, flags=re.MULTILINE)
    for path, text in zip(parts[1::2], parts[2::2], strict=True):
        for number, line in enumerate(text.split("\n"), 1):
            starts = (found.start() for found in re.finditer(re.escape(mark), line))
            places += [(path, number, len(re.sub(r"\$\d", "", line[:start]))) for start in starts]
    return places


def check(root, fixture):
    fixture = textwrap.dedent(fixture) + "\n"
    write(root, re.sub(r"\$\d", "", fixture + ("" if "$2" in fixture else DECOYS)))
    found = definitions_at(resolver_of(root), *marked(fixture, "$0")[0])
    assert [(it.path, it.line, it.column) for it in found.exact] == marked(fixture, "$1")
    assert sorted((it.path, it.line, it.column) for it in found.candidates) == sorted(marked(fixture, "$2"))
    return found


@pytest.mark.parametrize(
    "fixture",
    [
        '#- tsconfig.json\n{ // a comment\n"compilerOptions": {"paths": {"@shop/*": ["./libs/*/src"],}}}\n#- libs/money/src/index.ts\nexport function $1water() {}\n#- app/a.ts\nimport { water } from "@shop/money"\n$0water()',
        '#- base.json\n{"compilerOptions": {"baseUrl": "src"}}\n#- tsconfig.json\n{"extends": "./base"}\n#- src/lib/can.ts\nexport const $1water = () => 1\n#- src/x/a.ts\nimport { water } from "lib/can"\n$0water()',
        '#- tsconfig.json\n{"references": [{"path": "./tsconfig.app.json"}]}\n#- tsconfig.app.json\n{"compilerOptions": {"paths": {"@/*": ["src/*"]}}}\n#- src/can.ts\nexport function $1water() {}\n#- src/x/a.ts\nimport { water } from "@/can"\n$0water()',
        '#- packages/money/package.json\n{"name": "@shop/money", "main": "dist/index.js"}\n#- packages/money/src/index.ts\nexport * from "./can.js"\n#- packages/money/src/can.ts\nexport function $1water() {}\n#- app/a.ts\nimport { water } from "@shop/money"\n$0water()',
        '#- m/package.json\n{"name": "m", "exports": {"./*": {"import": "./dist/esm/*.mjs"}}}\n#- m/src/can.ts\nexport function $1water() {}\n#- a.ts\nimport { water } from "m/can"\n$0water()',
        '#- package.json\n{"imports": {"#can": "./lib/can.js"}}\n#- lib/can.js\nexport function $1water() {}\n#- a.js\nimport { water } from "#can"\n$0water()',
        '#- tsconfig.json\n{"extends": "./tsconfig.json", "compilerOptions": {"paths": 3}}\n#- package.json\n[oops\n#- a.ts\nimport { water } from "library"\n$0water()',
        "#- can.ts\nexport default function $1water() {}\n#- all.ts\nexport { default as pour } from './can'\n#- a.ts\nimport * as all from './all'\nall.$0pour()",
        "#- can.ts\nfunction $1water() {}\nexport { water as pour }\n#- all.ts\nexport * as can from './can'\nexport * from './all'\n#- a.ts\nimport { can } from './all'\ncan.$0pour()",
        "#- can.ts\nexport function $1water() {}\n#- a.ts\nconst { water } = await import('./can')\nconst can = await import('./can')\ncan.$0water()",
        "#- can.ts\nexport const can = { $1water() {} }\n#- a.ts\nimport { can } from './can'\ncan.$0water()",
        "#- can.ts\nexport namespace Can { export function $1water() {} }\n#- a.ts\nimport { Can } from './can'\nCan.$0water()",
        "#- b.tsx\nexport const $1Badge = () => <b />\n#- a.tsx\nimport { Badge } from './b'\nconst a = <$0Badge />",
        BED + "class A { #bed = new Bed(); f() { this.#bed.$0water() } }",
        BED + "class A { constructor(private bed: Bed) {} f() { [1].map(() => this.bed.$0water()) } }",
        BED + "class A extends Bed { water() { super.$0water() } }",
        BED + "function f(bed?: Bed | null) { bed?.$0water() }",
        BED + "function f({ beds: [first] }: { beds: Bed[] }) { first!.$0water() }",
        BED + "async function get(): Promise<Bed> {}\nasync function f() { (await get()).$0water() }",
        BED + "const get = () => new Bed()\nget().$0water()",
        BED + "function f(beds: Map<string, Bed>) { for (const [, bed] of beds) bed.$0water() }",
        BED + "function f(beds: Bed[]) { beds.map((bed) => ({ bed })).forEach((it) => it.bed.$0water()) }",
        BED + "class Box<T> { get item(): T {} }\nclass A extends Box<Bed> { f() { this.item.$0water() } }",
        BED + "function f<T extends Bed>(bed: T) { bed.$0water() }",
        BED
        + "interface Props { beds: Record<string, Readonly<Bed>> }\nfunction f(p: Props, k) { p.beds[k].$0water() }",
        BED + "function on(options: { done: (bed: Bed) => void }) {}\non({ done(bed) { bed.$0water() } })",
        BED + "function f(it: unknown) { (it as Bed).$0water() }",
        JS_BED
        + "const Bed = require('./bed')\nclass A { constructor() { this.bed = new Bed() } f() { this.bed.$0water() } }",
        JS_BED + "/** @typedef {import('./bed')} Bed */\n/** @param {?Bed} bed */\nfunction f(bed) { bed.$0water() }",
        "#- can.js\nfunction $1water() {}\nmodule.exports = { water }\n#- a.js\nconst { water: pour } = require('./can')\n$0pour()",
        "#- can.js\nexports.$1water = function () {}\n#- a.js\nvar can = require('./can')\ncan.$0water()",
        "#- can.js\nfunction Can() {}\nCan.prototype.$1water = function () {}\nmodule.exports = Can\n#- a.js\nvar Can = require('./can')\nnew Can().$0water()",
        "#- a.js\nvar app = (module.exports = {})\napp.$1water = function () {}\napp.run = function () { this.$0water() }",
        "#- can.js\nfunction $1water() {}\n#- a.js\n$0water()",
        "#- all.d.ts\nexport {}\ndeclare global { interface Can { $1water(): void } }\n#- a.ts\nconst f = (can: Can) => can.$0water()",
        "#- can.js\nexports.$1water = () => 1\n#- a.js\nconst can = require('./can')\nexports.water = can.water\nexports.$0water()",
        "#- a.js\nfunction f() { if (1) { var $1water = 1 } return $0water }",
        "#- a.ts\nimport { Can } from 'library'\nfunction f(can: Can) { can.$0water() }",
        "#- a.ts\ntype A = B\ntype B = A\nconst a: A = b, b = a\nclass C extends C {}\nnew C().x.$0nothing(a.b, b.a)",
        PLOT + "func f() { p, _ := plot.New(); p.$0Fill() }",
        PLOT + "type G struct{ *plot.Plot }\nfunc (g G) f() { g.$0Fill() }",
        PLOT
        + "type G struct{ plots map[string][]plot.Plot }\nfunc f(g *G) { for _, p := range g.plots[``] { p.$0Fill() } }",
        PLOT + "func f(v any) { switch p := v.(type) { case int: case *plot.Plot: p.$0Fill() } }",
        PLOT + "func f(s plot.Stack[plot.Plot]) { s.Pop().$0Fill() }",
        PLOT + "func f(c chan plot.Plot) { if p, ok := <-c; ok { p.$0Fill() } }",
        PLOT + "var all = []*plot.Plot{}\nfunc f() { plot := all[0]; plot.$0Fill() }",
        PLOT.replace("$1", "").replace("Size", "$1Size") + "var all = []plot.Plot{{$0Size: 1}}",
        '#- go.mod\nmodule a\n#- json/a.go\npackage json\nfunc Fill() {}\n#- m.go\npackage m\nimport "encoding/json"\nfunc f() { json.$0Fill() }',
        "#- a.go\npackage a\ntype I interface{ $1Fill() }\n#- b.go\npackage a\nfunc f(i I) { i.$0Fill() }",
        "#- a.go\npackage a\ntype A struct{ *A; B }\ntype B B\nvar x = y\nvar y = x\nfunc f(a A) { a.$0Nothing(x.y) }",
    ],
)
def test_the_one_definition(root, fixture):
    check(root, fixture)


def test_an_unsure_place_gives_the_candidates_likeliest_first(root):
    fixture = "#- a.js\nclass Bed { $2water() {} }\nclass Pot { $2water() {} }\n#- b.js\nconst f = (oldPot) => oldPot.$0water()"
    assert check(root, fixture).candidates[0].line == 2


def test_an_unsaved_buffer_stands_in_for_its_file(root):
    write(root, "#- a.go\npackage a\nfunc Old() {}\n#- b.go\npackage a\nfunc f() { New() }\n")
    resolver = resolver_of(root)
    assert not definitions_at(resolver, "b.go", 2, 11).exact
    resolver.refresh({"a.go": "package a\n\nfunc New() {}\n"})
    assert [it.line for it in definitions_at(resolver, "b.go", 2, 11).exact] == [3]


def test_a_script_that_is_edited_into_a_module_has_no_globals(root):
    write(root, "#- a.js\nfunction water() {}\n#- b.js\nwater()\n")
    resolver = resolver_of(root, {"a.js": "function water() {}\n"})
    assert definitions_at(resolver, "b.js", 1, 0).exact
    resolver.refresh({"a.js": "function water() {}\nmodule.exports = {}\n"})
    assert not definitions_at(resolver, "b.js", 1, 0).exact


@pytest.mark.parametrize("text", ["x = " + "(" * 3_000 + "a" + ")" * 3_000 + ".b", "x = a" + ".b()" * 2_000 + ".b"])
def test_code_that_is_nested_without_end_is_no_error(root, text):
    write(root, f"#- a.ts\n{text}\n")
    assert not definitions_at(resolver_of(root), "a.ts", 1, len(text)).exact


WHOLE = {
    "a.ts": "import * as n from './a'\nexport class A<T> extends n.B { #x: T[] = []; f({ a: [b] }: A<T>['f']) { return (<A>this).#x.map((y) => y.f(b as A)) } }",
    "a.js": "const { a: b } = require('./a')\n/** @param {b} c */\nmodule.exports = { a(c) { for (const d of c.a()) new d.e(<b.F />) } }",
    "a.go": 'package a\nimport b "a"\ntype A[T any] struct{ *b.B; c []T }\nfunc (a *A[T]) F() (x, y A[T]) { for _, d := range a.c { e := A{c: d.F()}; e.(A).F() } }',
}


def test_broken_code_leads_only_to_places_that_spell_a_name(root):
    resolver = resolver_of(root)

    @given(st.sampled_from(sorted(WHOLE)), st.integers(0, 150), st.integers(1, 12))
    @example("a.ts", 136, 5)
    def without_a_slice(path, start, length):
        text = WHOLE[path][:start] + WHOLE[path][start + length :]
        resolver.refresh({path: text})
        for number, line in enumerate(lines := text.split("\n"), 1):
            for name in re.finditer(r"\w+", line):
                for place in definitions_at(resolver, path, number, name.start()).places:
                    assert lines[place.line - 1].startswith(place.name, place.column)

    without_a_slice()
