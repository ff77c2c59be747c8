"""The older spellings of what `session.documents` and `Editor` now give, for the handlers that still use them."""

from lsprotocol import types

from moorline_server.lsp.positions import column_of
from moorline_server.session import documents
from moorline_server.session.project import Project


class View(documents.View):
    """A view that converts positions itself."""

    def place_of(self, position: types.Position, encoding: str) -> tuple[int, int]:
        lines = self.document.text.split("\n")
        if position.line >= len(lines):
            return self.first_row + len(lines) - 1, len(lines[-1])
        return self.first_row + position.line, column_of(lines[position.line], position.character, encoding)


class Documents(documents.Documents):
    """Open buffers that are filtered on the caller's thread."""

    encoding = "utf-16"

    def buffers(self, project: Project) -> dict[str, str]:
        return dict(project.visible(self.snapshot(project)).buffers)

    def cells_before(self, view: documents.View) -> list[View]:  # type: ignore[override]
        return [View(**vars(cell)) for cell in super().cells_before(view)]
