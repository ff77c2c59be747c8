"""A stand-in for the `moorline` program, which starts at once and fails as a test tells it to.

It runs as a script too, on the standard library alone.
"""

import json
import os
import signal
import sys
import threading
import tomllib
from pathlib import Path

VERSION = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["version"]
READY = {
    "state": "ready",
    "message": "stand-in",
    "model": "stand-in",
    "model_state": "ready",
    "notices": [],
    "problems": [],
    "retrieval": True,
    "code_leaves_this_machine": False,
}
CAPABILITIES = {"textDocumentSync": 1, "inlineCompletionProvider": True, "positionEncoding": "utf-16"}
# What it may do in place of a reply.
CRASH = "crash"
HANG = "hang"


class StandIn:
    def __init__(self, folder, version=VERSION):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._plan = {"version": version, "moorline.status": READY}
        self.replies({})
        self.program = folder / "moorline"
        self.program.unlink(missing_ok=True)
        self.program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{__file__}" "{folder}" "$@"\n')
        self.program.chmod(0o755)

    def replies(self, by_method):
        """For each method or command: its result, `{"error": message}`, `CRASH` or `HANG`."""
        self._plan |= by_method
        (self._folder / "plan.new").write_text(json.dumps(self._plan))
        (self._folder / "plan.new").replace(self._folder / "plan.json")

    def heard(self, method):
        """The parameters of each such message, in all of its runs."""
        log = self._folder / "heard.jsonl"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [params for name, params in map(json.loads, lines) if name == method]


def _send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    os.write(1, b"Content-Length: %d\r\n\r\n%s" % (len(body), body))


def _messages():
    while header := sys.stdin.buffer.readline():
        sys.stdin.buffer.readline()
        yield json.loads(sys.stdin.buffer.read(int(header.split()[1])))


def _serve(folder):
    for message in _messages():
        params = message.get("params") or {}
        method = params.get("command") or message["method"]
        plan = json.loads((folder / "plan.json").read_text())
        plan.setdefault("initialize", {"capabilities": CAPABILITIES, "serverInfo": {"version": plan["version"]}})
        with (folder / "heard.jsonl").open("a") as log:
            log.write(json.dumps([method, params]) + "\n")
        reply = plan.get(method)
        if method == "exit":
            return
        if reply == CRASH:
            os.kill(os.getpid(), signal.SIGKILL)
        if reply == HANG:
            threading.Event().wait()
        if method == "moorline.status":
            _send(method="moorline/status", params=reply)
        if isinstance(reply, dict) and "error" in reply:
            _send(id=message["id"], error={"code": -32803, "message": reply["error"]})
        elif "id" in message:
            _send(id=message["id"], result=reply)


if __name__ == "__main__":
    home = Path(sys.argv[1])
    told = json.loads((home / "plan.json").read_text())
    if sys.argv[2] in told:  # `serve` or `--version`
        sys.exit(told[sys.argv[2]]["error"])
    elif sys.argv[2] == "--version":
        sys.stdout.write(f"moorline, version {told['version']}\n")
    else:
        _serve(home)
