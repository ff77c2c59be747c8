"""What every feature needs: the connection, the window behind it, and its open buffers."""

from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from moorline_indexer.workspace.reading import UnreadableError, read_source
from moorline_server.lsp.documents import Document, Documents, View, file_of
from moorline_server.session.project import Project
from moorline_server.session.window import Window


class Editor:
    def __init__(self, server: LanguageServer) -> None:
        self.server = server
        self.documents = Documents()
        self.folders: dict[str, Path] = {}  # by URI
        self._window: Window | None = None

    @property
    def window(self) -> Window:
        self._window = self._window or Window([], {})
        return self._window

    def start(self, params: types.InitializeParams) -> None:
        root = params.root_uri or (params.root_path and Path(params.root_path).absolute().as_uri())
        self.add_folders([folder.uri for folder in params.workspace_folders or ()] or ([root] if root else []))
        encoding = self.server.workspace.position_encoding or "utf-16"
        self.documents.encoding = str(getattr(encoding, "value", encoding))
        self._window = Window(list(self.folders.values()), params.initialization_options)

    def add_folders(self, uris: list[str]) -> None:
        self.folders |= {uri: file for uri in uris if (file := file_of(uri))}

    def view(self, uri: str) -> View | None:
        """A file that the editor has not opened is read from the disk."""
        document = self.documents.get(uri)
        if document is None and (file := file_of(uri)):
            try:
                document = Document(uri, "", read_source(file), file)
            except UnreadableError:
                return None
        if document is None:
            return None
        return self.documents.view(document, self.window.project_of(self.documents.file_behind(document)))

    def uri_of(self, project: Project, path: str) -> str:
        """Spelled as the editor does, which may reach the folder through a link."""
        file = project.file_of(path)
        if document := self.documents.opened_as(file):
            return document.uri
        folder = next((uri for uri, root in self.folders.items() if root == project.root), None)
        if folder and file.is_relative_to(project.root):
            return folder.rstrip("/") + file.as_uri().removeprefix(project.root.as_uri())
        return file.as_uri()
