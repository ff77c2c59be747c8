"""Next edits over LSP: the request, what the editor says of an offer, and the changes that the rules learn from."""

import asyncio
import contextlib
from collections import deque
from typing import Any

from pydantic import ValidationError

from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.analysis.edits import position_of, start_of_row
from moorline_server.completion.explain import fenced
from moorline_server.lsp.arguments import NextEditOutcome, NextEditRequest, as_invalid_params
from moorline_server.lsp.editor import Editor
from moorline_server.lsp.positions import units_of
from moorline_server.models.backend import StoppedError
from moorline_server.session.documents import Document, View
from moorline_server.session.next_editor import Given

NEXT_EDIT = "textDocument/copilotInlineEdit"
OUTCOME = "moorline/nextEditOutcome"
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
        with as_invalid_params():
            request = NextEditRequest.model_validate(params)
        uri = request.document.uri
        version = request.document.version
        editor = self._editor
        await editor.prepare(uri)
        self._record_changes()
        view = editor.view(uri)
        is_current = view and view.document.version is not None and version in (None, view.document.version)
        if not (view and is_current and view.project.settings.next_edits and self._follows(view)):
            return {"edits": []}
        row, column = editor.place_of(view, request.position.to_lsp())
        cursor = start_of_row(view.text, row) + column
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
        with contextlib.suppress(ValidationError):  # a notification gets no reply
            told = NextEditOutcome.model_validate(params)
            self._editor.window.next_editor.hear(str(told.id), told.outcome)

    def _record_changes(self) -> None:
        editor = self._editor
        window = self._editor.window
        while self._changes:
            before, after = self._changes[0]
            if editor.documents.get(after.uri) and not editor.documents.is_located(after.uri):
                return
            self._changes.popleft()
            if (view := editor.view(after.uri)) and before.text != after.text and not (before.limit or after.limit):
                cells_above = view.text.removesuffix(view.document.text)
                window.stats.changed(view.path, cells_above + before.text, cells_above + after.text)
                if self._follows(view):
                    window.next_editor.record(view.project, view.path, before.text, after.text)

    def _follows(self, view: View) -> bool:
        is_cell = self._editor.documents.owner_of(view.document.uri) != view.document.uri
        return not is_cell and not view.document.limit

    def _position(self, text: str, offset: int) -> dict[str, int]:
        row, column = position_of(text, offset)
        return {"line": row, "character": units_of(text[offset - column : offset], self._editor.encoding)}


def with_next_edit(explanation: dict[str, Any], editor: Editor) -> dict[str, Any]:
    """Explain's result, with the last offer and the rule that made it. One that still stands comes first."""
    if (given := editor.window.next_editor.last) is None:
        return explanation | {"next_edit": None}
    offer = given.offer
    summary = _summary(given)
    details = summary | {"old": offer.old, "new": offer.text, "reason": offer.reason}
    old = _lines_of(offer.path, offer.source, offer.start, offer.end)
    new = _lines_of(offer.path, offer.result, offer.start, offer.start + len(offer.text))
    lines = [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    facts = fenced("\n".join([offer.reason, "", summary["place"], *lines]))
    section = (
        f"# {'Next edit' if given.is_standing else 'The last next edit'}\n\nFrom the {offer.rule} rule.\n\n{facts}\n"
    )
    parts = [section, explanation["markdown"]]
    return explanation | {"next_edit": details, "markdown": "\n".join(parts if given.is_standing else parts[::-1])}


def _lines_of(path: str, text: str, start: int, end: int) -> list[str]:
    """The whole lines that hold a span, with any secret beside it masked."""
    return mask_secrets(text, path).split("\n")[position_of(text, start)[0] : position_of(text, end)[0] + 1]


def _summary(given: Given) -> dict[str, str]:
    offer = given.offer
    label = " ".join(given.offer.label.split())
    label = label if len(label) <= _MAX_LABEL_CHARACTERS else label[: _MAX_LABEL_CHARACTERS - 1] + "…"
    return {"rule": offer.rule.value, "label": label, "place": f"{offer.path}:{offer.row + 1}"}
