"""Small situations in which the oracle writes a given text, and the user's line must come out right."""

import json
import os
import sys
import tomllib
from pathlib import Path
from typing import Any

from benchmarks.harness import running
from benchmarks.harness.completer import cursor_of
from benchmarks.harness.corpus import save
from benchmarks.harness.editor import AUTOMATIC, INVOKED, Editor
from benchmarks.harness.oracle import Oracle

CASES = Path(__file__).with_name("cases.toml")
_MOST_TABS = 3  # a line may come in several suggestions


def main(arguments: list[str]) -> None:
    parser = running.server_parser(__doc__)
    parser.add_argument("--cases", type=running.existing_path, default=CASES, help="a TOML file of files and cases")
    options = parser.parse_args(arguments)
    book = tomllib.loads(options.cases.read_text("utf-8"))
    cases = book["cases"]
    os.environ.pop("VIRTUAL_ENV", None)  # the cases bring an environment of their own
    with running.scratch_folder() as scratch:
        root = scratch / "work"
        for name, text in book["files"].items():
            save(root / name, text.replace("$ROOT", str(root)))
        oracle = Oracle("instant", options.command, scratch)
        with running.server(options, root, oracle) as client:
            editor = Editor(client)
            failed = [name for name, case in cases.items() if not _holds(editor, root, oracle, name, case)]
    print(json.dumps({"cases": len(cases), "passed": len(cases) - len(failed), "failed": failed}))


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
