"""Which names may be written in TypeScript, JavaScript and Go, and which imports they bring."""

import re

import pytest

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Verdict
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.imports import edits_for
from moorline_server.languages.workspace import Workspace
from support.workspaces import resolver_of, write

SHARED = """
#- queue.ts
export class Queue {
  #items = []
  private limit = 1
  drainAll(limit: number): void {}
}
export interface Job { id: number }
export function isValidTimeout(n: number) {}
export class Request {}
#- view.tsx
import { useState } from 'react'
export default function Badge() {}
#- pool.js
class Pool { drainAll() {} }
module.exports = { Pool }
#- go.mod
module example.org/garden
#- plot/plot.go
package plot
import "missing.org/sync"
type Plot struct{ Size int }
func (p *Plot) Fill() {}
type Locked struct{ sync.Mutex }
func New() *Plot { return nil }
"""
QUEUE = "import { Queue } from './queue';\n"
PLOT = 'package main\nimport "example.org/garden/plot"\n'


def at_cursor(root, path, text):
    write(root, f"{SHARED}#- {path}\n{text.replace('$0', '')}\n")
    context = CursorContext(path, *f"{text}\n".split("$0"))
    workspace = Workspace(resolver_of(root))
    workspace.move_to(context, Snapshot())
    return workspace.semantics_at(context), context.statement


@pytest.mark.parametrize(
    ("path", "text", "right", "invented"),
    [
        ("a.ts", QUEUE + "function f(queue: Queue) {\n  queue.$0\n}", "drainAll", "drainEverything"),
        ("a.ts", QUEUE + "function f(queue?: Queue) {\n  return !queue?.$0\n}", "toString", "drainEverything"),
        ("a.ts", QUEUE + "const size = new Queue().$0", "drainAll", "items"),
        ("a.ts", QUEUE + "class A {\n  #q = new Queue();\n  f() {\n    this.#q.$0\n  }\n}", "drainAll", "drain"),
        ("a.ts", "class A {\n  #count = 1;\n  f() {\n    return this.#$0\n  }\n}", "count", "total"),
        ("a.ts", "import * as all from './queue';\nall.$0", "isValidTimeout", "isTimeout"),
        ("a.ts", "enum Tint { Red }\nlet a = Tint.$0", "Red", "Blue"),
        ("a.js", "const { Pool } = require('./pool');\nconst pool = new Pool();\nrun(pool.$0)", "drainAll", "flush"),
        ("a.go", PLOT + "func f() {\n\tp := plot.New()\n\tp.$0\n}", "Fill", "Water"),
        ("a.go", PLOT + "func f() {\n\tp := plot.$0\n}", "Locked", "Make"),
        (
            "a.go",
            PLOT + "func f(v any) {\n\tswitch p := v.(type) {\n\tcase plot.Plot:\n\t\tp.$0\n\t}\n}",
            "Size",
            "Area",
        ),
    ],
)
def test_a_member_of_a_wholly_known_type_is_checked(root, path, text, right, invented):
    semantics, statement = at_cursor(root, path, text)
    assert semantics.first_invented(statement, f"{right}(1)") is None
    assert semantics.verify_prefix(statement, right[:3]) is not Verdict.INVENTED
    assert semantics.first_invented(statement, f"{invented}(1)") == 0
    assert semantics.verify_prefix(statement, f"{invented}Z") is Verdict.INVENTED


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.ts", "function f(names: string[]) {\n  return names.$0\n}"),
        ("a.ts", "import { Base } from 'library';\nclass A extends Base {\n  f() {\n    this.$0\n  }\n}"),
        ("a.ts", "function f(a: { x: 1; [key: string]: 1 }) {\n  a.$0\n}"),
        ("a.ts", "interface Window { x: 1 }\nfunction f(w: Window) {\n  w.$0\n}"),
        ("a.ts", QUEUE + "function f(queue: Queue) {\n  if (queue instanceof Other) {\n    queue.$0\n  }\n}"),
        ("a.ts", QUEUE + "function f(queue: Queue) {\n  assertFull(queue);\n  queue.$0\n}"),
        ("a.ts", QUEUE + "function f(queue: Queue) {\n  return 'x' in queue && queue.$0\n}"),
        ("a.ts", QUEUE + "function f(queue: Queue) {\n  others.map((queue) => queue.$0)\n}"),
        ("a.ts", QUEUE + "function f(queue: Queue) {\n  (queue as any).$0\n}"),
        ("a.ts", QUEUE + "function f(queue: Queue) {\n  other<T>(1).queue.$0\n}"),
        ("a.ts", QUEUE + "function same<T extends Queue>(a: T): T {}\nsame(other).$0"),
        ("a.ts", "class A {\n  f() {\n    if (this.$0) {\n    }\n  }\n  unheardOf() {}\n}"),
        ("a.js", "class A {\n  constructor(o) { Object.assign(this, o) }\n  f() {\n    return this.$0\n  }\n}"),
        ("a.ts", "class A {\n  f() {\n    this.unheardOf(0)\n    return this.$0\n  }\n}"),
        ("a.js", "const a = { x: 1 };\nrun(a.$0)"),
        ("a.go", 'package main\nimport "missing.org/strings"\nfunc f() {\n\tstrings.$0\n}'),
        ("a.go", PLOT + "func f(l plot.Locked) {\n\tl.$0\n}"),
        ("a.go", PLOT + "func f(p plot.Plot) {\n\tif p := other(); p.$0 {}\n}"),
        ("a.go", PLOT + "func f(p plot.Plot) {\n\tswitch {\n\tcase true:\n\t\tp := other()\n\t\tp.$0\n\t}\n}"),
    ],
)
def test_nothing_is_ruled_out_without_proof(root, path, text):
    semantics, statement = at_cursor(root, path, text)
    assert semantics.verify_prefix(statement, "unheard") is not Verdict.INVENTED
    assert semantics.first_invented(statement, "unheardOf(1)") is None


def test_a_go_package_with_an_ignored_file_is_not_wholly_known(root):
    write(root, "#- .gitignore\n*.pb.go\n#- plot/a.pb.go\npackage plot\nfunc Generated() {}\n")
    semantics, statement = at_cursor(root, "a.go", PLOT + "func f() {\n\tplot.$0\n}")
    assert semantics.first_invented(statement, "Generated()") is None


def test_a_receiver_brings_its_members_code(root):
    semantics, statement = at_cursor(root, "a.ts", QUEUE + "function f(queue: Queue) {\n  queue.$0\n}")
    assert semantics.members(semantics.slot_after(statement)) == {"drainAll"}
    (found,) = semantics.member_definitions("queue", "dr", 5)
    assert (found.path, found.symbol, found.text) == (
        "queue.ts",
        "Queue.drainAll",
        "  drainAll(limit: number): void {}",
    )
    assert semantics.definitions("queue.drainAll") == [found]


@pytest.mark.parametrize(
    ("path", "text", "written", "imports"),
    [
        ("x/a.ts", "import a from 'a'\nif ($0) {}", "isValidTimeout(1)", ["import { isValidTimeout } from '../queue'"]),
        ("a.ts", 'import a from "./view.js";\nlet job: $0', "Job", ['import type { Job } from "./queue.js";']),
        ("a.tsx", "import a from 'a';\nconst b = $0", "<Badge />", ["import Badge from './view';"]),
        ("a.tsx", "import a from 'a';\nconst [b] = useState$0", "(0)", ["import { useState } from 'react';"]),
        ("a.js", "const a = require('a');\nconst b = $0", "new Pool(", ["const { Pool } = require('./pool');"]),
        ("a.ts", "const a = $0", "new Request(url)", []),
        ("a.ts", "const $0", "isValidTimeout = 1", []),
        ("a.ts", "const a = $0", "{ isValidTimeout: b.isValidTimeout }", []),
        ("a.ts", "function f(isValidTimeout) {\n  $0\n}", "isValidTimeout(1)", []),
        ("a.ts", QUEUE + "const a = $0", "new Queue('isValidTimeout')", []),
        ("a.go", "package main\nfunc f() {\n\t$0\n}", "p := plot.New(strings.ToUpper(s))", ['import "example.org/garden/plot"', 'import "strings"']),
        ("a.go", "package main\nfunc f(url Link) {\n\t$0\n}", "url.Parse()", []),
    ],
)  # fmt: skip
def test_a_name_brings_its_import_in_the_files_style(root, path, text, written, imports):
    semantics, statement = at_cursor(root, path, text)
    assert semantics.imports_for(statement, written) == imports


@pytest.mark.parametrize(
    ("path", "statement", "text"),
    [
        ("a.ts", "import { b } from './m'", "import { a, «b, »c } from './m'\nrun()\n"),
        ("a.ts", "import { b } from './m'", "import {\n  a,«\n  b,»\n} from './m'\n"),
        ("a.ts", "import { b } from './m'", "import type { A } from './m'\n«import { b } from './m'\n»\nrun(\n"),
        ("a.ts", "import { b } from 'm'", "import a from 'a'\n«import { b } from 'm'\n»import c from './c'\n"),
        ("a.ts", "import { b } from './m'", "import { b } from './m'\n"),
        ("a.tsx", "import B from './b'", "'use client'\n«\nimport B from './b'\n»\n/** A page. */\nfunction A() {}\n"),
        ("a.js", "const { b } = require('./m')", "const { a«, b» } = require('./m')\n"),
        ("a.go", 'import "os"', 'package a\n«\nimport "os"\n»\nfunc f() {}\n'),
        ("a.go", 'import "os"', 'package a\n\nimport «(\n\t»"fmt"«\n\t"os"\n)»\n'),
        ("a.go", 'import "io"', 'package a\n\nimport (\n\t"fmt"\n«\t"io"\n»\t"os"\n\n\t"a.org/b"\n)\n'),
        ("a.go", 'import "a.org/b"', 'package a\n\nimport (\n\t"fmt"\n«\n\t"a.org/b"\n»)\n'),
    ],
)
def test_an_import_goes_where_the_author_would_put_it(path, statement, text):
    before = re.sub("«[^»]*»", "", text)
    lines = before.splitlines(keepends=True)
    for edit in edits_for(path, before, [statement]):
        lines[edit.start : edit.end] = [edit.text]
    assert "".join(lines) == re.sub("[«»]", "", text)


def test_a_type_that_doubles_at_each_call_is_followed_without_exponential_work(root):
    pair = "interface Pair<A, B> { twice(): Pair<Pair<A, B>, Pair<A, B>> }\ndeclare const p: Pair<string, string>;\n"
    semantics, statement = at_cursor(root, "a.ts", f"{pair}const a = p{'.twice()' * 18}.$0")
    assert semantics.members(semantics.slot_after(statement)) == {"twice"}


def test_below_an_unclosed_brace_a_member_that_its_type_lacks_is_doubted(root):
    text = f"{QUEUE}const queue = new Queue();\nconst other = job.retry();\nconst all = make({{\n  first: queue.$0"
    semantics, statement = at_cursor(root, "a.ts", text)
    verdicts = [semantics.verify(statement, name, "(") for name in ("drainAll", "retry")]
    assert verdicts == [Verdict.EXISTS, Verdict.UNVERIFIED]


@pytest.mark.parametrize("typed", ["/^[a-z]+$/i.", "/a/i.source.", "(a) / 2 + /a/i."])
def test_a_patterns_flags_are_no_variable(root, typed):
    semantics, statement = at_cursor(root, "a.ts", f"{QUEUE}const i = new Queue();\nconst found = {typed}$0")
    assert semantics.first_invented(statement, "test(a)") is None


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("let all: typeof import('./queue');\nall.$0", "isValidTimeout"),
        ("let queue: import('./queue').Queue;\nqueue.$0", "drainAll"),
        ("const all = await import('./queue');\nall.$0", "isValidTimeout"),
        ("const later = import('./queue').$0", "then"),
        ("const later = import('./queue');\nlater.$0", "then"),
    ],
)
def test_an_import_call_is_a_promise_as_a_value_and_the_module_in_a_type(root, text, right):
    semantics, statement = at_cursor(root, "a.ts", text)
    assert semantics.first_invented(statement, f"{right}(a)") is None
