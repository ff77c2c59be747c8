"""Installed libraries: definitions in node_modules and Go's folders, and what `symbol` says of them."""

import json
import re
import textwrap

import pytest

from moorline_indexer.graph.definitions import definitions_at, go_to
from moorline_indexer.languages import libraries
from moorline_indexer.search.structure import Relation, Structure
from support.libraries import GO, LANGUAGE, install_go
from support.workspaces import resolver_of, write

WATER = "export declare function $1water(): void\n"
USE = "#- a.ts\nimport { water } from 'can'\n$0water()"
DECOY = "export declare function water(): void\n"


def package(name, **fields):
    return f"#- node_modules/{name}/package.json\n{json.dumps({'name': name, 'version': '1.2.3', **fields})}\n"


def check(root, fixture):
    """`$0` is the cursor, and `$1` the first definition, if there is one."""
    fixture = textwrap.dedent(fixture) + "\n"
    marks = {}
    parts = re.split(r"^#- (.+)\n", fixture, flags=re.MULTILINE)
    for path, text in zip(parts[1::2], parts[2::2], strict=True):
        for mark in re.finditer(r"\$[01]", text):
            lines = re.sub(r"\$[01]", "", text[: mark.start()]).split("\n")
            marks[mark[0]] = path, len(lines), len(lines[-1])
    write(root, re.sub(r"\$[01]", "", fixture))
    found = go_to(resolver_of(root), *marks["$0"])[:1]
    expected = (
        [((root / path).resolve(), *place) for path, *place in [marks.get("$1", ())] if path] if "$1" in marks else []
    )
    assert [(root / it.path, it.line, it.column) for it in found] == expected


@pytest.mark.parametrize(
    "fixture",
    [
        f"#- node_modules/can/index.d.ts\n{WATER}{USE}",
        f"{package('can', types='./t/all.d.ts')}#- node_modules/can/t/all.d.ts\n{WATER}#- node_modules/can/index.d.ts\n{DECOY}{USE}",
        f"{package('can', main='lib/main.js')}#- node_modules/can/lib/main.d.ts\n{WATER}{USE}",
        f"{package('can', exports={'browser': './b.js', 'require': './a.cjs', 'import': {'types': './a.d.mts'}})}#- node_modules/can/b.d.ts\n{DECOY}#- node_modules/can/a.d.cts\n{DECOY}#- node_modules/can/a.d.mts\n{WATER}{USE}",
        f"{package('can', exports={'.': {'require': './a.cjs'}})}#- node_modules/can/a.d.ts\n{DECOY}#- node_modules/can/a.d.cts\n{WATER}{USE}",
        f"{package('@shed/can', exports={'./*': './dist/*.js'})}#- node_modules/@shed/can/dist/big/one.d.ts\n{WATER}{USE.replace('can', '@shed/can/big/one')}",
        f"{package('can', types='index.d.ts', typesVersions={'<4.0': {'*': ['old/*']}, '>=4.0': {'*': ['new/*']}})}#- node_modules/can/old/index.d.ts\n{DECOY}#- node_modules/can/new/index.d.ts\n{WATER}{USE}",
        f"{package('@shed/can', main='index.js')}#- node_modules/@types/shed__can/index.d.ts\n{WATER}{USE.replace('can', '@shed/can')}",
        f"#- node_modules/can/package.json\n[oops\n#- node_modules/can/index.d.ts\n{WATER}{USE}",
        f"#- node_modules/can/index.d.ts\n{DECOY}#- app/node_modules/can/index.d.ts\n{WATER}{USE.replace('a.ts', 'app/a.ts')}",
        f"#- node_modules/can/index.d.ts\nexport * from './b.js'\n#- node_modules/can/b.d.ts\nexport * from './index'\nexport type * from 'tap'\n#- node_modules/tap/index.d.ts\n/**\n * Wet.\n */ {WATER}{USE}",
        "#- node_modules/can/index.d.ts\ndeclare function can(): void\ndeclare namespace can { function $1water(): void }\nexport = can\n#- a.js\nconst can = require('can')\ncan.$0water()",
        "#- node_modules/can/index.d.ts\ndeclare class $1Can {}\nexport = Can\n#- a.ts\nimport Can from 'can'\nlet can: $0Can",
        "#- node_modules/@types/can/index.d.ts\nexport as namespace Can\nexport interface $1Spout {}\n#- a.ts\nlet a: Can.$0Spout",
        '#- node_modules/@types/sky/index.d.ts\n/// <reference path="rain.d.ts" />\n#- node_modules/@types/sky/rain.d.ts\ndeclare module "rain" { function $1water(): void }\ndeclare module "can" { export * from "rain" }\n'
        + USE,
        '#- node_modules/@types/sky/index.d.ts\ndeclare module "sky" {\n  global {\n    var sky: Sky.Cloud\n  }\n}\ndeclare namespace Sky { interface Cloud { $1water(): void } }\n#- a.ts\nsky.$0water()',
        '#- tsconfig.json\n{"compilerOptions": {"types": ["can/globals"]}}\n#- node_modules/can/globals.d.ts\ndeclare function $1water(): void\n#- a.ts\n$0water()',
        '#- env.d.ts\n/// <reference types="can/globals" />\n#- node_modules/can/globals.d.ts\ndeclare function $1water(): void\n#- a.ts\n$0water()',
        "#- node_modules/can/index.d.ts\nexport declare const can: import('./b').Can<1>\n#- node_modules/can/b.d.ts\nexport interface Can<in out T> { $1water(): T }\n#- a.ts\nimport { can } from 'can'\ncan.$0water()",
        "#- node_modules/can/index.d.ts\nexport interface Can { fill(): void }\n#- node_modules/rose/index.d.ts\nexport {}\ndeclare module 'can' { interface Can { $1water(): void } }\n#- a.ts\nimport 'rose'\nimport { Can } from 'can'\nconst f = (can: Can) => can.$0water()",
        "#- node_modules/can/index.d.ts\nexport interface Can { on(event: 'dry', f: () => void): void; $1on(event: 'wet', f: () => void): void }\n#- a.ts\nimport { Can } from 'can'\nconst f = (can: Can) => can.$0on('wet', g)",
        f'#- node_modules/can/index.d.ts\n{DECOY}#- node_modules/can/index.d.ts.map\n{{"sources": ["src/a.ts"], "mappings": "AAgBA,wBAAgB"}}\n#- node_modules/can/src/a.ts' + "\n" * 17 + f"export function $1water() {{}}\n{USE}",
        f'#- node_modules/can/index.d.ts\n{WATER}#- node_modules/can/index.d.ts.map\n{{"sources": 3, "mappings": "!"}}\n{USE}',
        "#- node_modules/can/index.d.ts\ndeclare namespace Can {}\ndeclare class Can { $1water(): void }\nexport = Can\n#- a.ts\nimport Can from 'can'\nconst f = (can: Can) => can.$0water()",
        "#- can.d.ts\ndeclare module 'can' { export function $1water(): void }\n" + USE,
        LANGUAGE.replace("includes", "$1includes") + "#- a.ts\nconst f = (all: string[]) => all.map((it) => it.trim()).$0includes('')",
        LANGUAGE.replace("map<", "$1map<") + "#- a.ts\nconst f = (all: string[]) => all.$0map(g)",
        f"#- node_modules/can/index.js\nexport function water() {{}}\n#- b.ts\nexport function water() {{}}\n{USE}",
        f"#- node_modules/can/index.d.ts\nexport * from './broken'\nexport * from './b'\n#- node_modules/can/broken.d.ts\n\0 class {{{{ (\n#- node_modules/can/b.d.ts\n{WATER}{USE}",
        f"#- node_modules/can/index.d.ts\nexport {{ water }} from './b'\n#- node_modules/can/b.d.ts\nexport {{ water }} from './index'\n{USE}",
    ],
)  # fmt: skip
def test_a_definition_in_node_modules(root, fixture):
    check(root, fixture)


def test_pnpms_links_lead_to_each_packages_own_dependencies(root):
    store = root / "node_modules/.pnpm"
    for link, target in [("can", "can@1/node_modules/can"), (".pnpm/can@1/node_modules/tap", "tap@2/node_modules/tap")]:
        (store / target).mkdir(parents=True)
        (root / "node_modules" / link).symlink_to(store / target)
    check(
        root,
        "#- node_modules/.pnpm/can@1/node_modules/can/index.d.ts\nexport * from 'tap'\n"
        f"#- node_modules/.pnpm/tap@2/node_modules/tap/index.d.ts\n{WATER}#- node_modules/tap/index.d.ts\n{DECOY}{USE}",
    )


def test_a_link_does_not_bring_back_what_is_excluded(root):
    (root / "node_modules").mkdir()
    (root / "node_modules/can").symlink_to(root / "private")
    check(root, f"#- .moorlineignore\nprivate\n#- private/index.d.ts\n{DECOY}{USE}")


def test_a_huge_file_costs_only_its_own_names(root, monkeypatch):
    monkeypatch.setattr(libraries, "MAX_FILE_BYTES", 200)
    stars = "#- node_modules/can/index.d.ts\nexport * from './huge'\nexport * from './b'\n"
    check(root, f"{stars}#- node_modules/can/huge.d.ts\n{DECOY * 9}#- node_modules/can/b.d.ts\n{WATER}{USE}")


def test_a_new_version_is_read_anew(root):
    write(root, f"#- node_modules/can/index.d.ts\n{DECOY}{USE}")
    resolver = resolver_of(root)
    assert definitions_at(resolver, "a.ts", 2, 0).exact[0].line == 1
    write(root, f"#- node_modules/can/index.d.ts\nexport {{}}\n{DECOY}")
    resolver.refresh({})
    assert definitions_at(resolver, "a.ts", 2, 0).exact[0].line == 2


@pytest.mark.parametrize(
    ("marked", "use"),
    [
        ("func NewReader", 'import "strings"\nvar r = strings.$0NewReader("")'),
        ("func (r *Reader) Len", 'import "strings"\nvar n = strings.NewReader("").$0Len()'),
        ("func (c *Can) Water", 'import "example.org/Shed/can"\nvar n = can.New().$0Water()'),
        ("func (r *Reader) Len", 'import "example.org/Shed/can"\nvar n = can.New().$0Len()'),
        ("func Drip", 'import "example.org/tap"\nvar n = tap.$0Drip()'),
    ],
)
def test_a_definition_in_gos_libraries(root, monkeypatch, marked, use):
    install_go(root, monkeypatch)
    head, _, name = marked.rpartition(" ")
    check(root, GO.replace(f"{marked}(", f"{head} $1{name}(") + f"#- a.go\npackage a\n{use}")


def test_a_standard_library_that_is_older_than_the_module_is_not_read(root, monkeypatch):
    install_go(root, monkeypatch)
    check(
        root,
        GO.replace("go 1.21", "go 1.999") + '#- a.go\npackage a\nimport "strings"\nvar r = strings.$0NewReader("")',
    )


INSTALLED = f"""{GO}{package("zed")}
#- node_modules/zed/index.d.ts
import * as z from "./all"
export {{ z }}
#- node_modules/zed/all.d.ts
export declare class Text {{
  min(length: number): this
}}
export declare function text(): Text
#- a.ts
import {{ z }} from "zed"
function form() {{ return z.text().min(1) }}
#- a.go
package a
import "example.org/Shed/can"
#- .venv/pyvenv.cfg
version = 3.11.7
#- .venv/lib/python3.11/site-packages/rich_tables-13.7.0.dist-info/RECORD
rich/__init__.py,,
rich/table.py,,
#- .venv/lib/python3.11/site-packages/rich/__init__.py
#- .venv/lib/python3.11/site-packages/rich/table.py
class Table:
    def add_row(self, *cells, password="hunter2hunter2"): ...
#- a.py
from rich.table import Table
def show(): Table().add_row()
"""


@pytest.mark.parametrize(
    ("name", "package", "version", "excerpt"),
    [
        ("rich.table.Table.add_row", "rich_tables", "13.7.0", 'def add_row(self, *cells, password="**************")'),
        ("Table.add_row", "rich_tables", "13.7.0", "def add_row("),
        ("zed.z.Text.min", "zed", "1.2.3", "min(length: number): this"),
        ("z.text", "zed", "1.2.3", "export declare function text(): Text"),
        ("example.org/Shed/can.Can.Water", "example.org/Shed", "v1.4.0", "func (c *Can) Water() int {"),
        ("can.New", "example.org/Shed", "v1.4.0", "func New() *Can {"),
        ("strings.NewReader", "go", "1.22.3", "func NewReader(s string) *Reader"),
    ],
)
def test_symbol_gives_a_librarys_signature_and_version(root, monkeypatch, name, package, version, excerpt):
    install_go(root, monkeypatch)
    write(root, INSTALLED)
    (hit,) = (it.to_json() for it in Structure(resolver_of(root)).find(name, Relation.DEFINITIONS))
    assert (hit["package"], hit["version"]) == (package, version)
    assert hit["excerpt"].strip().startswith(excerpt)


def test_what_a_library_lacks_and_who_calls_it(root, monkeypatch):
    install_go(root, monkeypatch)
    write(root, INSTALLED)
    structure = Structure(resolver_of(root))
    for names, expected in [
        ("rich.table zed zed.z.text can.Can", True),
        ("rich.table.Table.add_line zed.z.Text.least z.prose zed.y can.Old can.Can.Pour", False),
        ("other.Table strings.Shout ../../x.y " + "a." * 500, None),
    ]:
        assert {name: structure.exists(name) for name in names.split()} == dict.fromkeys(names.split(), expected)
    assert structure.why_nothing("z.prose", Relation.DEFINITIONS) == "zed 1.2.3, which is installed, has no z.prose."
    for name, caller in [("rich.table.Table.add_row", "show"), ("z.text", "form")]:
        assert [it.symbol for it in structure.find(name, Relation.CALLERS)] == [caller]
