"""Completions and imports in Vue and Svelte files."""

import pytest

from moorline_server.analysis.semantics import Verdict
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.workspace import Workspace
from support.editing import User
from support.workspaces import resolver_of, write

SHARED = """#- money.ts
export function toEuro(cents: number) {}
export class Purse { spend() {} }
#- Badge.vue
<template><b /></template>
#- Card.svelte
<script>export let heading</script>
"""
PURSE = "<script setup lang='ts'>\nimport { Purse } from './money'\nconst purse = new Purse()\n"
IMPORT = "import { toEuro } from './money'"


def at_cursor(root, text):
    context = write(root, f"{SHARED}#- A.vue\n{text}")
    workspace = Workspace(resolver_of(root))
    workspace.move_to(context, Snapshot())
    return workspace.semantics_at(context), context


def test_a_script_knows_members_whatever_the_markup_above_holds(tmp_path):
    semantics, context = at_cursor(tmp_path, "<template>:( `{ /*</template>\n" + PURSE + "purse.$0\n</script>\n")
    assert context.statement == "purse."
    assert semantics.members(semantics.slot_after("purse.")) == {"spend"}
    assert semantics.verify("purse.", "spent", "()") is Verdict.INVENTED


def test_a_template_is_led_to_members_and_refused_none(tmp_path):
    semantics, context = at_cursor(tmp_path, PURSE + "</script>\n<template>\n  <p>{{ purse.$0\n</template>\n")
    assert semantics.members(semantics.slot_after(context.statement)) == {"spend"}
    assert semantics.verify(context.statement, "spent", "()") is not Verdict.INVENTED


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            "A.vue",
            "<script setup>\nlet a = 'a'\n@\n</script>",
            f"<script setup>\n{IMPORT}\n\nlet a = 'a'\ntoEuro(3)\n</script>",
        ),
        (
            "A.vue",
            "<script>\nlet a = 'a'\n</script>\n<script setup>\nimport a from 'a'\n@\n</script>",
            f"<script>\nlet a = 'a'\n</script>\n<script setup>\nimport a from 'a'\n{IMPORT}\ntoEuro(3)\n</script>",
        ),
        (
            "A.svelte",
            "<script>\n\timport a from 'a'\n</script>\n<script module>\n\t@\n</script>",
            f"<script>\n\timport a from 'a'\n</script>\n<script module>\n\t{IMPORT}\n\n\ttoEuro(3)\n</script>",
        ),
        (
            "A.svelte",
            "<script module>\n</script>\n<script>\n  import { Purse } from './money'\n</script>\n<p>{@}</p>",
            "<script module>\n</script>\n<script>\n  import { Purse, toEuro } from './money'\n</script>\n<p>{toEuro(3)}</p>",
        ),
        (
            "A.vue",
            "<template>\n<p :a='@' />\n</template>",
            "<script setup>\nimport { toEuro } from \"./money\"\n</script>\n\n<template>\n<p :a='toEuro(3)' />\n</template>",
        ),
    ],
)
def test_an_import_goes_to_the_script_that_needs_it(tmp_path, path, before, after):
    user = User(tmp_path, f"{SHARED}#- {path}\n{before.replace('@', '')}\n")
    user.set(path, before.replace("@", "toEuro(3)") + "\n", before.index("@") + len("toEuro(3)"))
    user.accept_all()
    assert user.text(path) == after + "\n"


@pytest.mark.parametrize(
    ("text", "typed", "imports"),
    [
        ("<script setup>\n</script>\n<template>\n$0\n</template>", "<Badge />", ['import Badge from "./Badge.vue"']),
        ("<script setup>\n</script>\n<template>\n$0\n</template>", "<p>Badge toEuro</p>", []),
        ("<script>\n</script>\n<template>\n$0\n</template>", "{{ toEuro(3) }}", []),  # it could not see the import
        ("<script setup>\ndefineProps({ toEuro: Function })\n</script>\n$0\n", "{{ toEuro(3) }}", []),
        ("<script setup>\n$0\n</script>", "heading.trim()", []),  # a prop is no export
    ],
)
def test_only_what_an_import_would_bring_is_imported(tmp_path, text, typed, imports):
    semantics, _ = at_cursor(tmp_path, text)
    assert semantics.imports_for("", typed) == imports
