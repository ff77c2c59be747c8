"""Installed libraries in completion: their members, their signatures, and keys that do not wait for them."""

import threading
from concurrent.futures import wait

import pytest

from moorline_indexer.languages import libraries
from moorline_indexer.languages.typescript import ambient
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.workspace import Workspace
from support.libraries import GO, LANGUAGE, install_go
from support.workspaces import resolver_of, write

ZED = """#- node_modules/zed/index.d.ts
import * as z from "./all"
export { z }
export interface Plugins {}
export interface Shape extends Plugins { size: number }
#- node_modules/zed/all.d.ts
export declare class Text { min(length: number): this; private cache }
/** Makes one. */
export declare function text(options?: { password: "hunter2hunter2" }): Text
export declare function isText(it: unknown): it is Text
export declare function check(it: unknown): boolean
export declare function hold<T>(it: T): { current: T }
"""
Z = "import { z, Shape } from 'zed'\n"


def at_cursor(root, text, path="a.ts", installed=LANGUAGE + ZED):
    context = write(root, f"{installed}#- {path}\n{text}\n")
    workspace = Workspace(resolver_of(root))
    workspace.move_to(context, Snapshot())
    return workspace.semantics_at(context), context.statement


@pytest.mark.parametrize(
    ("text", "right"),
    [
        (Z + "z.$0", "text"),
        (Z + "z.text().min(1).$0", "min"),
        (Z + "const a = z\n  .text()\n  .$0\n  .min(2)", "min"),
        (Z + "z.hold(z.text()).current.$0", "min"),
        (Z + "z.hold<z.Text>(other).current.$0", "min"),
        (Z + "function f(all: z.Text[]) {\n  return all.map((it) => it.$0)\n}", "min"),
        (Z + "function f(all: z.Text[]) {\n  return all.last().$0\n}", "min"),
        (Z + "function f<T extends z.Text>(it: T) {\n  z.check(it)\n  if (it) it.$0\n}", "min"),
        (Z + "function f(it: z.Text) {\n  if (it.$0) {\n    run()\n  }\n}", "min"),
        ("function f(name: string) {\n  return name.trim().$0\n}", "trim"),
        ("function f(all: number[]) {\n  return all.$0\n}", "includes"),
        ("const a = Math.$0", "floor"),
    ],
)
def test_a_librarys_members_lead_and_others_are_ruled_out(root, text, right):
    semantics, statement = at_cursor(root, text)
    assert right in semantics.members(semantics.slot_after(statement))
    assert semantics.first_invented(statement, f"{right}(1)") is None
    assert semantics.first_invented(statement, "unheardOf(1)") == 0


@pytest.mark.parametrize(
    ("text", "others"),
    [
        (Z + "function f(it: Shape) {\n  it.$0\n}", ""),
        (Z + "// @ts-ignore\nz.text().$0", ""),
        (Z + "// @ts-expect-error\nz.text().$0", ""),
        ("// @ts-nocheck\n" + Z + "z.text().$0", ""),
        (Z + "function f(it: string) {\n  if (z.isText(it)) it.$0\n}", ""),
        (Z + "function f<T extends z.Text>(it: T): T {\n  f(other).$0\n}", ""),
        ("const a = ''\na.$0", "#- b.ts\nexport {}\ndeclare global { interface String { unheardOf(): 1 } }\n"),
        ("Math.$0", "#- node_modules/@types/must/index.d.ts\ninterface Object { unheardOf(): 1 }\n"),
        (Z + "z.text().$0", "#- b.ts\nimport 'rose'\n#- node_modules/rose/index.d.ts\nimport 'zed'\ndeclare module 'zed/all' { interface Text { unheardOf(): 1 } }\n"),
        ("import * as all from 'half'\nall.$0", "#- node_modules/half/index.d.ts\nexport const a: 1\nexport * from 'missing'\n"),
        ("import * as all from 'broken'\nall.$0", "#- node_modules/broken/index.d.ts\nexport const a: 1\nexport class {{ (\n"),
    ],
)  # fmt: skip
def test_nothing_is_ruled_out_that_may_have_been_added(root, text, others):
    semantics, statement = at_cursor(root, text, installed=LANGUAGE + ZED + others)
    assert semantics.first_invented(statement, "unheardOf(1)") is None


def test_javascript_may_use_more_of_a_library_than_it_declares(root):
    semantics, statement = at_cursor(root, Z + "run(z.text().$0)", "a.js")
    assert semantics.members(semantics.slot_after(statement)) == {"min"}
    assert semantics.first_invented(statement, "unheardOf(1)") is None


def test_a_signature_reaches_the_prompt_with_its_secrets_masked(root):
    semantics, _ = at_cursor(root, Z + "z.$0")
    (found,) = semantics.member_definitions("z", "te", 5)
    assert found.text == 'export declare function text(options?: { password: "**************" }): Text'
    assert semantics.kinds("z.text") == {"function"}


@pytest.mark.parametrize(
    ("text", "members"), [("strings.$0", "NewReader Reader"), ("can.New().$0", "Len Reader Water")]
)
def test_gos_libraries_are_wholly_known(root, monkeypatch, text, members):
    install_go(root, monkeypatch)
    imports = 'package a\nimport (\n"strings"\n"example.org/Shed/can"\n)\n'
    semantics, statement = at_cursor(root, f"{imports}func f() {{\n\t{text}\n}}", "a.go", GO)
    assert semantics.members(semantics.slot_after(statement)) == set(members.split())
    assert semantics.first_invented(statement, "Generate(1)") == 0


def test_a_key_goes_without_a_big_file_and_a_later_one_has_it(root, monkeypatch):
    may_go_on = threading.Event()
    load = ambient.load
    monkeypatch.setattr(
        ambient, "load", lambda path, text: (len(text) < 999 or may_go_on.wait(20)) and load(path, text)
    )
    big = "".join(f"export declare function grow{number}(): void\n" for number in range(600))
    index = "#- node_modules/big/index.d.ts\nexport * from './rest'\nexport const small: 1\n"
    context = write(root, f"{index}#- node_modules/big/rest.d.ts\n{big}#- a.ts\nimport * as big from 'big'\nbig.$0\n")
    workspace = Workspace(resolver_of(root), is_hurried=True)

    def key():
        version = workspace.move_to(context, Snapshot())
        semantics = workspace.semantics_at(context)
        return version, len(semantics.members(semantics.slot_after("big."))), semantics.first_invented("big.", "other")

    first, *known = key()
    assert known == [1, None]
    may_go_on.set()
    wait([*libraries._under_way.values()])
    later, *known = key()
    assert known == [601, 0]
    assert first != later == key()[0]


@pytest.mark.parametrize(
    ("begun", "typed", "rest"),
    [
        ("  if (", "width.ok(1)", ") {\n    run()\n  }"),
        ("  if (a) {\n  } else if (", "width.ok(1)", " &&\n    b\n  ) {\n  }"),
        ("  switch (", "width.kind", ") {\n    case 1:\n  }"),
        ("  switch (a) {\n    case ", "width.one", ": {\n      run()\n    }\n  }"),
        ("  all.", "forEach", "((it) => {\n    run(it)\n  })"),
        ("  const a = ", "width.make", "({\n    a: 1,\n  })"),
        ("  const a = {\n    b: ", "width.make", "([\n      1,\n    ]),\n  }"),
        ("  const a = all\n    .", "map", "((it) => {\n      run(it)\n    })"),
        ("  const a =\n    ", "width.make(1)", "\n  const b = 1"),
        ("  const a = b\n    ? ", "width.make(1)", "\n    : 1"),
        ("  const a = ", "width.ok(1)", "\n    ? 1\n    : 2"),
        ("  run(() => {\n  }, ", "width.late", ")"),
        ("  return <a\n    onClick={", "width.on", "(() => {\n      run()\n    })}\n  />"),
    ],
)
def test_keys_on_a_line_leave_one_text_that_parses(root, begun, typed, rest):
    workspace = Workspace(resolver := resolver_of(root))
    prefixes = [f"function f(width) {{\n{begun}{typed[:size]}" for size in range(1, len(typed) + 1)]
    assert len({workspace.move_to(CursorContext("a.tsx", it, rest + "\n}\n"), Snapshot()) for it in prefixes}) == 1
    assert not resolver.sources.file("a.tsx").root.node.has_error
