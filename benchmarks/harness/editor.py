"""An editor with one open file, and a language server behind it."""

import threading
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness.client import Client
from benchmarks.harness.completer import Ghost, Replies, cursor_of

INVOKED = 1
AUTOMATIC = 2  # LSP's InlineCompletionTriggerKind
_PATIENCE_SECONDS = 900  # a large model on a small CPU is slow, but a hung server must end the run
_LANGUAGE_IDS = {
    ".py": "python", ".js": "javascript", ".ts": "typescript", ".tsx": "typescriptreact", ".rs": "rust",
    ".sh": "shellscript",
}  # fmt: skip


class Editor:
    """As VS Code does, it cancels the last request when it sends the next. On `moorline/refresh` it asks again."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._uri = ""
        self._version = 0
        self._latest: Replies | None = None
        self._unanswered: list[int] = []
        self._lock = threading.RLock()  # a refresh comes on another thread than the keys
        client.listeners["moorline/refresh"] = lambda: threading.Thread(target=self._request, daemon=True).start()

    def edit(self, path: Path, text: str) -> None:
        with self._lock:
            if self._uri not in ("", path.as_uri()):
                self.client.close(self._uri)
            self._latest = None
            self._uri = path.as_uri()
            language = _LANGUAGE_IDS.get(path.suffix, path.suffix[1:] or path.name.lower())
            self._version = self.client.edit(self._uri, text, language)

    def invoke(self, prefix: str) -> Ghost:
        return _ghost(self.items(prefix, INVOKED), prefix)

    def ask(self, prefix: str) -> Replies:
        self._latest = replies = Replies(prefix)
        self._request()
        return replies

    def settle(self) -> None:
        self.client.ready()

    def items(self, prefix: str, trigger: int) -> list[dict[str, Any]]:
        """The server's inline completion items after `prefix`."""
        return list(self._send(prefix, trigger)[1].result(_PATIENCE_SECONDS)["items"])

    def next_edits(self, row: int, typed: str) -> list[dict[str, Any]]:
        """The edits that the server foresees, with the cursor after `typed` in that row."""
        document = {"uri": self._uri, "version": self._version}
        position = _position(row, typed)
        reply = self.client.request("textDocument/copilotInlineEdit", textDocument=document, position=position)
        return list(reply["edits"])

    def _send(self, prefix: str, trigger: int) -> tuple[int, Future[Any]]:
        return self.client.send(
            "textDocument/inlineCompletion",
            textDocument={"uri": self._uri},
            position=_position(*cursor_of(prefix)),
            context={"triggerKind": trigger},
        )

    def _request(self) -> None:
        with self._lock:
            if (replies := self._latest) is None:
                return
            for number in self._unanswered[-1:]:
                self.client.notify("$/cancelRequest", id=number)
            number, reply = self._send(replies.prefix, AUTOMATIC)
            self._unanswered.append(number)
            reply.add_done_callback(partial(self._receive, number, replies))

    def _receive(self, number: int, replies: Replies, reply: Future[Any]) -> None:
        self._unanswered.remove(number)
        if not reply.exception():  # a cancelled request is answered with an error
            replies.add(_ghost(reply.result()["items"], replies.prefix))


def _position(row: int, typed: str) -> dict[str, int]:
    return {"line": row, "character": len(typed.encode("utf-16-le")) // 2}


def _ghost(items: list[dict[str, Any]], prefix: str) -> Ghost:
    """Editors show the first item, and nothing for one that rewrites what was typed."""
    if not items:
        return Ghost()
    row, typed = cursor_of(prefix)
    cursor = _position(row, typed)
    span = items[0].get("range") or {"start": cursor, "end": cursor}
    kept = typed.encode("utf-16-le")[: 2 * span["start"]["character"]].decode("utf-16-le")
    result = kept + items[0]["insertText"]
    replaces = span["end"]["character"] - cursor["character"]
    return Ghost(result[len(typed) :], replaces) if result.startswith(typed) else Ghost()
