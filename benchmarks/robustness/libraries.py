"""Memory and a key's CPU with over 1,000 packages in node_modules, while members of the best-known are typed.

Keys come as an editor sends them, from a cold start. Only the lookup of names is timed, and no model runs.
"""

import argparse
import os
import statistics
import time

import psutil

from benchmarks.harness.corpus import CACHE, install_dependencies, save, symbols_indexed
from moorline_indexer.languages.resolver import Resolver
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.workspace import Workspace

DEPENDENCIES = {
    "react-scripts": "5.0.1", "react": "19.0.0", "@types/react": "19.0.10", "@mui/material": "6.4.5", "zod": "4.1.0",
    "@aws-sdk/client-s3": "3.750.0", "express": "5.0.1", "@types/express": "5.0.0", "lodash": "4.17.21",
    "@types/lodash": "4.17.15", "date-fns": "4.1.0", "rxjs": "7.8.2", "axios": "1.7.9",
}  # fmt: skip
IMPORTS = """import { z } from "zod"
import * as fs from "node:fs"
import * as React from "react"
import * as mui from "@mui/material"
import * as s3 from "@aws-sdk/client-s3"
import * as dates from "date-fns"
import * as rx from "rxjs"
import express from "express"
import axios from "axios"
import _ from "lodash"
"""
TYPED = """z.object z.string().email fs.readFileSync React.useState mui.createTheme s3.PutObjectCommand dates.addDays
rx.fromEvent express().listen axios.create().interceptors _.debounce document.body.appendChild process.stdout.write
Array.from([1]).includes"""
KEY_SECONDS = 0.15
# Then the typist gives up on a name.
MAX_KEYS = 100


def main(arguments: list[str]) -> None:
    argparse.ArgumentParser(description=__doc__).parse_args(arguments)
    root = (CACHE / "libraries/workspace").resolve()
    install_dependencies({"dependencies": DEPENDENCIES}, root)
    save(root / "app.ts", IMPORTS)
    os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
    workspace = Workspace(Resolver(symbols_indexed(root), root), is_hurried=True)
    memory = psutil.Process().memory_info().rss
    seconds = list[float]()
    print("| Typed | Members | Keys until it is among them | Longest key, CPU ms |")
    for expression in TYPED.split():
        count, keys, own = _typed(workspace, expression)
        seconds += own
        print(f"| {expression} | {count} | {keys} | {1000 * max(own):.0f} |", flush=True)
    packages = sum(len([*root.glob(f"**/node_modules/{it}/package.json")]) for it in ("*", "@*/*"))
    print(f"{packages} packages. {(psutil.Process().memory_info().rss - memory) / 1e6:.0f} MB more memory.")
    waits = statistics.quantiles(seconds, n=20)
    print(f"A key's CPU: {1000 * waits[9]:.1f} ms at the median, {1000 * waits[18]:.1f} at the 95th percentile.")


def _typed(workspace: Workspace, expression: str) -> tuple[int, int, list[float]]:
    """How many members the receiver has, the keys before the right one was known, and each key's CPU seconds."""
    receiver, _, member = expression.rpartition(".")
    version: object = None
    members = frozenset[str]()
    late = 0
    seconds = list[float]()
    while len(seconds) < len(member) or (member not in members and late < MAX_KEYS):
        context = CursorContext("app.ts", f"{IMPORTS}{receiver}.{member[: len(seconds)]}", "\n")
        started = time.thread_time()
        if version != (version := workspace.move_to(context, Snapshot())):
            semantics = workspace.semantics_at(context)
        members = semantics.members(semantics.slot_after(f"{receiver}."))
        semantics.verify_prefix(f"{receiver}.", member[: len(seconds) + 1])
        seconds.append(time.thread_time() - started)
        late += member not in members
        time.sleep(KEY_SECONDS)
    return len(members), late, seconds
