"""Small situations in which the oracle writes a given text, and the user's line must come out right."""

import json
import sys
import tomllib
from pathlib import Path
from typing import Any

from benchmarks.harness.completer import cursor_of
from benchmarks.harness.corpus import save
from benchmarks.harness.editor import AUTOMATIC, INVOKED, Editor
from benchmarks.harness.oracle import Oracle

CASES = Path(__file__).with_name("cases.toml")
_MOST_TABS = 3  # a line may come in several suggestions


class Casebook:
    """A TOML file of a workspace's `files`, and of `cases` in it."""

    def __init__(self, source: Path) -> None:
        self._book = tomllib.loads(source.read_text("utf-8"))

    def lay_out(self, root: Path) -> None:
        for name, text in self._book["files"].items():
            save(root / name, text.replace("$ROOT", str(root)))

    def run(self, editor: Editor, root: Path, oracle: Oracle) -> dict[str, object]:
        cases = self._book["cases"]
        failed = [name for name, case in cases.items() if not _holds(editor, root, oracle, name, case)]
        return {"cases": len(cases), "passed": len(cases) - len(failed), "failed": failed}


def _holds(editor: Editor, root: Path, oracle: Oracle, name: str, case: dict[str, Any]) -> bool:
    """The line is `right` after some Tab, or `never` is not in it after the last; an item names the `import`."""
    prefix, suffix = case["text"].split("▮")
    start = prefix.rfind("\n") + 1
    lines_below = suffix.count("\n")
    line = ""
    accepted = []
    oracle.tell(prefix, case["writes"])
    for _ in range(_MOST_TABS):
        editor.edit(root / case["path"], prefix + suffix)
        items = editor.items(prefix, INVOKED if case.get("asked") else AUTOMATIC)
        for item in items[:1]:
            column = len(cursor_of(prefix)[1])
            first, last = (item["range"][end]["character"] - column for end in ("start", "end"))
            prefix = prefix[: len(prefix) + first] + item["insertText"]
            suffix = suffix[last:]
            accepted.append(item)
        line = (prefix + suffix)[start:].rsplit("\n", lines_below)[0]
        if not items or line == case.get("right"):
            break
    is_right = line == case["right"] if "right" in case else case["never"] not in line
    if is_right and case.get("import", "") in json.dumps(accepted):
        return True
    print(f"{name}: {line!r}", file=sys.stderr)
    return False
