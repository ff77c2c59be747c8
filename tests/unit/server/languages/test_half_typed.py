"""Where a name is yet to be typed, the parser supplies an empty one. It is no name."""

import re

import pytest

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.workspace import Workspace
from support.workspaces import resolver_of

FILES = {
    "a.py": """import os as system
class Bed:
    def dig(self, depth: int = 1, *tools):
        self.depth, wide = depth, [it for it in tools if (last := it)]
for bed in [Bed()]: pass
with open("x") as notes: pass
Bed().""",
    "a.ts": """import { join as glue } from 'path';
class Bed { depth = 1; dig(tool: string, { wide }: Plan): void { this.depth = 2 } }
interface Plan { wide: boolean }
for (const bed of [new Bed()]) { let [first, last] = bed }
new Bed().""",
    "a.go": """package main
import words "strings"
type Bed struct{ Depth, Width int }
func (b *Bed) Dig(tool string) (deep bool) { for at, letter := range tool { b.Depth = at } }
var first, last = 1, 2
func main() {
    Bed{}.""",
}


@pytest.mark.parametrize("path", FILES)
def test_a_file_with_any_one_name_left_out_has_no_empty_name(root, path):
    (root / path).write_text(whole := FILES[path])
    workspace, members_seen = Workspace(resolver_of(root)), set()
    for name in re.finditer(r"\w+", whole):
        context = CursorContext(path, whole[: name.start()] + whole[name.end() :], "\n}\n" if ".go" in path else "\n")
        workspace.move_to(context, Snapshot({path: context.prefix + context.suffix}))
        semantics = workspace.semantics_at(context)
        scope, members = semantics.scope, semantics.members(semantics.slot_after(context.statement))
        assert "" not in scope.local_names | scope.global_names | scope.unused_globals | members, context.prefix
        members_seen |= {it.lower() for it in members}
    assert {"depth", "dig"} <= members_seen
