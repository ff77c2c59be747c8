"""Vue and Svelte files as code. `$0` is the cursor, and `$1` the definition."""

import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorline_indexer.graph.definitions import definitions_at
from moorline_indexer.graph.links import Graph
from moorline_indexer.languages.interface import Location
from moorline_indexer.syntax.analysis import analyse
from moorline_indexer.syntax.components import code_of
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.parsing import parse
from moorline_indexer.workspace.secrets import mask_secrets
from support.workspaces import resolver_of, write

MONEY = "#- money.ts\nexport function $1euro(n: number) {}\n"
IMPORT = "import { euro } from './money'\n"
VUE = f"{MONEY}#- A.vue\n<script setup>\n{IMPORT}</script>\n"
SVELTE = f"{MONEY}#- A.svelte\n<script>\n{IMPORT}</script>\n"
JOBS = "#- job.ts\nexport interface Job { $1title: string }\n#- A.vue\n<script setup lang='ts'>\nimport { Job } from './job'\n"


def definitions(root, fixture):
    """Those that are found, and those that are marked."""
    marks = {"0": [], "1": []}
    parts = re.split(r"^#- (.+)\n", fixture, flags=re.MULTILINE)
    for path, text in zip(parts[1::2], parts[2::2], strict=True):
        for number, line in enumerate(text.split("\n"), 1):
            for mark in re.finditer(r"\$([01])", line):
                marks[mark[1]].append((path, number, len(re.sub(r"\$[01]", "", line[: mark.start()]))))
    write(root, re.sub(r"\$[01]", "", fixture))
    return definitions_at(resolver_of(root), *marks["0"][0]), marks["1"]


@pytest.mark.parametrize(
    "fixture",
    [
        f"{MONEY}#- A.vue\n<template><p>It's 5 € :( `</p></template>\n<script>\n{IMPORT}$0euro(1)\n</script>",
        VUE + "<template><p>€€ {{ $0euro(1) }}</p></template>",
        VUE + "<template><p :title='{ a: 1 > $0euro(1) }' /></template>",
        VUE + '<template><i v-for="euro in all" /><b v-for="euro of all"></b><a @click="go(); $0euro(1)" /></template>',
        VUE + "<style>p { width: v-bind($0euro) }</style>",
        VUE.replace("$1", "") + '<template><p v-for="({ $1euro }, i) in all">{{ $0euro }}</p></template>',
        VUE.replace("$1", "") + '<template><Row #cell="{ $1euro }">{{ $0euro }}</Row></template>',
        JOBS + 'let jobs: Job[]\n</script>\n<template><p v-for="job in jobs">{{ job.$0title }}</p></template>',
        JOBS + "defineProps<Job>()\n</script>\n<template>{{ $0title }}</template>",
        JOBS + "const props = withDefaults(defineProps<Job>(), {})\nprops.$0title\n</script>",
        '#- A.vue\n<script setup>\nconst $1box = ref()\n</script>\n<template><p ref="$0box" /></template>',
        "#- A.vue\n<template>{{ $0go() }}</template>\n<script>\nlet go\nexport default { methods: { $1go() {} } }\n</script>",
        "#- A.vue\n<template>{{ $0n }}</template><script>export default make({ data() { return { $1n: 1 } } })</script>",
        "#- Row.vue\n$1<template />\n#- A.vue\n<script setup>import Row from './Row.vue'</script><template><$0Row />",
        "#- Row.vue\n$1<template />\n#- vue.config.js\n#- src/a.js\nimport Row from '@/../Row'\n$0Row",
        "#- Row.vue\n<script lang='ts'>export type $1Size = 1</script>\n#- a.ts\nimport { $0Size } from './Row.vue'",
        SVELTE + "<p class=\"a {b ? '}' : $0euro(1)}\">",
        SVELTE + "<p on:click={() => { if (a > b) { $0euro(1) } }} />",
        SVELTE + "{#each all as euro, i (euro.id)}{euro}{/each}{#if a}{:else if $0euro(1)}{/if}",
        SVELTE + "{#await a then euro}{euro}{:catch}{$0euro(1)}{/await}",
        SVELTE + "<p>{half(}</p><p use:$0euro>",
        SVELTE + "<p {...$$0euro}>",
        SVELTE.replace("$1", "") + "{#each all as { $1euro }, i (i)}{$0euro}{/each}",
        SVELTE.replace("$1", "") + "{#await a}{:then $1euro}{$0euro}{/await}",
        SVELTE.replace("$1", "") + "{#if a}{@const $1euro = 1}{$0euro}{/if}",
        SVELTE.replace("$1", "") + "{#snippet row($1euro)}{$0euro}{/snippet}",
        SVELTE.replace("$1", "") + "<Row let:cell={$1euro}>{$0euro}</Row>",
        "#- A.svelte\n<script>\n$: $1total = 1\n</script>\n{$0total}",
        "#- svelte.config.js\n#- src/lib/a.svelte.ts\nexport let $1n\n#- src/A.svelte\n"
        "<script>import { n } from '$lib/a.svelte'</script>{$0n}",
    ],
)
def test_a_name_leads_to_its_definition(tmp_path, fixture):
    found, marked = definitions(tmp_path, fixture + "\n")
    assert [(it.path, it.line, it.column) for it in found.exact] == marked


@pytest.mark.parametrize(
    "fixture",
    [
        f"{MONEY}#- A.vue\n<script>\n{IMPORT}export default {{ methods: {{ euro }} }}\n</script>{{{{ $0euro(1) }}}}",
        f"{MONEY}#- A.vue\n<script setup>\n$0euro(1)\n</script>",  # as Nuxt imports it, unasked
        JOBS + "import { ref } from 'vue'\nconst job = ref<Job>()\n</script>\n{{ job.$0title }}",
        JOBS + "interface Ref<T> { value: T }\nlet job: Ref<Job>\n</script>\n{{ job.$0title }}",
        JOBS.replace(".vue", ".svelte") + "const job = { title: 1 }\n</script>\n{$job.$0title}",
    ],
)
def test_what_the_framework_provides_is_a_candidate(tmp_path, fixture):
    found, marked = definitions(tmp_path, fixture + "\n")
    assert not found.exact
    assert [(it.path, it.line, it.column) for it in found.candidates] == marked


def test_components_are_callers_and_importers(tmp_path):
    fixture = """
        #- money.ts
        export function euro(n: number) {}
        export const Price = {}
        #- A.vue
        <template>
          <!-- {{ euro(0) }} -->
          <Price title="euro(1)">One euro (or two): {{ euro(2) }}</Price>
        </template>
        <script setup>
        import { euro, Price } from './money'
        </script>
        #- B.svelte
        <script>
          import { euro } from './money'
          import A from './A.vue'
          const total = euro(3)
        </script>
    """
    write(tmp_path, fixture)
    graph = Graph(resolver_of(tmp_path))

    def calls(target):
        return [(it.at.path, it.at.line, it.is_exact) for it in graph.uses(target) if it.role == "call"]

    assert calls(Location("money.ts", 1, 16, "euro")) == [("A.vue", 3, True), ("B.svelte", 4, True)]
    assert calls(Location("money.ts", 2, 13, "Price")) == [("A.vue", 3, True)]
    assert graph.importers("A.vue") == [Location("B.svelte", 3)]


def test_scripts_give_symbols_and_the_chunks_are_the_whole_file():
    text = textwrap.dedent("""\
        <template><p v-for="row in rows">é</p></template>
        <!-- <script>function old() {}</script> -->
        <script lang="ts" generic="T extends Array<1>">
        const LIMIT = 3
        export default { methods: { save() {} } }
        </script>
    """)
    found = analyse(text, language_of("A.vue"))
    assert [(it.name, it.line, it.column) for it in found.outline.symbols] == [("LIMIT", 4, 6), ("save", 5, 28)]
    assert "".join(it.text for it in found.chunks) == text


def test_secrets_are_masked_in_scripts_and_markup_and_code_is_kept():
    secret = "kX9fT2mQ7vLp" + "4RzW8bN1"
    text = f"<p>It's `here:\npassword = {secret}</p>\n<script>\nconst token = '{secret}'\npassword = hunter2Field\n</script>"
    assert mask_secrets(text, "A.vue") == text.replace(secret, "*" * len(secret))


PARTS = [*"{}<>\"'=\n é()/", "{{", "}}", "<script>", "</script>", "<A ", "</A>", ' v-for="a in b"', " #a=", " let:a",
         "{#each a as b}", "{/each}", "{:then", "{#await ", "{#snippet ", " :a", "$a", "<!--"]  # fmt: skip


@given(st.lists(st.sampled_from(PARTS), max_size=25).map("".join), st.sampled_from(["A.vue", "A.svelte"]))
def test_any_markup_keeps_its_lines_and_columns(text, path):
    language = language_of(path)
    assert [len(it) for it in code_of(text, language).split("\n")] == [len(it) for it in text.split("\n")]
    assert parse(text, language).root_node.end_byte <= len(text.encode())
