"""Share a budget of tokens between the open file and retrieved code, and turn the result into a prompt."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from moorline_server.analysis.context import CursorContext
from moorline_server.completion.prompt.open_file import OpenFile, shown_suffix
from moorline_server.completion.prompt.packing import Space, pack
from moorline_server.completion.prompt.token_healing import hold_back
from moorline_server.completion.retrieval.rank import Ranking
from moorline_server.completion.retrieval.snippet import Snippet
from moorline_server.models.backend import Backend
from moorline_server.models.profile import ModelProfile
from moorline_server.models.templates import Part, PromptContent
from moorline_server.models.tokenizer import Tokens

# The most of a budget that the lines above the cursor take from retrieved code.
_OPEN_FILE_SHARE = 0.45
# In a short prompt, the lines just above tell most: up to this many tokens, they get a larger share.
_NEAREST_TOKENS = 90
_NEAREST_SHARE = 0.7
# Of the context, what is always left for the suggestion.
_SUGGESTION_TOKENS = 128
# Deleted text is titled as a backup of its file would be, so that a model takes it for an older version.
_AS_IT_WAS = ".orig"
_LIBRARY_FOLDER = re.compile(r".*/(?:site-packages|dist-packages|node_modules|[Ll]ib(?:/python[\d.]+t?)?)/")
# Once this much has been typed after a layout, it is mostly about other code, and the context is nearly full.
_MAX_TYPED_CHARACTERS = 1_200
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
    checked: dict[Snippet, object] = field(default_factory=dict)  # the version of its file that last held each snippet

    def is_near(self, context: CursorContext) -> bool:
        """Whether the cursor is in the same function, at or below what is shown, so that the snippets still serve."""
        anchor = self.anchor
        top = slice(self.first_row)
        return (
            context.path == anchor.path
            and min(self.first_row + 1, anchor.row) <= context.row
            and len(context.prefix) - len(anchor.prefix) < _MAX_TYPED_CHARACTERS
            and context.function == anchor.function
            and (self.has_lines_above(context) or context.lines_above[top] == anchor.lines_above[top])
        )

    def has_lines_above(self, context: CursorContext) -> bool:
        return context.prefix.startswith(self.anchor.text_above)

    def has_suffix(self, context: CursorContext) -> bool:
        """An editor that closes a bracket changes nothing, so that the text below is not prefilled again."""
        added = len(context.suffix) - len(self.suffix)
        return context.suffix.endswith(self.suffix) and bool(_ADDED_BY_THE_EDITOR.fullmatch(context.suffix, 0, added))


@dataclass(frozen=True)
class Prompt:
    """What the model is given."""

    tokens: Tokens
    pending: bytes  # the end of the typed text, held back by token healing. What is decoded starts with it


class PromptBuilder:
    """Lays a prompt out once for a place, and renders it at each key."""

    def __init__(self, backend: Backend, profile: ModelProfile, repository: str) -> None:
        self._tokenizer = backend.tokenizer
        self._profile = profile
        self._repository = repository
        self._is_sent_away = backend.is_remote
        self._limit = max(profile.context_size // 2, profile.context_size - _SUGGESTION_TOKENS)

    def lay_out(
        self, context: CursorContext, ranking: Ranking | None, budget: int, old: Layout | None = None
    ) -> Layout:
        """Without a ranking, the open file gets the whole budget. It also gets what the snippets leave."""
        file = self._open_file(context, budget)
        suffix = self._suffix_of(context, old)
        bare = self._parts(context, (), "", below := self._shown_suffix(context, suffix, budget))
        room = budget - len(self._encode(bare)) - self._cost(context.line_prefix[-_MAX_TYPED_CHARACTERS:])
        snippets: list[Snippet] = []
        first_row = context.row
        if ranking is not None:
            first_row = file.first_row(int(max(room * _OPEN_FILE_SHARE, min(room * _NEAREST_SHARE, _NEAREST_TOKENS))))
            rows = file.header_rows.union(range(first_row, context.row + below.count("\n")))
            space = Space(room - self._cost(file.prefix(first_row)), self._cost, self._title_cost, context.masked, rows)
            snippets = pack(ranking, space, whole_definitions=self._profile.reads_whole_definitions)
        while True:  # as the open file grows upwards, it takes in the snippets on its way, and gets their tokens too
            left = room - sum(it.tokens + self._title_cost(it.path) for it in snippets)
            first_row = min(first_row, file.first_row(left))
            reached = [it for it in snippets if it.is_part_of(context.path) and first_row < it.end_line <= context.row]
            if not reached:
                break
            snippets = [it for it in snippets if it not in reached]
        return self._finished(context, file, suffix, budget, snippets, first_row)

    def follow(self, layout: Layout, context: CursorContext) -> Layout:
        """The layout itself after mere typing. After another edit nearby, its snippets with the file as it now is."""
        has_suffix = layout.has_suffix(context) or not self._profile.template.fills_in_the_middle
        if has_suffix and layout.has_lines_above(context):
            return layout
        file = self._open_file(context, layout.budget)
        suffix = self._suffix_of(context, layout)
        return self._finished(context, file, suffix, layout.budget, layout.snippets, layout.first_row)

    def render(self, layout: Layout, context: CursorContext) -> Prompt:
        """What was typed follows the middle marker, so that the suffix is not prefilled again at each key."""
        source = context.masked if self._is_sent_away else context
        typed = source.prefix[len(layout.anchor.text_above) :][-2 * _MAX_TYPED_CHARACTERS :]
        *parts, last = layout.parts
        tokens, pending = hold_back(self._tokenizer, last + typed if isinstance(last, str) else typed)
        whole = self._encode(parts if isinstance(last, str) else layout.parts) + tokens
        return Prompt(whole[-self._limit :] or self._tokenizer.encode("\n"), pending)

    def _finished(
        self, context: CursorContext, file: OpenFile, suffix: str, budget: int, snippets: Sequence[Snippet], row: int
    ) -> Layout:
        parts = self._parts(context, snippets, file.prefix(row), self._shown_suffix(context, suffix, budget))
        return Layout(context, suffix, budget, tuple(snippets), row, tuple(parts))

    def _open_file(self, context: CursorContext, budget: int) -> OpenFile:
        return OpenFile(context.masked, self._cost, budget, docstrings=self._profile.reads_whole_definitions)

    @staticmethod
    def _suffix_of(context: CursorContext, old: Layout | None) -> str:
        return old.suffix if old and old.has_suffix(context) else context.suffix

    def _shown_suffix(self, context: CursorContext, suffix: str, budget: int) -> str:
        if not self._profile.template.fills_in_the_middle:
            return ""
        masked = context.masked.suffix[len(context.suffix) - len(suffix) :]
        return shown_suffix(masked, self._cost, int(budget * self._profile.suffix_share))

    def _parts(self, context: CursorContext, snippets: Sequence[Snippet], prefix: str, suffix: str) -> list[Part]:
        files = [(_title_of(it.path) + _AS_IT_WAS * it.is_deleted, it.text) for it in snippets]
        comment = context.language.comment or "#"
        content = PromptContent(self._repository, files, _title_of(context.path), prefix, suffix, comment)
        return self._profile.template.parts(content)

    def _title_cost(self, path: str) -> int:
        """A marker and the path's line, or without file markers a blank line."""
        return 1 + (self._cost(_title_of(path) + "\n") if self._profile.template.titles_files else 0)

    def _encode(self, parts: Sequence[Part]) -> Tokens:
        encode = self._tokenizer.encode
        return sum(((part,) if isinstance(part, int) else encode(part) for part in parts), ())

    def _cost(self, text: str) -> int:
        return len(self._tokenizer.encode(text))


def _title_of(path: str) -> str:
    """A file outside the workspace is named from its library's folder on, so that no prompt tells of a home folder."""
    if not os.path.isabs(path):
        return path
    folder = _LIBRARY_FOLDER.match(path := path.replace("\\", "/"))
    return path[folder.end() :] if folder else posixpath.basename(path)
