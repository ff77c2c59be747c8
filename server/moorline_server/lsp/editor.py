"""What every feature needs: the connection, the window behind it, and its open buffers.

The event loop does no I/O. What a notification sets off runs in the background, and `prepare` makes a request
wait for only the part of it that the request depends on.
"""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import FeatureNotificationError

from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.workspace.reading import MAX_LINE_CHARACTERS, UnreadableError, read_source
from moorline_server.analysis.context import CursorContext
from moorline_server.lsp.member_lists import MemberLists
from moorline_server.lsp.positions import column_of
from moorline_server.lsp.progress import Reporter
from moorline_server.lsp.protocol import Server
from moorline_server.lsp.uris import real_file_of, spelled_file_of
from moorline_server.session.background import in_background
from moorline_server.session.documents import Document, Documents, View
from moorline_server.session.project import Project
from moorline_server.session.window import Window

_Result = TypeVar("_Result")
# Requests wait this long for new settings to be read. If the disk is slower, they go on under the old ones.
_SETTINGS_SECONDS = 2.0
# Far longer than following a link takes on a sound disk, and shorter than the time between two keys.
_OTHER_BUFFERS_SECONDS = 0.05


async def off_the_loop(name: str, work: Callable[[], _Result]) -> _Result:
    return await asyncio.wrap_future(in_background(name, work))


class Editor:
    """The other end of the connection, as far as the server knows it."""

    # Both are set by `start`, and the protocol lets nothing through before that.
    window: Window
    reporter: Reporter

    def __init__(self, server: Server) -> None:
        self.server = server
        self.documents = Documents()
        self.member_lists = MemberLists(server)
        self.encoding = "utf-16"  # in which the editor counts columns
        self.editing = asyncio.Lock()  # held while an edit of ours is with the editor
        self._folders: dict[str, Path] = {}  # by URI, as the editor spells them
        self._locating: dict[str, asyncio.Task[None]] = {}  # by URI
        self._configuring: asyncio.Future[None] | None = None
        self._configure_deadline = 0.0
        self._unopened: View | None = None  # the file that the request in hand names, if it is not open

    async def start(self, params: types.InitializeParams) -> None:
        root = params.root_uri or (params.root_path and Path(params.root_path).absolute().as_uri())
        self._add_folders([folder.uri for folder in params.workspace_folders or ()] or ([root] if root else []))
        encoding = self.server.workspace.position_encoding or "utf-16"
        self.encoding = str(getattr(encoding, "value", encoding))
        folders = list(self._folders.values())
        self.window = await off_the_loop("start", partial(Window, folders, params.initialization_options))
        self.reporter = Reporter(self.server, self.window)

    def configure(self, given: object = None) -> None:
        """Have the settings read again. `given` replaces those that the editor sent before."""
        future = self.window.configure(folders=list(self._folders.values()), given=given)
        self._configuring = asyncio.wrap_future(future)
        self._configuring.add_done_callback(self._report_failure)
        self._configure_deadline = time.monotonic() + _SETTINGS_SECONDS

    def change_folders(self, added: list[str], removed: list[str]) -> None:
        for uri in removed:
            self._folders.pop(uri, None)
        self._add_folders(added)
        self.configure()

    def locate(self, uri: str) -> None:
        """Find the real file of a buffer or a notebook that has just opened."""

        async def find() -> None:
            try:
                self.documents.locate(uri, await off_the_loop("locate", partial(real_file_of, uri)))
            finally:
                del self._locating[uri]
            if view := self.view(uri):
                view.project.attend_to(view.path)

        if uri not in self._locating:
            self._locating[uri] = asyncio.create_task(find())
            self._locating[uri].add_done_callback(self._report_failure)

    async def prepare(self, uri: str = "") -> None:
        """Wait for what a request needs from the disk. Call `view` after it, with no other `await` between."""
        if self._configuring and not self._configuring.done():
            await asyncio.wait([self._configuring], timeout=max(0, self._configure_deadline - time.monotonic()))
        if own := self._locating.get(self.documents.owner_of(uri)):
            await asyncio.wait([own])
        if self._locating:  # other buffers belong in the snapshot, but are not worth a wait that could be felt
            await asyncio.wait(self._locating.values(), timeout=_OTHER_BUFFERS_SECONDS)
        if uri and not self.documents.get(uri):
            self._unopened = await off_the_loop("read", partial(self._read, uri))

    def view(self, uri: str) -> View | None:
        """Of an open buffer, or of a file that `prepare` has just read."""
        if (document := self.documents.get(uri)) is None:
            return self._unopened if self._unopened and self._unopened.document.uri == uri else None
        if not self.documents.is_located(uri):
            return None
        return self.documents.view(document, self.window.project_of(self.documents.file_behind(uri)))

    async def look_up(self, project: Project, work: Callable[[Resolver], _Result], view: View | None = None) -> _Result:
        """Run `work` over the index and the open buffers. `view` counts even if the index leaves its file out."""
        snapshot = self.documents.snapshot(project)

        def run() -> _Result:
            own = {view.path: view.text} if view and not project.catalog.is_set_aside(view.path) else {}
            project.lookup_resolver.refresh({**project.visible(snapshot).buffers, **own})
            return work(project.lookup_resolver)

        return await asyncio.wrap_future(self.window.lookups.submit(run))

    def check_limits(self, view: View, context: CursorContext) -> str:
        """Why nothing can be suggested here, if the file or the line is past a limit. The status then says so."""
        cause = view.document.limit
        if not cause and len(context.line_prefix) + len(context.line_suffix) > MAX_LINE_CHARACTERS:
            cause = f"this line has over {MAX_LINE_CHARACTERS:,} characters"
        limit = cause and f"No suggestions in {view.path}: {cause}, which is too long to be completed."
        if limit != self.window.limit:
            self.window.limit = limit
            self.window.changed.set()
        return limit

    def place_of(self, view: View, position: types.Position) -> tuple[int, int]:
        """Row and column in the view's text. A position past the end means the end."""
        lines = view.document.text.split("\n", position.line + 1)
        if position.line >= len(lines):
            return view.first_row + len(lines) - 1, len(lines[-1])
        return view.first_row + position.line, column_of(lines[position.line], position.character, self.encoding)

    def context_at(self, view: View, position: types.Position) -> CursorContext:
        return CursorContext.at(view.path, view.text, *self.place_of(view, position))

    def uri_of(self, project: Project, path: str) -> str:
        """Spelled as the editor does, which may reach the folder through a link. Safe on any thread."""
        file = project.file_of(path)
        roots = self.window.roots
        if document := self.documents.opened_as(file):
            return document.uri
        folder = next((uri for uri, it in list(self._folders.items()) if roots.get(it) == project.root), None)
        if folder and file.is_relative_to(project.root):
            return folder.rstrip("/") + file.as_uri().removeprefix(project.root.as_uri())
        return file.as_uri()

    def _add_folders(self, uris: list[str]) -> None:
        self._folders |= {uri: folder for uri in uris if (folder := spelled_file_of(uri))}

    def _read(self, uri: str) -> View | None:
        if (file := real_file_of(uri)) is None:
            return None
        try:
            document = Document(uri, "", read_source(file))
        except UnreadableError:
            return None
        alone = Documents()
        alone.open(document)
        alone.locate(uri, file)
        return alone.view(document, self.window.project_of(file))

    def _report_failure(self, work: asyncio.Future[Any]) -> None:
        if not work.cancelled() and isinstance(error := work.exception(), Exception):
            self.server.report_server_error(error, FeatureNotificationError)
