"""Which layout a request uses: the one in the KV cache while it serves, a short one after a jump, a full one later."""

import os

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.slots import subject_of
from moorline_server.completion.line_state import LineStates
from moorline_server.completion.prompt.builder import Layout, PromptBuilder
from moorline_server.completion.retrieval.rank import Ranking
from moorline_server.completion.retrieval.snippet import Snippet
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

# As many as a back end keeps in its KV cache beside a replacement.
_PLACES = 3
# A layout is kept while bringing it up to date costs at most this many first prompts, since it is the richer.
_WORTH_KEEPING = 1.5
# The full prompt is laid out again once the cursor is this many lines from its anchor.
_STALE_ROWS = 4


class Layouts:
    """The layouts of the last few places, and the richer one that is being prefilled to replace the latest."""

    def __init__(self, builder: PromptBuilder, loaded: LoadedModel, lines: LineStates | None) -> None:
        self._builder = builder
        self._backend = loaded.model
        self._profile = loaded.profile
        self._lines = lines
        self._recent: list[Layout] = []  # the latest first
        self._replacement: Layout | None = None
        self._rows = set[int]()  # of the requests since the last jump
        self._looked_up = "", 0, ""  # the path, the row and the subject for which definitions were last looked for

    @property
    def live(self) -> Layout | None:
        return self._recent[0] if self._recent else None

    @property
    def has_stayed(self) -> bool:
        """Whether the user has worked on more than one line since the last jump."""
        return len(self._rows) > 1

    def for_request(self, request: Request, ranking: Ranking | None) -> Layout:
        """What is in the KV cache, if that serves. Otherwise a prompt short enough to answer from soon.

        An explicit request gets a longer one, with snippets chosen for its own line.
        """
        context = request.context
        budget = self._profile.tokens_for(self._profile.explicit if request.is_explicit else self._profile.first)
        old = None if request.is_explicit else next((it for it in self._recent if self._serves(it, context)), None)
        self._rows = {context.row, *(self._rows if old and old is self.live else ())}
        layout = self._builder.follow(old, context) if old else None
        if not layout or self._backend.uncached(self._builder.render(layout, context).tokens) > _WORTH_KEEPING * budget:
            layout = self._builder.lay_out(context, ranking, budget, old)
        self.adopt(layout, context)
        return layout

    def replacement(self, request: Request, stop: Stop, *, sparingly: bool) -> Layout | None:
        """A richer or fresher layout than the live one, if one is called for. It grows in two steps, to come sooner."""
        context = request.context
        live = self._recent[0]
        middle = self._profile.tokens_for(self._profile.explicit)
        most = middle if sparingly else self._profile.tokens_for(self._profile.full)
        if self._replacement and self._serves(self._replacement, context):
            self._replacement = self._builder.follow(self._replacement, context)
        elif live.budget >= most and (sparingly or abs(context.row - live.anchor.row) < _STALE_ROWS):
            self._replacement = None if sparingly else self._with_a_definition(request, middle, stop)
        else:
            ranking = self._lines.at(request, stop, afresh=True).ranking if self._lines else None
            self._replacement = self._builder.lay_out(context, ranking, middle if live.budget < middle else most, live)
        return self._replacement

    def adopt(self, layout: Layout, context: CursorContext) -> None:
        """Make it the live layout, and that of this place."""
        waiting = self._replacement
        if waiting and waiting.budget <= layout.budget and waiting.anchor.row <= layout.anchor.row:
            self._replacement = None
        self._recent = [layout, *(other for other in self._recent if not other.is_near(context))][:_PLACES]

    def _with_a_definition(self, request: Request, budget: int, stop: Stop) -> Layout | None:
        """A layout for a receiver or a callee that has been typed since, if it shows what the live one does not."""
        context = request.context
        subject = subject_of(context.statement, context.language)
        if not self._lines or not subject or self._looked_up == (place := (context.path, context.row, subject)):
            return None
        ranking = self._lines.rank_at(request, self._lines.at(request, stop).semantics, stop)
        layout = self._builder.lay_out(context, ranking, budget, live := self._recent[0])
        self._looked_up = place
        shown = "".join(part for part in live.parts if isinstance(part, str))
        wanted = (it.text.strip().partition("\n")[0] for it in layout.snippets if it.is_wanted)
        return layout if any(header not in shown for header in wanted) else None

    def _serves(self, layout: Layout, context: CursorContext) -> bool:
        elsewhere = (it for it in layout.snippets if it.path != context.path and not os.path.isabs(it.path))
        return layout.is_near(context) and all(self._is_still_in_its_file(it, layout) for it in elsewhere)

    def _is_still_in_its_file(self, snippet: Snippet, layout: Layout) -> bool:
        assert self._lines  # without retrieval, there are no snippets
        workspace = self._lines.workspace
        version = workspace.version_of(snippet.path)
        if layout.checked.get(snippet, ()) != version:
            if not set(workspace.masked_text_of(snippet.path).split("\n")).issuperset(snippet.text.split("\n")[:-1]):
                return False
            layout.checked[snippet] = version
        return True
