"""Go-to-definition as tsserver and gopls answer it. Only benchmarks run them."""

import contextlib
import itertools
import json
import os
import subprocess
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

TSSERVER = Path(__file__).parents[2] / "editors/vscode/node_modules/typescript/lib/tsserver.js"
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


@contextlib.contextmanager
def gopls(root: Path) -> Iterator[Definitions]:
    """It is kept from downloading anything, so it knows the standard library and the project."""
    offline = {"GOPROXY": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "-mod=mod", "CGO_ENABLED": "0"}
    with _running(["gopls"], root, offline) as (write, read):
        numbers = itertools.count()

        def send(**message: object) -> None:
            body = json.dumps({"jsonrpc": "2.0", **message})
            write(f"Content-Length: {len(body)}\r\n\r\n{body}")

        def ask(method: str, **params: object) -> Any:
            send(id=(number := next(numbers)), method=method, params=params)
            return next(it for it in iter(read, None) if it.get("id") == number and "method" not in it).get("result")

        def definitions(file: Path, line: int, column: int) -> list[tuple[Path, int]]:
            place = {"textDocument": {"uri": file.as_uri()}, "position": {"line": line - 1, "character": column}}
            found = ask("textDocument/definition", **place) or []
            return [(Path(unquote(urlparse(it["uri"]).path)), it["range"]["start"]["line"] + 1) for it in found]

        ask("initialize", processId=None, rootUri=root.as_uri(), capabilities={})
        send(method="initialized", params={})
        yield definitions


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
