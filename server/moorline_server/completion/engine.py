"""From a request to a suggestion that grows, and on to the work that makes the next one quick. For one thread.

    keys -> context -> line state -> layout -> prompt -> stream -> filters -> suggestion

Each stage keeps its results, so a request that is overtaken loses nothing, and the next one starts where it stood.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

from moorline_server.completion.cache import Shown
from moorline_server.completion.calibration import Calibrations, Calibrator
from moorline_server.completion.pauses import Pauses
from moorline_server.completion.prompt.layouts import Layouts
from moorline_server.completion.report import Report
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Interrupts, Request, Suggestion
from moorline_server.completion.trigger import reason_for_silence
from moorline_server.completion.writer import Writer
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel


class Engine:
    """Without a retriever, the model gets the open file alone, on the same budget, and no name is checked.

    Without calibrations, it learns nothing, and the model is believed as its profile says.
    """

    def __init__(
        self,
        loaded: LoadedModel,
        retriever: Retriever | None,
        repository: str,
        calibrations: Calibrations | None = None,
    ) -> None:
        self.loaded = loaded
        self._calibrator = Calibrator(calibrations, loaded.model.tokenizer, loaded.profile) if calibrations else None
        self._writer = Writer(loaded, retriever, repository, self._calibrator)
        workspace = retriever.workspace if retriever else None
        self._layouts = Layouts(self._writer.prompts, loaded.model, loaded.profile, workspace)
        self._pauses = Pauses(loaded.model, self._writer, self._layouts)
        self._shown: Shown | None = None

    def suggest(self, request: Request, stop: Stop) -> Suggestion:
        """Wait for the whole suggestion, and do nothing after it."""
        return next(it for it in self.stream(request, Interrupts(stop, stop)) if not it.is_growing)

    def stream(self, request: Request, interrupts: Interrupts, *, sparingly: bool = False) -> Iterator[Suggestion]:
        """The suggestion as it stands, before each run of the model. The caller may stop reading at any of them."""
        for suggestion in self._suggestions(request, interrupts, sparingly=sparingly):
            self._shown = Shown(request.context, suggestion.text) if suggestion.text else None
            yield suggestion

    def _suggestions(self, request: Request, interrupts: Interrupts, *, sparingly: bool) -> Iterator[Suggestion]:
        started = time.monotonic()
        shown = None if request.is_explicit else self._shown
        if self._calibrator:
            self._calibrator.move_to(request.context)
        if reason := reason_for_silence(request):
            yield Report(request, None, shown).silence(reason)
            return
        stop = interrupts.key if request.is_explicit else interrupts.jump
        line = self._writer.line(request, stop)
        choose = self._layouts.for_asking if request.is_explicit else self._layouts.for_typing
        layout = choose(request.context, line.ranking if line else None)
        for suggestion in self._writer.write(request, line, layout, stop, shown, started):
            yield suggestion
        typing = replace(request, is_explicit=False)
        yield from self._pauses.fill(typing, layout, suggestion, interrupts, sparingly=sparingly)
