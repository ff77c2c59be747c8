"""Write one request's suggestion under one layout: prefill, then a stream while typing or a search when asked."""

import time
from collections.abc import Iterator

from moorline_server.completion.cache import LineCache, LineState, Shown
from moorline_server.completion.calibration import Calibrator
from moorline_server.completion.decoding.best_guess import BestGuess
from moorline_server.completion.decoding.decoder import Decoder
from moorline_server.completion.decoding.logits_cache import LogitsCache
from moorline_server.completion.decoding.logits_processor import LogitsProcessor
from moorline_server.completion.decoding.name_constraint import NameConstraint
from moorline_server.completion.decoding.rescorer import Rescorer, network_for
from moorline_server.completion.decoding.stream import Stream
from moorline_server.completion.prompt.builder import Prompt, PromptBuilder
from moorline_server.completion.prompt.layout import Layout
from moorline_server.completion.report import Report
from moorline_server.completion.retrieval.rank import Ranking
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Request, Suggestion
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

# An explicit request gets this long to decode, and alternatives only until it is `_ALTERNATIVES_SECONDS` old.
_EXPLICIT_SECONDS = 6.0
_ALTERNATIVES_SECONDS = 0.7
# A request prefills two of flash attention's tiles at a time, which a CPU needs to reach its speed. Less than one
# tile goes into the batch of the first decoded token.
_TILE_TOKENS = 64


class Writer:
    """Holds the caches that make a second request at nearly the same place cost nearly nothing."""

    def __init__(
        self, loaded: LoadedModel, retriever: Retriever | None, repository: str, calibrator: Calibrator | None
    ) -> None:
        self._backend = loaded.model
        self._profile = loaded.profile
        self._calibrator = calibrator
        self.prompts = PromptBuilder(self._backend, self._profile, repository)
        self._lines = LineCache(retriever) if retriever else None
        self._logits = LogitsCache(self._backend)

    def line(self, request: Request, stop: Stop) -> LineState | None:
        if self._lines is None:
            return None
        context = request.context
        is_explicit = request.is_explicit
        return self._lines.at(context, request.snapshot, stop, thoroughly=is_explicit, is_explicit=is_explicit)

    def ranking(self, request: Request, stop: Stop, thoroughly: bool) -> Ranking | None:
        """What is retrieved for the cursor itself. A thorough one asks Chroma again, and renews the line's state."""
        if self._lines is None:
            return None
        if thoroughly:
            return self._lines.at(request.context, request.snapshot, stop, thoroughly=True).ranking
        return self._lines.rank_again(request.context, request.snapshot, stop)

    def write(
        self,
        request: Request,
        line: LineState | None,
        layout: Layout,
        stop: Stop,
        shown: Shown | None = None,
        started: float | None = None,
    ) -> Iterator[Suggestion]:
        """The suggestion before each run of the model, and last the finished one. `started` is when it was asked."""
        context = request.context
        semantics = line.semantics if line else None
        started = started or time.monotonic()
        prompt = self.prompts.render(layout, context)
        report = Report(request, semantics, shown)
        report.note_prompt(self._backend, layout, prompt, started)
        while prompt.tokens not in self._logits and self._backend.uncached(prompt.tokens) > _TILE_TOKENS:
            yield report.growing(None)
            self._backend.prefill(prompt.tokens[:-1], 2 * _TILE_TOKENS, stop)
        report.note_prefill()
        decoder = self._decoder(request, line, prompt, stop)
        if request.is_explicit:
            guess = BestGuess(decoder, context, semantics, may_replace=request.may_replace)
            yield report.best_guess(guess, time.monotonic() + _EXPLICIT_SECONDS, started + _ALTERNATIVES_SECONDS)
        else:
            stream = Stream(decoder, request, semantics)
            yield from (report.growing(stream) for _ in stream.grow(self._calibrator))
            yield report.finished(stream)

    def _decoder(self, request: Request, line: LineState | None, prompt: Prompt, stop: Stop) -> Decoder:
        context = request.context
        constraint = None
        rescorer = None
        if line:
            constraint = NameConstraint(line.semantics, line.groups, len(context.statement))
            if network := network_for(self._profile, self._backend.tokenizer, is_explicit=request.is_explicit):
                rescorer = Rescorer(network, line.semantics, line.groups, line.ngrams, context)
        return Decoder(
            tokenizer=self._backend.tokenizer,
            profile=self._profile,
            prompt=prompt,
            statement=context.statement.encode(),
            logits=self._logits,
            steps=line.steps if line else {},
            processor=LogitsProcessor(self._profile, context, constraint, rescorer),
            ngrams=line.ngrams if line else None,
            stop=stop,
            is_thorough=request.is_explicit,
            temperature=self._calibrator.temperature_for(context) if self._calibrator else 1.0,
        )
