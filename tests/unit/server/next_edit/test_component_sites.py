"""Renames and new signatures that reach Vue and Svelte files. `support.marked` explains the marks."""

import pytest

from support.marked import check_change

MONEY = "#- money.ts\nexport function «euro→toEuro»(n: number) {}\n"
IMPORT = "import { ⟨euro⟩ } from './money'\n"
CASES = {
    "callers in both": f"""{MONEY}#- A.vue
<template><p :a="⟨euro⟩(1)" @b="go(); ⟨euro⟩(2)">One euro € {{{{ ⟨euro⟩(3) }}}}</p></template>
<script setup>
{IMPORT}</script>
#- B.svelte
<script>
{IMPORT}</script>
<p title="a {{⟨euro⟩(1)}}">{{#each all as euro}}{{euro}}{{/each}}</p>
#- C.vue
<script setup>const euro = 1</script>
<template>{{{{ euro }}}}</template>
""",
    "an automatic import": f"{MONEY}#- A.vue\n<script setup>\n⟨?euro⟩(1)\n</script>\n<p>{{{{ ⟨?euro⟩(2) }}}}</p>\n",
    "Vue's shorthands": """#- A.vue
<script setup>
const «size→width» = 1
</script>
<p :⟨size→size="width"⟩>size</p>
<p :a="{ ⟨size→size: width⟩ }" ref="⟨size⟩" />
<p v-for="size in all">{{ size }}</p>
<Row size="1" #[⟨?size⟩]="row" />
<style>p { top: v-bind(⟨size⟩) }</style>
""",
    "Svelte's shorthands and stores": """#- A.svelte
<script>
let «size→width» = 1
</script>
<p ⟨{size}→size={width}⟩ a={⟨size⟩} />
<p bind:⟨size→size={width}⟩ />
{$⟨size⟩} {f({ $⟨size→size: $width⟩ })}
<p style:⟨!size⟩|important />
""",
    "a Svelte prop": """#- Row.svelte
<script>
export let «size→width»
</script>
{⟨size⟩}
#- Other.svelte
#- A.svelte
<script>import Row from './Row.svelte'; import Other from './Other.svelte'; let size</script>
<Row ⟨?size⟩=1 />
<Row ⟨?{size}→width={size}⟩ />
<Other size=1 />
<input size=1 />
""",
    "a Svelte prop that is taken from a rune": """#- Row.svelte
<script lang="ts">
interface Props { «size→width»: number }
let { ⟨size→width: size⟩ }: Props = $props()
</script>
{size}
#- A.svelte
<script>import Row from './Row.svelte'</script>
<Row ⟨?size⟩=1 />
""",
    "a Vue prop": """#- Row.vue
<script setup lang="ts">
const props = defineProps<{ «maxSize→maxWidth»: number }>()
props.⟨maxSize⟩
</script>
<template>{{ ⟨maxSize⟩ }}</template>
#- A.vue
<template><my-row :⟨?max-size⟩="1" /></template>
""",
    "a Vue prop among the options": """#- Row.vue
<script>
export default {
  props: { «size→width»: Number },
  methods: { go() { return this.⟨?size⟩ } },
}
</script>
<template>{{ ⟨size⟩ }}</template>
#- A.vue
<template><Row :⟨?size⟩="1" /></template>
""",
    "a Vue method": """#- A.vue
<template><p @click="⟨save⟩" /></template>
<script>
export default { methods: {
  «save→store»() {},
  load() {},
} }
</script>
#- B.vue
<template><p @click="save" /></template>
<script>export default { methods: { save() {}, other() {} } }</script>
""",
    "a member": """#- job.ts
export interface Job { «title→heading»: string }
#- A.vue
<script setup lang="ts">
import { ref } from 'vue'
import type { Job } from './job'
const jobs: Job[] = []
const one = ref<Job>()
</script>
<p v-for="job in jobs" title="a">{{ job.⟨title⟩ }}</p>
<p>{{ one.⟨?title⟩ }}</p>
#- B.svelte
{#each jobs as job}{job.⟨?title⟩}{/each}
""",
    "both spellings of a tag": """#- A.vue
<script setup>
import «MyRow→MyLine» from './Row.vue'
</script>
<⟨MyRow⟩></⟨MyRow⟩>
<⟨?my-row⟩ />
<my-row-2 />
#- Row.vue
""",
    "a signature": """#- money.ts
export function euro(«n: number, sign: string→sign: string, n: number») {}
#- A.vue
<template><p :a="euro(⟨1, 'a'→'a', 1⟩)" /></template>
<script setup>import { euro } from './money'</script>
#- B.svelte
<script>import { euro } from './money'</script>
<p>€ {euro(⟨2, 'b'→'b', 2⟩)}</p>
""",
}


@pytest.mark.parametrize("name", CASES)
def test_a_change_reaches_scripts_and_templates(tmp_path, name):
    check_change(tmp_path, CASES[name])
