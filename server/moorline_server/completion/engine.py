"""The engine: from a request to its suggestion. For one thread.

    request -> trigger -> line state -> layout -> prompt -> prefill -> decode -> gate -> filters -> suggestion

Each stage keeps its results, so a request that is overtaken loses nothing, and the next one starts where it stood.
"""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from moorline_server.completion.decoding.decoder import Decoded, Decoder, LogitsCache
from moorline_server.completion.decoding.greedy import GreedyDecoding
from moorline_server.completion.decoding.line_search import LineSearch
from moorline_server.completion.line_state import LineState, LineStates
from moorline_server.completion.network import Network
from moorline_server.completion.postprocess.indentation import indented
from moorline_server.completion.prompt.builder import Layout, Prompt, PromptBuilder
from moorline_server.completion.prompt.layouts import Layouts
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.scoring.gate import Gate
from moorline_server.completion.suggestion import Request, Suggestion
from moorline_server.completion.suggestion_builder import Shown, SuggestionBuilder
from moorline_server.completion.trigger import reason_for_silence
from moorline_server.completion.without_model import certain_name
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

# Is given the suggestion as it stands before each run of the model, and last the finished one. It may raise
# `StoppedError`, since a newer request can take over there at no loss.
Publish = Callable[[Suggestion], object]


class Engine:
    """Makes one model's suggestions for one workspace.

    With no `retriever`, the prompt holds only the open file and no name is checked. With no `weights` for the
    rescorer, the model's own probabilities stand.
    """

    def __init__(
        self, loaded: LoadedModel, retriever: Retriever | None, repository: str, weights: Network | None = None
    ) -> None:
        self.loaded = loaded
        self.weights = weights
        self._lines = LineStates(retriever) if retriever else None
        self.prompts = PromptBuilder(loaded.model, loaded.profile, repository)
        self.layouts = Layouts(self.prompts, loaded, self._lines)
        self._logits = LogitsCache(loaded.model)
        self.shown: Shown | None = None

    def suggest(self, request: Request, stop: Stop, publish: Publish = lambda _: None) -> Suggestion:
        started = time.monotonic()
        shown = None if request.is_explicit else self.shown
        moved = indented(request)

        def show(suggestion: Suggestion) -> Suggestion:
            self.shown = Shown(request.context, suggestion.text)
            publish(suggestion)
            return suggestion

        if reason := self.reason_not_to_run(moved):
            line = self.line_at(moved, stop) if shown and shown.rest_at(moved.context) else None
            return show(SuggestionBuilder(request, line, shown).silence(reason))
        line = self.line_at(moved, stop)
        layout = self.layouts.for_request(moved, line.ranking if line else None)
        return self.complete(SuggestionBuilder(request, line, shown, started), layout, stop, show)

    def reason_not_to_run(self, request: Request) -> str:
        """Why the model is left alone for a request. Empty if it is not."""
        return reason_for_silence(request) or ("" if request.is_explicit else self.gate_for(request).reason_to_wait())

    def gate_for(self, request: Request) -> Gate:
        return Gate(request)

    @contextlib.contextmanager
    def keeping_its_prompt(self) -> Iterator[None]:
        """Whatever else is prefilled meanwhile, the live layout stays in the KV cache."""
        live = self.layouts.live
        self.loaded.model.protect(self.prompts.render(live, live.anchor).tokens if live else ())
        try:
            yield
        finally:
            self.loaded.model.protect(())

    def line_at(self, request: Request, stop: Stop) -> LineState | None:
        return self._lines.at(request, stop) if self._lines else None

    def prefill_for(self, request: Request, stop: Stop, before_a_run: Callable[[], object]) -> None:
        """Read the request's prompt, and decode nothing."""
        line = self.line_at(request, stop)
        prompt = self.prompts.render(self.layouts.for_request(request, line.ranking if line else None), request.context)
        self._decoder(request, line, prompt, stop).prefill(before_a_run)

    def complete(self, builder: SuggestionBuilder, layout: Layout, stop: Stop, publish: Publish) -> Suggestion:
        """Prefill and decode for the builder's request, under one layout."""
        request = builder.request
        prompt = self.prompts.render(layout, request.context)
        builder.note_prompt(self.loaded.model, layout, prompt)
        decoder = self._decoder(request, builder.line, prompt, stop)
        gate = self.gate_for(request)
        decoder.prefill(lambda: publish(builder.build(replace(_meanwhile(builder, gate), is_growing=True))))
        builder.note_time("reading")
        if request.is_explicit:
            decoded = LineSearch(decoder).best_guess(builder.started)
        else:
            decoded = GreedyDecoding(decoder, gate).run(lambda so_far: publish(builder.build(so_far)))
        suggestion = builder.build(decoded)
        publish(suggestion)
        return suggestion

    def _decoder(self, request: Request, line: LineState | None, prompt: Prompt, stop: Stop) -> Decoder:
        return Decoder(self.loaded, self._logits, request, line, prompt, self.weights, stop)


def _meanwhile(builder: SuggestionBuilder, gate: Gate) -> Decoded:
    """What can be shown while the model reads its prompt."""
    request = builder.request
    if builder.line is None or request.is_explicit:
        return Decoded()
    return certain_name(request, builder.line, gate)
