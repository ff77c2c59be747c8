"""The peer that Moorline is compared with: llama.cpp's own server, driven as llama.vim drives it."""

import contextlib
import socket
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx2

from benchmarks.harness.client import wait_for
from benchmarks.harness.completer import Ghost, Replies, cursor_of

_WINDOW_LINES = 256
_WINDOW_TOKENS = 768  # above the cursor, as in llama.vim
_MOST_TOKENS = 40  # more than nearly any line has


class Peer:
    """llama-server with its prompt cache on, given the lines above the cursor.

    It sends no request while the user types along a suggestion, and lets a running one finish. The window's start
    stays put while a function is typed, and a trailing space is handed back to the model: both favour the peer. It
    gets no chunks from other open files, since only one is open, and no text after the cursor, so it is a fair peer
    only for left-to-right models.
    """

    def __init__(self, server: httpx2.Client) -> None:
        self._server = server
        self._worker = ThreadPoolExecutor(1)
        self._path = Path()
        self._latest = Replies("")
        self._first_row = 0
        self._row = -1
        self._suggested = ""  # the whole line, as the last suggestion would leave it

    def edit(self, path: Path, text: str) -> None:
        if path != self._path:
            self._path = path
            self._row = -1

    def invoke(self, prefix: str) -> Ghost:
        lines = prefix.split("\n")
        (row, typed) = cursor_of(prefix)
        if self._row < 0 or not self._row <= row <= self._row + 2:
            tokens = self._post("/tokenize", content="\n".join(lines[max(0, row - _WINDOW_LINES) : row]))["tokens"]
            window = self._post("/detokenize", tokens=tokens[-_WINDOW_TOKENS:])["content"]
            self._first_row = max(0, row - window.count("\n") - 1)
        self._row = row
        space = " " if typed.endswith(" ") else ""
        prompt = "\n".join(lines[self._first_row :]).removesuffix(space)
        options = {"n_predict": _MOST_TOKENS, "temperature": 0, "stop": ["\n"], "cache_prompt": True}
        written = self._post("/completion", prompt=prompt, **options)["content"]
        suggestion = written.removeprefix(space) if written.startswith(space) else ""
        self._suggested = typed + suggestion
        return Ghost(suggestion, None)

    def ask(self, prefix: str) -> Replies:
        self._latest = Replies(prefix)
        self._worker.submit(self._answer, self._latest)
        return self._latest

    def settle(self) -> None:
        self._worker.submit(lambda: None).result()

    def _answer(self, replies: Replies) -> None:
        if replies is not self._latest:
            return
        row, typed = cursor_of(replies.prefix)
        is_typing_along = row == self._row and self._suggested.startswith(typed) and self._suggested != typed
        replies.add(Ghost(self._suggested[len(typed) :], None) if is_typing_along else self.invoke(replies.prefix))

    def _post(self, route: str, **body: Any) -> Any:
        return self._server.post(route, json=body).raise_for_status().json()


@contextlib.contextmanager
def running_peer(program: str, model_file: str, threads: int) -> Iterator[Peer]:
    """Start llama-server on a free loopback port."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c 4096 -np 1 -t {threads} -fa on --cache-ram 0".split()

    def is_up() -> bool:
        if process.poll() is not None:
            raise SystemExit(f"{program} could not serve {model_file}. Give --model a GGUF file.")
        with contextlib.suppress(httpx2.TransportError):
            return server.get("/health").is_success
        return False

    silent = subprocess.DEVNULL
    with (
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=900, trust_env=False) as server,
        subprocess.Popen([program, "-m", model_file, *options], stdout=silent, stderr=silent) as process,
    ):
        try:
            wait_for(is_up, pause=0.2)
            yield Peer(server)
        finally:
            process.kill()  # it has nothing to save, and a polite end can wait for minutes on a request
