"""Next edits over LSP: the request, what the editor says of an offer, and the changes that the rules learn from."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from moorline_indexer.workspace.reading import MAX_SOURCE_BYTES
from moorline_server.analysis.edits import line_around
from moorline_server.completion.explain import fenced
from moorline_server.lsp.editor import Editor
from moorline_server.lsp.positions import units_of
from moorline_server.models.backend import StoppedError
from moorline_server.session.documents import Document, View
from moorline_server.session.next_editor import Given

NEXT_EDIT = "textDocument/copilotInlineEdit"
OUTCOME = "moorline/nextEditOutcome"
_OUTCOMES = ("shown", "accepted", "dismissed")
# A hint shares a line with the user's code.
_MAX_LABEL_CHARACTERS = 80


class NextEdits:
    """The handlers. Notebook cells get no next edits."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._changes: deque[tuple[Document, Document]] = deque()  # those that wait for a buffer's file to be known

    def changed(self, before: Document, after: Document) -> None:
        self._changes.append((before, after))
        self._record_changes()

    async def offer(self, params: Any) -> dict[str, object]:
        uri, version, position = _read_request(params)
        editor = self._editor
        await editor.prepare(uri)
        self._record_changes()
        view = editor.view(uri)
        is_current = view and view.document.version is not None and version in (None, view.document.version)
        if not (view and is_current and view.project.settings.next_edits and self._follows(view)):
            return {"edits": []}
        row, column = editor.place_of(view, position)
        cursor = sum(len(line) + 1 for line in view.text.split("\n", row)[:row]) + column
        next_editor = editor.window.next_editor
        snapshot = editor.documents.snapshot(view.project)
        try:
            offer = await asyncio.wrap_future(next_editor.find(view.project, view.path, view.text, cursor, snapshot))
        except StoppedError:
            offer = None
        if offer is None or editor.documents.get(uri) is not view.document:
            return {"edits": []}
        target = uri if offer.path == view.path else editor.uri_of(view.project, offer.path)
        if (document := editor.documents.get(target)) and document.text != offer.source:
            return {"edits": []}
        given = next_editor.give(view.project, offer)
        ends = {"start": self._position(offer.source, offer.start), "end": self._position(offer.source, offer.end)}
        edit = {
            "text": offer.text,
            "range": ends,
            "textDocument": {"uri": target, "version": document and document.version},
        }
        return {"edits": [edit | {"id": given.id, "oldText": offer.old} | _summary(given)]}

    def outcome(self, params: Any) -> None:
        offer_id = getattr(params, "id", None)
        outcome = getattr(params, "outcome", None)
        if outcome in _OUTCOMES:
            self._editor.window.next_editor.hear(str(offer_id), outcome)

    def giving_way_to(self, handler: Callable[[Any], Awaitable[object]]) -> Callable[[Any], Awaitable[object]]:
        """The same handler, during which no next edit is worked out."""

        async def handle(params: Any) -> object:
            with self._editor.window.next_editor.giving_way():
                return await handler(params)

        return handle

    def _record_changes(self) -> None:
        editor = self._editor
        window = self._editor.window
        while self._changes:
            before, after = self._changes[0]
            if editor.documents.get(after.uri) and not editor.documents.is_located(after.uri):
                return
            self._changes.popleft()
            if (view := editor.view(after.uri)) and before.text != after.text:
                cells_above = view.text.removesuffix(view.document.text)
                window.stats.changed(view.path, cells_above + before.text, cells_above + after.text)
                if self._follows(view) and len(before.text) <= MAX_SOURCE_BYTES:
                    window.next_editor.record(view.project, view.path, before.text, after.text)

    def _follows(self, view: View) -> bool:
        is_cell = self._editor.documents.owner_of(view.document.uri) != view.document.uri
        return not is_cell and len(view.text) <= MAX_SOURCE_BYTES

    def _position(self, text: str, offset: int) -> dict[str, int]:
        typed = text[line_around(text, offset)[0] : offset]
        return {"line": text.count("\n", 0, offset), "character": units_of(typed, self._editor.encoding)}


def with_next_edit(explanation: dict[str, Any], editor: Editor) -> dict[str, Any]:
    """Explain's result, with the last offer and the rule that made it. One that still stands comes first."""
    if (given := editor.window.next_editor.last) is None:
        return explanation | {"next_edit": None}
    offer = given.offer
    summary = _summary(given)
    details = summary | {"old": offer.old, "new": offer.text, "reason": offer.reason}
    start = line_around(offer.source, offer.start)[0]
    lines = (
        sign + line
        for sign, text, end in (("-", offer.source, offer.end), ("+", offer.result, offer.start + len(offer.text)))
        for line in (text[start:end] + text[end:].partition("\n")[0]).split("\n")
    )
    facts = fenced("\n".join([offer.reason, "", summary["place"], *lines]))
    section = (
        f"# {'Next edit' if given.is_standing else 'The last next edit'}\n\nFrom the {offer.rule} rule.\n\n{facts}\n"
    )
    parts = [section, explanation["markdown"]]
    return explanation | {"next_edit": details, "markdown": "\n".join(parts if given.is_standing else parts[::-1])}


def _summary(given: Given) -> dict[str, str]:
    offer = given.offer
    label = " ".join(given.offer.label.split())
    label = label if len(label) <= _MAX_LABEL_CHARACTERS else label[: _MAX_LABEL_CHARACTERS - 1] + "…"
    return {"rule": offer.rule.value, "label": label, "place": f"{offer.path}:{offer.row + 1}"}


def _read_request(params: Any) -> tuple[str, object, types.Position]:
    """pygls does not know this method, so it has not checked the parameters."""
    document = getattr(params, "textDocument", None)
    position = getattr(params, "position", None)
    uri: Any = getattr(document, "uri", None)
    numbers = [getattr(position, name, -1) for name in ("line", "character")]
    if not isinstance(uri, str) or not all(isinstance(number, int) and 0 <= number < 2**31 for number in numbers):
        raise JsonRpcInvalidParams(f"{NEXT_EDIT} needs `textDocument.uri`, and a `position` that counts from 0.")
    return uri, getattr(document, "version", None), types.Position(*numbers)
