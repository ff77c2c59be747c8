"""Which layout a request uses: the one in the KV cache while it serves, a short one after a jump, a full one later."""

import os
from collections.abc import Callable

from cachetools import LRUCache

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.slots import subject_of
from moorline_server.completion.prompt.builder import PromptBuilder
from moorline_server.completion.prompt.layout import Layout
from moorline_server.completion.retrieval.rank import Ranking
from moorline_server.completion.retrieval.snippet import Snippet
from moorline_server.languages.workspace import Workspace
from moorline_server.models.backend import Backend
from moorline_server.models.profile import ModelProfile

# As many as a back end keeps in its KV cache beside a replacement.
_PLACES = 3
# A layout is kept while bringing it up to date costs at most this many first prompts, since it is the richer.
_WORTH_KEEPING = 1.5
# The full prompt is laid out again once the cursor is this many lines from its anchor.
_STALE_ROWS = 4
_SNIPPETS_KEPT = 256

# Gives the ranking at the cursor. If told to be thorough, it asks Chroma again.
Rank = Callable[[bool], Ranking | None]


class Layouts:
    """The layouts of the last few places, and the richer one that is being prefilled to replace the latest."""

    def __init__(
        self, builder: PromptBuilder, backend: Backend, profile: ModelProfile, workspace: Workspace | None
    ) -> None:
        self._builder = builder
        self._backend = backend
        self._profile = profile
        self._workspace = workspace
        self._recent: list[Layout] = []  # the latest first
        self._replacement: Layout | None = None
        self._looked_up = "", 0, ""  # the path, the row and the subject for which definitions were last looked for
        self._checked: LRUCache[Snippet, object] = LRUCache(_SNIPPETS_KEPT)  # against which version of its file

    def for_typing(self, context: CursorContext, ranking: Ranking | None) -> Layout:
        """What is in the KV cache, if that serves. Otherwise a prompt short enough to answer from soon."""
        first = self._profile.tokens_for(self._profile.first)
        old = self._near(context)
        layout = self._builder.follow(old, context) if old else None
        if not layout or self._backend.uncached(self._builder.render(layout, context).tokens) > _WORTH_KEEPING * first:
            layout = self._builder.lay_out(context, ranking, first, old)
        return self.adopt(layout, context)

    def for_asking(self, context: CursorContext, ranking: Ranking | None) -> Layout:
        """An explicit request gets snippets chosen for its own line."""
        budget = self._profile.tokens_for(self._profile.explicit)
        return self.adopt(self._builder.lay_out(context, ranking, budget), context)

    def replacement(self, live: Layout, context: CursorContext, ranking: Rank, *, sparingly: bool) -> Layout | None:
        """A richer or fresher layout than `live`, if one is called for. It grows in two steps, to come sooner."""
        if self._replacement and self._serves(self._replacement, context):
            self._replacement = self._builder.follow(self._replacement, context)
            return self._replacement
        middle = self._profile.tokens_for(self._profile.explicit)
        most = middle if sparingly else self._profile.tokens_for(self._profile.full)
        if live.budget >= most and (sparingly or abs(context.row - live.anchor.row) < _STALE_ROWS):
            self._replacement = None if sparingly else self._with_a_definition(live, context, ranking, middle)
            return self._replacement
        budget = middle if live.budget < middle else most
        self._replacement = self._builder.lay_out(context, ranking(True), budget, live)
        return self._replacement

    def adopt(self, layout: Layout, context: CursorContext) -> Layout:
        """Make it the layout of this place."""
        if (
            self._replacement
            and self._replacement.budget <= layout.budget
            and layout.anchor.row >= self._replacement.anchor.row
        ):
            self._replacement = None
        self._recent = [layout, *(other for other in self._recent if not other.is_near(context))][:_PLACES]
        return layout

    def _with_a_definition(self, live: Layout, context: CursorContext, ranking: Rank, budget: int) -> Layout | None:
        """A layout for a receiver or a callee that has been typed since, if it would show what `live` does not."""
        subject = subject_of(context.statement, context.language)
        if not subject or self._looked_up == (place := (context.path, context.row, subject)):
            return None
        layout = self._builder.lay_out(context, ranking(False), budget, live)
        self._looked_up = place
        shown = "".join(part for part in live.parts if isinstance(part, str))
        wanted = (it.text.strip().partition("\n")[0] for it in layout.snippets if it.is_wanted)
        return layout if any(header not in shown for header in wanted) else None

    def _near(self, context: CursorContext) -> Layout | None:
        return next((layout for layout in self._recent if self._serves(layout, context)), None)

    def _serves(self, layout: Layout, context: CursorContext) -> bool:
        elsewhere = (it for it in layout.snippets if it.path != context.path and not os.path.isabs(it.path))
        return layout.is_near(context) and all(map(self._is_still_in_its_file, elsewhere))

    def _is_still_in_its_file(self, snippet: Snippet) -> bool:
        assert self._workspace  # without one, there are no snippets
        version = self._workspace.version_of(snippet.path)
        if self._checked.get(snippet, ()) != version:
            lines = set(self._workspace.masked_text_of(snippet.path).split("\n"))
            if not lines.issuperset(snippet.text.split("\n")[:-1]):
                return False
            self._checked[snippet] = version
        return True
