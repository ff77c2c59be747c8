"""Use the time between keys: work out the next suggestion, then prefill a richer prompt beside the one in use."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from moorline_server.completion.cache import Shown
from moorline_server.completion.lookahead import likely_next
from moorline_server.completion.prompt.layout import Layout
from moorline_server.completion.prompt.layouts import Layouts
from moorline_server.completion.suggestion import Interrupts, Request, Suggestion
from moorline_server.completion.trigger import reason_for_silence
from moorline_server.completion.writer import Writer
from moorline_server.models.backend import Backend, Stop

# A key throws away the batch that a pause had begun, so a pause starts with small ones, and they grow.
_FIRST_BATCH_TOKENS = 16
_GROWTH = 1.25


class Pauses:
    """Its results lie in the writer's caches, where the next request finds them."""

    def __init__(self, backend: Backend, writer: Writer, layouts: Layouts) -> None:
        self._backend = backend
        self._writer = writer
        self._layouts = layouts

    def fill(
        self, request: Request, live: Layout, suggestion: Suggestion, interrupts: Interrupts, *, sparingly: bool
    ) -> Iterator[Suggestion]:
        """Yields the request's suggestion before each run of the model. A richer prompt may make it longer."""
        context = request.context
        key = interrupts.key
        ranking = partial(self._writer.ranking, request, key)
        yield from (suggestion for _ in self._look_ahead(request, live, suggestion, interrupts.jump))
        while not key.is_set and (richer := self._layouts.replacement(live, context, ranking, sparingly=sparingly)):
            better = suggestion
            shown = Shown(context, suggestion.text)
            self._backend.protect(self._writer.prompts.render(live, live.anchor).tokens)
            try:
                yield from (suggestion for _ in self._prefill(request, richer, key))
                for written in self._writer.write(request, self._writer.line(request, key), richer, key, shown):
                    better = written
                    yield suggestion
                yield from (suggestion for _ in self._look_ahead(request, richer, better, key))
            finally:
                self._backend.protect(())
            # Only now has the richer prompt all that the live one had, so the swap loses nothing.
            live = self._layouts.adopt(richer, context)
            if len(better.text) > len(suggestion.text) and len(suggestion.choices) < 2:
                suggestion = better
                yield suggestion

    def _look_ahead(self, request: Request, layout: Layout, suggestion: Suggestion, stop: Stop) -> Iterator[object]:
        context = likely_next(request.context, suggestion)
        if context and layout.is_near(context) and not reason_for_silence(ahead := replace(request, context=context)):
            yield None
            layout = self._writer.prompts.follow(layout, context)
            yield from self._writer.write(ahead, self._writer.line(ahead, stop), layout, stop)

    def _prefill(self, request: Request, layout: Layout, stop: Stop) -> Iterator[None]:
        tokens = self._writer.prompts.render(layout, request.context).tokens
        size = float(_FIRST_BATCH_TOKENS)
        while self._backend.uncached(tokens):
            yield None
            self._backend.prefill(tokens, int(size), stop)
            size *= _GROWTH
