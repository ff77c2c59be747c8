"""A new import keeps to the project's rules and habits."""

import pytest

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.imports import edits_for
from moorline_server.languages.workspace import Workspace
from support.workspaces import resolver_of, write

MONEY = "#- src/lib/money.ts\nexport function toEuro(n) {}\n#- src/lib/log.ts\nexport function log() {}\n"
ES_MODULES = '#- package.json\n{"type": "module"}\n'
PATHS = '#- tsconfig.json\n{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}\n'
NODE = '#- tsconfig.json\n{"compilerOptions": {"module": "NodeNext", "paths": {"@/*": ["./src/*"]}}}\n'
BARREL = """#- ui/frame.ts
export function frame(n) {}
#- ui/index.ts
export * from './frame'
export * from './card'
#- app.ts
import { frame } from './ui'
"""
BANK = "#- go.mod\nmodule example.org/shop\n#- bank/internal/ledger/a.go\npackage ledger\nfunc Sum() {}\n"
LEDGER = "#- go.mod\nmodule shop\n#- ledger/a.go\npackage ledger\n"


def imports(root, fixture, path, above, typed):
    write(root, f"{fixture}#- {path}\n{above}\n\n")
    context = CursorContext(path, f"{above}\n", "\n}\n" if path.endswith(".go") else "\n")
    workspace = Workspace(resolver_of(root))
    workspace.move_to(context, Snapshot())
    return workspace.semantics_at(context).imports_for(context.statement, typed)


@pytest.mark.parametrize(
    ("fixture", "above", "specifier"),
    [
        ("", "", "../lib/money"),
        (ES_MODULES, "", "../lib/money.js"),
        (ES_MODULES + NODE, "import { log } from '../lib/log'", "../lib/money.js"),
        (ES_MODULES + NODE, "import { log } from '@/lib/log.js'", "@/lib/money.js"),
        (NODE, "", "../lib/money"),
        (ES_MODULES + '#- tsconfig.json\n{"compilerOptions": {"moduleResolution": "Bundler"}}\n', "", "../lib/money"),
        (ES_MODULES + "#- src/main.ts\nimport { log } from './lib/log'\n", "", "../lib/money"),
        ("#- src/main.ts\nimport { log } from './lib/log.ts'\n", "", "../lib/money.ts"),
        (PATHS, "import { log } from '@/lib/log'", "@/lib/money"),
        (PATHS + "#- src/app/b.ts\nexport {}\n", "import b from './b'\nimport { log } from '@/lib/log'", "@/lib/money"),
        (PATHS, "import { log } from '../lib/log'", "../lib/money"),
        (PATHS, "import { made } from '@/generated/api'", "@/lib/money"),
        (PATHS + "#- src/app/b.ts\nimport { log } from '@/lib/log'\n", "import b from './b'", "@/lib/money"),
        ("", "import { log } from '~/lib/log'", "~/lib/money"),
        ('#- tsconfig.json\n{"compilerOptions": {"baseUrl": "src"}}\n', "import { log } from 'lib/log'", "lib/money"),
    ],
)
def test_a_path_is_written_as_the_package_needs_and_as_its_others_are(root, fixture, above, specifier):
    [statement] = imports(root, MONEY + fixture, "src/app/a.ts", above, "toEuro(3)")
    assert statement.split()[-1].strip("'\";") == specifier


@pytest.mark.parametrize(
    ("fixture", "path", "statement"),
    [
        (ES_MODULES + "#- m/index.js\nexport function frame() {}\n", "a.js", 'import { frame } from "./m/index.js";'),
        ("#- m.mts\nexport function frame() {}\n", "a.ts", 'import { frame } from "./m.mjs";'),
        (ES_MODULES + "#- m.cjs\nexports.frame = function () {}\n", "a.cjs", 'const { frame } = require("./m.cjs");'),
        ("#- m.js\nexports.frame = function () {}\n#- b.js\nrequire('./m')\n", "a.js", 'const { frame } = require("./m");'),
        (BARREL, "ui/card.ts", 'import { frame } from "./frame";'),
        (BARREL, "ui/deep/tile.ts", 'import { frame } from "../frame";'),
        (BARREL, "page.ts", 'import { frame } from "./ui";'),
    ],
)  # fmt: skip
def test_the_kind_of_module_and_a_barrel_decide_the_statement(root, fixture, path, statement):
    assert imports(root, fixture, path, "", "frame(3)") == [statement]


@pytest.mark.parametrize(
    ("fixture", "path", "package", "home"),
    [
        (BANK, "cart/a.go", "cart", None),
        (BANK + '#- bank/a.go\npackage bank\nimport "example.org/shop/bank/internal/ledger"\n', "banker/a.go", "a", None),
        (BANK, "bank/teller/a.go", "teller", "example.org/shop/bank/internal/ledger"),
        (BANK + "#- ledger/a.go\npackage ledger\nfunc Sum() {}\n", "cart/a.go", "cart", "example.org/shop/ledger"),
        (LEDGER + 'import "shop/tax"\nfunc Sum() {}\n#- tax/a.go\npackage tax\nimport "shop/cart"\n', "cart/a.go", "cart", None),
        (LEDGER + "#- ledger/a_test.go\npackage ledger\nfunc Sum() {}\n", "cart/a.go", "cart", None),
        (LEDGER + "func Sum() {}\n", "ledger/a_test.go", "ledger_test", "shop/ledger"),
        ("#- go.mod\nmodule shop\n#- ledger/a.go\npackage main\nfunc Sum() {}\n", "cart/a.go", "cart", None),
    ],
)  # fmt: skip
def test_go_imports_only_what_its_compiler_allows(root, fixture, path, package, home):
    found = imports(root, fixture, path, f"package {package}\nfunc f() {{", "ledger.Sum()")
    assert found == ([f'import "{home}"'] if home else [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "import sys\nsys.path.insert(0, 'lib')\nfrom rates import low\n«from tax import add_vat»\nadd_vat(3)\n"),
        ("a.py", "import sys\nif extra:\n    sys.path += extra\n\n«from tax import add_vat»\n\nadd_vat(3)\n"),
        ("a.py", "import django\ndjango.setup()\nfrom rates import low\n«from tax import add_vat»\n"),
        ("a.py", "«import os»\nimport sys\nsys.path.append('lib')\nimport rates\n"),
        ("a.py", "import sys\n«from paths import LIB»\nsys.path.append(LIB)\nimport rates\n"),
        ("a.py", "import rates\n«import tax»\nprint(rates)\n"),
        ("a.js", "require('dotenv').config()\n«const { b } = require('./b')»\nb()\n"),
        ("a.js", "const env = require('env')\nenv.load()\nconst a = require('./a')\n«const b = require('./b')»\n"),
        ("a.js", "const a = require('./a')\n«const b = require('./b')»\nb()\nconst c = require('./c')\n"),
        ("a.ts", "import './polyfill'\n«import z from 'zod'»\nimport a from '@/a'\n"),
        ("a.go", 'package a\n\nimport (\n\t"fmt"\n\n\t"shop/cart"\n«\t"shop/tax"»\n)\n'),
        ("a.go", 'package a\n\nimport (\n\t"a.org/z"\n\t"c.org/z"\n\n«\t"b.org/me/a"»\n\t"b.org/me/b"\n)\n'),
    ],
)  # fmt: skip
def test_an_import_goes_below_what_it_depends_on_and_beside_its_kin(path, text):
    above, statement, below = text.replace("»", "«").split("«")
    before = above + below[1:] if "\n\n«from" not in text else above[:-1] + below[2:]
    lines = before.splitlines(keepends=True)
    for edit in edits_for(path, before, [statement.replace("\t", "import ")]):
        lines[edit.start : edit.end] = [edit.text]
    assert "".join(lines) == above + statement + below


def test_a_module_in_a_folder_that_the_file_puts_on_the_path_is_imported_by_its_name_there(root):
    above = "import sys\nsys.path.insert(0, 'lib')\nfrom rates import low"
    fixture = "#- lib/tax.py\ndef add_vat(n): ...\n#- lib/rates.py\nlow = 1\n"
    assert imports(root, fixture, "run.py", above, "add_vat(3)") == ["from tax import add_vat"]
