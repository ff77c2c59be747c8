"""Retype one definition in a real package, take every next edit, and let the package's tests or compiler judge.

A change counts only if it breaks the package when nothing follows it. It is `finished` if the offers mend that, `told`
if they do not and `moorline.change` lists what is left, and else `silent`. Verdicts are cached.
"""

import argparse
import json
import os
import random
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from benchmarks.edits.packages import Package, package_named
from benchmarks.edits.retyping import KINDS, Change, changes_in
from benchmarks.harness import running
from benchmarks.harness.client import Client, wait_for
from benchmarks.harness.corpus import indexed
from benchmarks.harness.tally import Tally

PACKAGES = {
    "python": ["itsdangerous==2.2.0", "sqlparse==0.5.3", "tinydb==4.8.2"],
    "typescript": ["npm:@tanstack/query-core@5.108.9:src"],
    "go": ["deb:golang-github-yuin-goldmark-dev=1.5.4-1"],
}
_MAX_TABS = 1_000  # far more than any of these names has uses, so only offers that go round in a circle reach it
_NO_MODEL = {"model": "./none.gguf"}  # next edits need none
_Json = dict[str, Any]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--packages", nargs="+", default=["python"],
        help="python, typescript, go; or NAME==VERSION, npm:NAME@VERSION:SOURCES, deb:NAME=VERSION",
    )  # fmt: skip
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="of the chosen changes, those to these definitions")
    parser.add_argument("--count", type=int, default=20, help="changes in each package")
    parser.add_argument("--seed", type=int, default=1, help="another number chooses other changes")
    parser.add_argument("--verbose", action="store_true", help="print each change, and what it left, to standard error")
    options = parser.parse_args(arguments)
    tally = Tally()
    left_when_finished = list[int]()
    with running.scratch_folder() as scratch:
        for number, name in enumerate(it for given in options.packages for it in PACKAGES.get(given, [given])):
            left_when_finished += _measure(package_named(name, scratch / str(number)), options, tally)
    print(json.dumps(report(tally, left_when_finished)))


def report(tally: Tally, left_when_finished: Sequence[int]) -> dict[str, float]:
    return {
        "changes": tally.counts["changes"],
        **{f"{it}_pct": tally.percent(it, "changes") for it in ("finished", "told", "silent")},
        "told": tally.counts["told"],
        "told_and_finished_by_unsure_edits": tally.counts["unsure edits finish it"],
        "left_when_finished_p50": median(left_when_finished or [0]),
        "first_offer_p50_ms": tally.milliseconds("first offer", 50),
        "first_offer_p95_ms": tally.milliseconds("first offer", 95),
    }


def breaking_changes(package: Package, kinds: Sequence[str], seed: int) -> Iterator[Change]:
    """Each kind in turn."""
    changes = [change for path in package.sources for change in changes_in(path, package.texts[path])]
    random.Random(seed).shuffle(changes)
    queues = [iter([it for it in changes if it.kind == kind]) for kind in kinds]
    while queues:
        queue = queues.pop(0)
        if change := next(
            (it for it in queue if package.faults_with({it.path: it.made_in(package.texts[it.path])})), None
        ):
            queues.append(queue)
            yield change


class User:
    """Makes one change in an editor, which keeps every file that it has changed open and unsaved."""

    def __init__(self, client: Client, package: Package) -> None:
        self.buffers: dict[str, str] = {}
        self._client = client
        self._package = package
        self._cursor: _Json = {}

    def type(self, change: Change) -> None:
        self._replace(change.path, change.start, change.start + len(change.old), change.new)

    def press_tab(self) -> bool:
        """Whether there was an offer that belongs to the change."""
        edits = self._client.request("textDocument/copilotInlineEdit", **self._cursor)["edits"]
        if not edits or edits[0]["rule"] not in ("rename", "signature"):
            return False
        self._client.notify("moorline/nextEditOutcome", id=edits[0]["id"], outcome="accepted")
        self._apply(edits[0]["textDocument"]["uri"], edits[0])
        return True

    def sites_left(self) -> list[_Json]:
        if "moorline.change" not in self._client.capabilities["executeCommandProvider"]["commands"]:
            return []
        plan = self._client.command("change") or {"sites": []}
        return [site for site in plan["sites"] if site["state"] in ("unsure", "manual")]

    def take_unsure_edits(self) -> None:
        """One at a time, since each may move the others."""
        taken = set()
        while site := next((it for it in self.sites_left() if it["text"] is not None and it["id"] not in taken), None):
            taken.add(site["id"])
            self._apply(site["uri"], site)

    def start_afresh(self) -> None:
        """Close the files unsaved, and open the folder again, so that the server forgets the change."""
        for path in self.buffers:
            self._client.close((self._package.root / path).as_uri())
        folder = [{"uri": self._package.root.as_uri(), "name": "workspace"}]
        self._client.notify("workspace/didChangeWorkspaceFolders", event={"added": [], "removed": folder})
        wait_for(lambda: not self._client.command("status")["files"])
        self._client.notify("workspace/didChangeWorkspaceFolders", event={"added": folder, "removed": []})
        wait_for(lambda: self._client.command("status")["files"])

    def _apply(self, uri: str, edit: _Json) -> None:
        root = self._package.root
        path = (root / url2pathname(urlparse(uri).path)).relative_to(root).as_posix()
        start, end = (_offset(self._text(path), edit["range"][side]) for side in ("start", "end"))
        self._replace(path, start, end, edit["text"])

    def _replace(self, path: str, start: int, end: int, new: str) -> None:
        uri = (self._package.root / path).as_uri()
        text = self._text(path)
        if path not in self.buffers:
            self._client.edit(uri, text, self._package.language)
        self.buffers[path] = text[:start] + new + text[end:]
        version = self._client.edit(uri, self.buffers[path])
        *above, typed = (text[:start] + new).split("\n")
        position = {"line": len(above), "character": len(typed.encode("utf-16-le")) // 2}
        self._cursor = {"textDocument": {"uri": uri, "version": version}, "position": position}

    def _text(self, path: str) -> str:
        return self.buffers[path] if path in self.buffers else (self._package.root / path).read_text("utf-8")


def _measure(package: Package, options: argparse.Namespace, tally: Tally) -> Iterator[int]:
    """One server makes all of a package's changes. Gives the number of sites left by each that was in fact finished."""
    changes = islice(breaking_changes(package, options.kinds, options.seed), options.count)
    os.environ["MOORLINE_INDEX_DIR"] = str(package.root.with_name("index"))
    # The first keeps the keeper running while the server has no folder.
    with indexed(package.root), Client(package.root, settings=_NO_MODEL) as client:
        for change in (it for it in changes if not options.only or it.owner in options.only):
            user = User(client, package)
            outcome, left = _follow(user, package, change, tally, is_verbose=options.verbose)
            user.start_afresh()
            yield from [left] if outcome == "finished" else []


def _follow(user: User, package: Package, change: Change, tally: Tally, *, is_verbose: bool) -> tuple[str, int]:
    user.type(change)
    with tally.clock("first offer"):
        tabs = int(user.press_tab())
    while 0 < tabs < _MAX_TABS and user.press_tab():
        tabs += 1
    left = user.sites_left()
    faults = package.faults_with(user.buffers)
    outcome = "finished" if not faults else "told" if left else "silent"
    tally.counts.update(["changes", outcome])
    if outcome == "told":
        user.take_unsure_edits()
        faults = package.faults_with(user.buffers)
        tally.counts["unsure edits finish it"] += not faults
    if is_verbose:
        lines = [f"{outcome}: {change.kind} {change.path} {change.owner} {change.old!r}, {tabs} Tabs, {len(left)} left"]
        lines += [f"{it['state']} {it['path']}: {it['line'].strip()[:80]} ({it['reason']})" for it in left[:5]]
        lines += [f"still broken: {it}" for it in faults[:3]]
        print("\n    ".join(lines), file=sys.stderr)
    return outcome, len(left)


def _offset(text: str, position: _Json) -> int:
    *above, line = text.split("\n")[: position["line"] + 1]
    return sum(len(it) + 1 for it in above) + len(
        line.encode("utf-16-le")[: 2 * position["character"]].decode("utf-16-le")
    )
