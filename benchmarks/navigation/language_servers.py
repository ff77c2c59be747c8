"""Definitions and members as tsserver, gopls and rust-analyzer give them. Only benchmarks run those servers."""

import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

TSSERVER = Path(__file__).parents[2] / "editors/vscode/node_modules/typescript/lib/tsserver.js"
# LSP's kinds of completion that are no member: text, keyword, snippet and file. The editors leave the same ones out.
_NOT_MEMBERS = (1, 14, 15, 17)
# From a file, a line from 1 and a column from 0, to the files and lines of the definition.
Definitions = Callable[[Path, int, int], list[tuple[Path, int]]]


@contextlib.contextmanager
def tsserver(root: Path) -> Iterator[Definitions]:
    """The project's own, so that it has the same lib.d.ts files as Moorline."""
    program = "node_modules/typescript/lib/tsserver.js"
    with _running(["node", program, "--disableAutomaticTypingAcquisition"], root) as (write, read):
        numbers = itertools.count()

        def ask(command: str, **arguments: object) -> Any:
            number = next(numbers)
            write(json.dumps({"seq": number, "type": "request", "command": command, "arguments": arguments}) + "\n")
            return next(it for it in iter(read, None) if it.get("request_seq") == number).get("body")

        def definitions(file: Path, line: int, column: int) -> list[tuple[Path, int]]:
            ask("updateOpen", openFiles=[{"file": str(file)}])
            found = ask("definition", file=str(file), line=line, offset=column + 1) or []
            return [(Path(it["file"]), it["start"]["line"]) for it in found]

        yield definitions


class LanguageServer:
    """One that speaks LSP. A column counts characters, which is right only on a line of the basic plane."""

    def __init__(self, write: Callable[[str], None], read: Callable[[], Any]) -> None:
        self._write = write
        self.messages = iter(read, None)
        self._numbers = itertools.count()

    def start(self, root: Path, capabilities: object, options: object = None) -> None:
        self._ask(
            "initialize",
            processId=None,
            rootUri=root.as_uri(),
            capabilities=capabilities,
            initializationOptions=options,
        )
        self._send(method="initialized", params={})

    def definitions(self, file: Path, line: int, column: int) -> list[tuple[Path, int]]:
        found = self._ask("textDocument/definition", **_place(file, line, column)) or []
        return [(Path(unquote(urlparse(it["uri"]).path)), it["range"]["start"]["line"] + 1) for it in found]

    def members(self, file: Path, text: str, line: int, column: int) -> frozenset[str]:
        """What it lists at a place, while an editor holds `text` for the file."""
        document = {"uri": file.as_uri(), "languageId": file.suffix[1:], "version": 1, "text": text}
        self._send(method="textDocument/didOpen", params={"textDocument": document})
        found = self._ask("textDocument/completion", **_place(file, line, column)) or {"items": []}
        self._send(method="textDocument/didClose", params={"textDocument": {"uri": file.as_uri()}})
        labels = (it.get("filterText") or it["label"] for it in found["items"] if it.get("kind") not in _NOT_MEMBERS)
        return frozenset(name[0] for label in labels if (name := re.search(r"\w+", label)))

    def _ask(self, method: str, **params: object) -> Any:
        self._send(id=(number := next(self._numbers)), method=method, params=params)
        return next(it for it in self.messages if it.get("id") == number and "method" not in it).get("result")

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message})
        self._write(f"Content-Length: {len(body)}\r\n\r\n{body}")


@contextlib.contextmanager
def gopls(root: Path) -> Iterator[LanguageServer]:
    """It is kept from downloading anything, so it knows the standard library and the project."""
    offline = {"GOPROXY": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "-mod=mod", "CGO_ENABLED": "0"}
    with _running(["gopls"], root, offline) as pipes:
        (server := LanguageServer(*pipes)).start(root, {})
        yield server


@contextlib.contextmanager
def rust_analyzer(root: Path, crates: Path) -> Iterator[LanguageServer]:
    """It finds dependencies among `crates`, and builds and runs nothing. It needs the standard library's source."""
    home = crates.parent / "cargo"
    home.mkdir(exist_ok=True)
    sources = f'[source.crates-io]\nreplace-with = "here"\n[source.here]\ndirectory = {json.dumps(str(crates))}\n'
    (home / "config.toml").write_text(sources, encoding="utf-8")
    off = {"enable": False}
    cargo = {"buildScripts": off, "sysrootSrc": str(_standard_library(home / "library"))}
    options = {"cargo": cargo, "procMacro": off, "cachePriming": off, "checkOnSave": False}
    with _running(["rust-analyzer"], root, {"CARGO_HOME": str(home), "CARGO_NET_OFFLINE": "true"}) as pipes:
        (server := LanguageServer(*pipes)).start(root, {"experimental": {"serverStatusNotification": True}}, options)
        statuses = (it["params"] for it in server.messages if it.get("method") == "experimental/serverStatus")
        if (status := next(it for it in statuses if it["quiescent"]))["health"] != "ok":
            raise SystemExit(f"rust-analyzer could not load {root}: {status['message']}")
        yield server


def _standard_library(folder: Path) -> Path:
    """Links to Rust's own source, less its manifest. With that, cargo would have to download what it depends on."""
    sysroot = subprocess.run(["rustc", "--print", "sysroot"], check=True, capture_output=True, text=True).stdout
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for part in Path(sysroot.strip(), "lib/rustlib/src/rust/library").iterdir():
        if part.is_dir():
            (folder / part.name).symlink_to(part)
    return folder


def _place(file: Path, line: int, column: int) -> dict[str, object]:
    return {"textDocument": {"uri": file.as_uri()}, "position": {"line": line - 1, "character": column}}


@contextlib.contextmanager
def _running(
    command: list[str], root: Path, environment: Mapping[str, str] | None = None
) -> Iterator[tuple[Callable[[str], None], Callable[[], Any]]]:
    """Gives a function that writes to the program, and one that reads its next message."""
    pipe = subprocess.PIPE
    variables = {**os.environ, **(environment or {})}
    with subprocess.Popen(command, cwd=root, env=variables, stdin=pipe, stdout=pipe) as process:
        requests = process.stdin
        replies = process.stdout
        assert requests and replies

        def write(text: str) -> None:
            requests.write(text.encode())
            requests.flush()

        def read() -> Any:
            length = int(replies.readline().partition(b":")[2])
            replies.readline()
            return json.loads(replies.read(length))

        try:
            yield write, read
        finally:
            process.kill()
