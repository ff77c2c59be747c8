"""A small LSP client that drives the real server over standard input and output."""

import contextlib
import itertools
import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self, TypeVar

PROGRAM = str(Path(sys.executable).with_name("moorline"))
MODEL = "smollm2-135m"
INLINE: Mapping[str, Any] = {"textDocument": {"inlineCompletion": {}}}
_Value = TypeVar("_Value")


class RefusedError(Exception):
    """The server answered with an error."""


def wait_for(condition: Callable[[], _Value], seconds: float = 120, pause: float = 0.05) -> _Value:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not true after {seconds} s")
        time.sleep(pause)
    return value


class Client:
    """One server process, initialised for `roots`. `program` is what stands before `serve` on its command line."""

    def __init__(
        self,
        *roots: Path,
        settings: Mapping[str, Any] | None = None,
        abilities: Mapping[str, Any] = INLINE,
        editor: int | None = None,
        program: Sequence[str] = (PROGRAM,),
    ) -> None:
        self.process = subprocess.Popen([*program, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.heard: list[tuple[str, Any]] = []  # the server's own notifications and requests
        self.listeners: dict[str, Callable[[], None]] = {}  # by method; each runs on the reading thread
        self.answers: dict[str, Callable[[Any], object]] = {}  # to the server's requests; each on a thread of its own
        self._replies: dict[int, Future[Any]] = {}
        self._numbers = itertools.count(1)
        self._writing = threading.Lock()
        self._has_ended = False
        self._open: set[str] = set()
        threading.Thread(target=self._listen, daemon=True).start()
        self.capabilities = self.request(
            "initialize",
            processId=editor,
            rootUri=None,
            workspaceFolders=[{"uri": root.as_uri(), "name": root.name} for root in roots],
            capabilities=abilities,
            initializationOptions={"model": MODEL, "threads": 2, **(settings or {})},
        )["capabilities"]
        self.notify("initialized")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        try:
            with contextlib.suppress(RefusedError, OSError):  # it may have been killed
                self.send("shutdown")[1].result(30)
                self.notify("exit")
                self.process.wait(30)
        finally:
            self.process.kill()
            self.process.wait()

    def ready(self, seconds: float = 3_600) -> Self:
        def is_ready() -> bool:
            status = self.command("status")
            if status["state"] == "failed":
                raise RefusedError(status["message"])
            return bool(status["ready"])

        wait_for(is_ready, seconds, 0.1)
        return self

    def command(self, name: str, **argument: Any) -> Any:
        return self.request(
            "workspace/executeCommand", command=f"moorline.{name}", arguments=[argument] if argument else []
        )

    def edit(self, uri: str, text: str, language: str = "python") -> int:
        """Open the document or replace its text, and return its new version."""
        document = {"uri": uri, "version": (version := next(self._numbers))}
        if uri in self._open:
            self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])
        else:
            self.notify("textDocument/didOpen", textDocument={**document, "languageId": language, "text": text})
        self._open.add(uri)
        return version

    def close(self, uri: str) -> None:
        self._open.discard(uri)
        self.notify("textDocument/didClose", textDocument={"uri": uri})

    def at(self, method: str, uri: str, line: int, character: int, **more: Any) -> Any:
        position = {"line": line, "character": character}
        return self.request(f"textDocument/{method}", textDocument={"uri": uri}, position=position, **more)

    def suggest(self, uri: str, line: int, character: int, kind: int = 1) -> str:
        items = self.at("inlineCompletion", uri, line, character, context={"triggerKind": kind})["items"]
        return str(items[0]["insertText"]) if items else ""

    def symbols(self, query: str) -> list[str]:
        return [symbol["name"] for symbol in self.request("workspace/symbol", query=query)]

    def told(self, method: str) -> list[Any]:
        return [params for name, params in list(self.heard) if name == method]

    def request(self, method: str, **params: Any) -> Any:
        return self.send(method, **params)[1].result(280)

    def send(self, method: str, **params: Any) -> tuple[int, Future[Any]]:
        number = next(self._numbers)
        reply = self._replies[number] = Future()
        if self._has_ended:
            raise RefusedError("the server has ended")
        self._write({"id": number, "method": method, "params": params or None})
        return number, reply

    def notify(self, method: str, **params: Any) -> None:
        self._write({"method": method, "params": params})

    def _write(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _answer(self, request: dict[str, Any]) -> None:
        self._write({"id": request["id"], "result": self.answers[request["method"]](request["params"])})

    def _listen(self) -> None:
        stream = self.process.stdout
        assert stream
        while header := stream.readline():
            while stream.readline().strip():
                pass
            message = json.loads(stream.read(int(header.partition(b":")[2])))
            if "method" in message:
                self.heard.append((message["method"], message.get("params")))
                if listener := self.listeners.get(message["method"]):
                    listener()
                if message["method"] in self.answers:
                    threading.Thread(target=self._answer, args=[message], daemon=True).start()
                elif "id" in message:
                    self._write(
                        {"id": message["id"], "result": {"applied": True} if "Edit" in message["method"] else None}
                    )
            elif "error" in message:
                self._replies.pop(message["id"]).set_exception(RefusedError(message["error"]["message"]))
            else:
                self._replies.pop(message["id"]).set_result(message.get("result"))
        self._has_ended = True
        for reply in list(self._replies.values()):
            reply.set_exception(RefusedError("the server has ended"))
