"""Next edits over LSP: the request, the change in progress, outcomes, and the edits that the rules learn from."""

import asyncio
import contextlib
from collections import deque
from functools import partial
from typing import Any

from pydantic import ValidationError

from moorline_server.analysis.edits import line_around, masked_text, position_of, start_of_row
from moorline_server.completion.explain import fenced
from moorline_server.lsp.arguments import NextEditOutcome, NextEditRequest, as_invalid_params
from moorline_server.lsp.editor import Editor, off_the_loop
from moorline_server.lsp.positions import units_of
from moorline_server.lsp.uris import real_file_of
from moorline_server.models.backend import StoppedError
from moorline_server.next_edit.change import Action, Change, Site
from moorline_server.session.documents import Document, View
from moorline_server.session.next_editor import Given

NEXT_EDIT = "textDocument/copilotInlineEdit"
CHANGE = "moorline.change"
OUTCOME = "moorline/nextEditOutcome"
# A hint shares a line with the user's code.
_MAX_LABEL_CHARACTERS = 80
_NOTHING: dict[str, object] = {"edits": [], "change": None}


class NextEdits:
    """The handlers. Notebook cells get no next edits."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._changes: deque[tuple[Document, Document]] = deque()  # those that wait for a buffer's file to be known
        self._last_uri = ""  # of the buffer that was last changed or asked about

    def changed(self, before: Document, after: Document) -> None:
        self._last_uri = after.uri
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
            return _NOTHING
        row, column = editor.place_of(view, request.position.to_lsp())
        cursor = start_of_row(view.text, row) + column
        next_editor = editor.window.next_editor
        snapshot = editor.documents.snapshot(view.project, with_prose=True)
        self._last_uri = uri
        try:
            finding = next_editor.find(view.project, view.path, view.text, cursor, snapshot)
            change, offer = await asyncio.wrap_future(finding)
        except StoppedError:
            return _NOTHING
        if editor.documents.get(uri) is not view.document:
            return _NOTHING
        reply = _NOTHING | {"change": change and _heading(change) | change.counts}
        if offer is None:
            return reply
        target = uri if offer.path == view.path else editor.uri_of(view.project, offer.path)
        if (document := editor.documents.get(target)) and document.text != offer.source:
            return reply
        given = next_editor.give(view.project, offer)
        edit = {
            "text": offer.text,
            "range": self._range(offer.source, offer.start, offer.end),
            "textDocument": {"uri": target, "version": document and document.version},
            "id": given.id,
            "oldText": offer.old,
        }
        of_a_plan = {
            key: value for key, value in {"site": offer.site, "needsValue": offer.needs_value}.items() if value
        }
        return reply | {"edits": [edit | _summary(given) | of_a_plan]}

    async def change(self, uri: str = "", action: Action | None = None, sites: tuple[str, ...] = ()) -> object:
        """The change in progress in the project of `uri`, or else in the one where the user was last."""
        editor = self._editor
        next_editor = editor.window.next_editor
        uri = uri or self._last_uri
        await editor.prepare(uri if editor.documents.get(uri) else "")
        self._record_changes()
        view = self._open_view(uri)
        file = None if view else await off_the_loop("locate", partial(real_file_of, uri))
        project = view.project if view else editor.window.project_of(file)

        async def check() -> tuple[Change | None, dict[str, int | None]]:
            view = self._open_view(uri)
            own = {view.path: view.text} if view else {}
            versions = editor.documents.versions()
            snapshot = editor.documents.snapshot(project, with_prose=True)
            return await asyncio.wrap_future(next_editor.change(project, own, snapshot)), versions

        change, versions = await check() if project.settings.next_edits else (None, {})
        if change and action:
            next_editor.choose(project, change.id, action, sites)
            change, versions = await check()
        next_editor.give_sites(project, change)
        if change is None:
            return None
        paths = {site.path for site in change.sites}
        uris = {path: uri if view and path == view.path else editor.uri_of(project, path) for path in paths}
        listed = await off_the_loop("sites", lambda: [self._site(it, uris[it.path], versions) for it in change.sites])
        return _heading(change) | {"sites": listed}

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
                window.note_a_change(view.path, cells_above + before.text, cells_above + after.text)
                if self._follows(view):
                    window.next_editor.record(view.project, view.path, before.text, after.text)

    def _open_view(self, uri: str) -> View | None:
        view = self._editor.documents.get(uri) and self._editor.view(uri)
        return view if view and self._follows(view) else None

    def _follows(self, view: View) -> bool:
        is_cell = self._editor.documents.owner_of(view.document.uri) != view.document.uri
        return not is_cell and not view.document.limit

    def _site(self, site: Site, uri: str, versions: dict[str, int | None]) -> dict[str, object]:
        return {
            "id": site.id,
            "uri": uri,
            "version": versions.get(uri),
            "path": site.path,
            "range": self._range(site.source, site.start, site.end),
            "oldText": site.old,
            "text": site.text,
            "state": site.state.value,
            "reason": site.reason,
            "skipped": site.is_skipped,
            "line": line_around(masked_text(site.path, site.source), site.start)[1],
        }

    def _range(self, text: str, start: int, end: int) -> dict[str, object]:
        return {"start": self._position(text, start), "end": self._position(text, end)}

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
    return masked_text(path, text).split("\n")[position_of(text, start)[0] : position_of(text, end)[0] + 1]


def _heading(change: Change) -> dict[str, object]:
    return {"id": change.id, "label": _shortened(change.label), "paused": change.is_paused}


def _summary(given: Given) -> dict[str, str]:
    offer = given.offer
    return {"rule": offer.rule.value, "label": _shortened(offer.label), "place": f"{offer.path}:{offer.row + 1}"}


def _shortened(label: str) -> str:
    label = " ".join(label.split())
    return label if len(label) <= _MAX_LABEL_CHARACTERS else label[: _MAX_LABEL_CHARACTERS - 1] + "…"
