"""While a line is typed, the resolver gets a stand-in for it. That depends on the buffer alone, never on earlier keys."""

import pytest

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.workspace import Workspace
from support.workspaces import resolver_of


def test_the_same_text_at_two_indentations_has_each_one_s_scope(root):
    workspace = Workspace(resolver_of(root))
    for indent, names in (("    ", {"width"}), ("", set()), ("    ", {"width"})):
        context = CursorContext("a.py", f"def area(width):\n    print(width)\n{indent}wi", "\n")
        workspace.move_to(context, Snapshot())
        assert workspace.semantics_at(context).scope.local_names == names


@pytest.mark.parametrize(
    ("begun", "typed", "below"),
    [
        ("    ", "total = area(width, [1, 2])", "\n    return total\n"),
        ("    if ", "area(width) > 1:", "\n        return width\n    else:\n        pass\n"),
        ("    if width:\n        pass\n    elif ", "area(width):", "\n        return width\n"),
        ("    for ", "side in (width, 1):", "\n        print(side)\n"),
        ("    try:\n        pass\n    except ", "(OSError, KeyError) as error:", "\n        raise\n"),
        ("    async def inner(", "side: int = 1", "):\n        return side\n"),
        ("    class Inner(", "dict", "):\n        side = 1\n"),
        ("    match width:\n        case ", "[side, *_]:", "\n            pass\n"),
        ("    sides = [\n        ", "area(width, [1, 2]),", "\n    ]\n"),
    ],
)
def test_keys_on_a_line_leave_one_text_that_parses(root, begun, typed, below):
    workspace = Workspace(resolver_of(root))
    contexts = [CursorContext("a.py", f"def f(width):\n{begun}{typed[:size]}", below) for size in range(len(typed) + 1)]
    assert len({workspace.move_to(context, Snapshot()) for context in contexts}) == 1
    compile(workspace.buffers["a.py"], "a.py", "exec")
    assert "width" in workspace.semantics_at(contexts[-1]).scope.local_names
