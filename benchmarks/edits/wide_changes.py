"""Time the plan of a change to a method that has many uses, and how long a key waits while it is made.

The workspace is generated: each module has ordinary filler, and calls the method through typed and untyped receivers.
"""

import argparse
import json
import os
import time
from pathlib import Path
from typing import Any

from benchmarks.harness import running
from benchmarks.harness.client import Client
from benchmarks.harness.corpus import indexed, save
from benchmarks.harness.tally import Tally

_DEFINITION = "class Ledger:\n    def post_entry(self, account, amount):\n        return account, amount\n"
_CHANGES = {"rename": ("post_entry", "add_entry"), "signature": ("account, amount)", "amount, account)")}
_USES_IN_A_FILE = 5
# With its uses, a module has about 150 lines.
_FILLER = "".join(
    f"def step_{n}(rows, limit={n}):\n    kept = [row for row in rows if row.size < limit]\n    return len(kept)\n\n\n"
    for n in range(25)
)
_TABS = 20
_NO_MODEL = {"model": "./none.gguf"}  # next edits need none
# The key comes while the plan is being made.
_KEY_AFTER_SECONDS = 0.1


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uses", type=int, default=500)
    options = parser.parse_args(arguments)
    with running.scratch_folder() as scratch:
        os.environ["MOORLINE_INDEX_DIR"] = str(scratch / "index")
        root = _lay_out(scratch / "workspace", options.uses)
        with indexed(root):
            print(json.dumps({name: _measure(root, *change) for name, change in _CHANGES.items()}))


def _lay_out(root: Path, uses: int) -> Path:
    save(root / "ledger.py", _DEFINITION)
    receivers = ("ledger: Ledger" if n % 2 else "ledger" for n in range(_USES_IN_A_FILE))
    users = (
        f"def book_{n}({it}, order):\n    ledger.post_entry(order.account, {n})\n\n\n" for n, it in enumerate(receivers)
    )
    text = "from ledger import Ledger\n\n\n" + "".join(users) + _FILLER
    for number in range(uses // _USES_IN_A_FILE):
        save(root / f"orders_{number}.py", text)
    return root


def _measure(root: Path, old: str, new: str) -> dict[str, float]:
    """Each figure but that of Tab is of a server that has parsed nothing yet."""
    tally = Tally()
    with Client(root, settings=_NO_MODEL) as client:
        place = _retype(client, root, old, new)
        client.send("textDocument/copilotInlineEdit", **place)
        time.sleep(_KEY_AFTER_SECONDS)
        with tally.clock("key"):
            client.edit(place["textDocument"]["uri"], _DEFINITION.replace(old, new, 1) + "\n")
            client.at("definition", place["textDocument"]["uri"], 0, 6)
    with Client(root, settings=_NO_MODEL) as client:
        place = _retype(client, root, old, new)
        with tally.clock("plan"):
            reply = client.request("textDocument/copilotInlineEdit", **place)
        with tally.clock("list"):
            sites = client.command("change")["sites"]
        texts: dict[str, str] = {}
        for _ in range(_TABS):
            place = _accept(client, root, reply["edits"][0], texts)
            with tally.clock("tab"):
                reply = client.request("textDocument/copilotInlineEdit", **place)
    waits = {f"{name}_ms": tally.milliseconds(name, 50) for name in ("plan", "list", "tab", "key")}
    return {"sure_sites": sum(it["state"] == "sure" for it in sites), **waits}


def _retype(client: Client, root: Path, old: str, new: str) -> dict[str, Any]:
    uri = (root / "ledger.py").as_uri()
    client.edit(uri, _DEFINITION)
    client.symbols("Ledger")
    version = client.edit(uri, _DEFINITION.replace(old, new, 1))
    return {"textDocument": {"uri": uri, "version": version}, "position": {"line": 1, "character": 0}}


def _accept(client: Client, root: Path, edit: dict[str, Any], texts: dict[str, str]) -> dict[str, Any]:
    uri = edit["textDocument"]["uri"]
    if uri not in texts:
        texts[uri] = (root / edit["place"].partition(":")[0]).read_text("utf-8")
        client.edit(uri, texts[uri])
    start = edit["range"]["start"]
    lines = texts[uri].split("\n")
    line = lines[start["line"]]
    lines[start["line"]] = line[: start["character"]] + edit["text"] + line[edit["range"]["end"]["character"] :]
    texts[uri] = "\n".join(lines)
    return {"textDocument": {"uri": uri, "version": client.edit(uri, texts[uri])}, "position": start}
