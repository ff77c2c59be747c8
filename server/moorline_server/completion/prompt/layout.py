"""The fixed start of the prompts for one place, and when it still serves."""

import re
from dataclasses import dataclass

from moorline_server.analysis.context import CursorContext
from moorline_server.completion.retrieval.snippet import Snippet
from moorline_server.models.templates import Part

# Once this much has been typed after a layout, it is mostly about other code, and the context is nearly full.
MAX_TYPED_CHARACTERS = 1_200
_ADDED_BY_THE_EDITOR = re.compile(r"""[\s)\]}"'`]*""")


@dataclass(frozen=True, eq=False)
class Layout:
    """All of a prompt down to the start of the anchor's line. Whatever is typed from there on is appended to it."""

    anchor: CursorContext
    suffix: str  # the buffer after the cursor as the model knows it, without closers that the editor has added since
    budget: int
    snippets: tuple[Snippet, ...]
    first_row: int  # from here down, the open file is shown without gaps in its code
    parts: tuple[Part, ...]

    def is_near(self, context: CursorContext) -> bool:
        """Whether the cursor is in the same function, at or below what is shown, so that the snippets still serve."""
        anchor = self.anchor
        return (
            context.path == anchor.path
            and min(self.first_row + 1, anchor.row) <= context.row
            and len(context.prefix) - len(anchor.prefix) < MAX_TYPED_CHARACTERS
            and context.function == anchor.function
            and (
                self.has_lines_above(context)
                or context.lines_above[: self.first_row] == anchor.lines_above[: self.first_row]
            )
        )

    def has_lines_above(self, context: CursorContext) -> bool:
        return context.prefix.startswith(self.anchor.text_above)

    def has_suffix(self, context: CursorContext) -> bool:
        """An editor that closes a bracket changes nothing, so that the text below is not prefilled again."""
        added = len(context.suffix) - len(self.suffix)
        return context.suffix.endswith(self.suffix) and bool(_ADDED_BY_THE_EDITOR.fullmatch(context.suffix, 0, added))
