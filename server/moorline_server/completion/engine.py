"""From a request to a suggestion that grows, and on to the work that makes the next one quick. For one thread.

    keys -> context -> line state -> layout -> prompt -> stream -> filters -> suggestion

Each stage keeps its results, so a request that is overtaken loses nothing, and the next one starts where it stood.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from moorline_server.completion.cache import LineCache, LineState, Shown
from moorline_server.completion.decoding.best_guess import BestGuess
from moorline_server.completion.decoding.confidence import ConfidencePolicy
from moorline_server.completion.decoding.decoder import Decoder
from moorline_server.completion.decoding.logits_cache import LogitsCache
from moorline_server.completion.decoding.logits_processor import LogitsProcessor
from moorline_server.completion.decoding.name_constraint import NameConstraint
from moorline_server.completion.decoding.rescorer import Rescorer, network_for
from moorline_server.completion.decoding.stream import Stream
from moorline_server.completion.lookahead import likely_next
from moorline_server.completion.prompt.builder import Prompt, PromptBuilder
from moorline_server.completion.prompt.layout import Layout
from moorline_server.completion.prompt.layouts import Layouts
from moorline_server.completion.report import Report
from moorline_server.completion.retrieval.rank import Ranking
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Request, Suggestion
from moorline_server.completion.trigger import reason_for_silence
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

# An explicit request gets this long to decode, and alternatives only until it is `_ALTERNATIVES_SECONDS` old.
_EXPLICIT_SECONDS, _ALTERNATIVES_SECONDS = 6.0, 0.7
# A request prefills in batches of this size: two of flash attention's tiles, which a CPU needs to reach its speed.
_PREFILL_TOKENS = 128
# A key throws away the batch that a pause had begun, so a pause starts with small ones, and they grow.
_FIRST_IDLE_TOKENS, _IDLE_GROWTH = 16, 1.25


@dataclass(frozen=True)
class Interrupts:
    """The two ways in which other threads can stop the model in the middle of a batch."""

    key: Stop = field(default_factory=Stop)  # the user has typed: what only fills a pause must end
    jump: Stop = field(default_factory=Stop)  # the user is elsewhere, or wants something else: all must end


class Engine:
    """Without a retriever, the model gets the open file alone, on the same budget, and no name is checked."""

    def __init__(self, loaded: LoadedModel, retriever: Retriever | None, repository: str) -> None:
        self.loaded, self._backend, self._profile = loaded, loaded.model, loaded.profile
        self._lines = LineCache(retriever) if retriever else None
        self._builder = PromptBuilder(self._backend, self._profile, repository)
        self._layouts = Layouts(self._builder, self._backend, self._profile, retriever.workspace if retriever else None)
        self._logits = LogitsCache(self._backend)
        self._network = network_for(self._profile, self._backend.tokenizer)
        self._shown: Shown | None = None

    def suggest(self, request: Request, stop: Stop) -> Suggestion:
        """Wait for the whole suggestion, and do nothing after it."""
        return next(it for it in self.stream(request, Interrupts(stop, stop)) if not it.is_growing)

    def stream(self, request: Request, interrupts: Interrupts, *, sparingly: bool = False) -> Iterator[Suggestion]:
        """The suggestion as it stands, before each run of the model. The caller may stop reading at any of them."""
        context, started = request.context, time.monotonic()
        if not request.is_explicit and (reason := reason_for_silence(context)):
            yield Report(request, None, self._shown).silence(reason)
            return
        self._backend.protect(())
        stop = interrupts.key if request.is_explicit else interrupts.jump
        line = self._line(request, stop, thoroughly=request.is_explicit)
        choose = self._layouts.for_asking if request.is_explicit else self._layouts.for_typing
        layout = choose(context, line.ranking if line else None)
        for suggestion in self._write(request, line, layout, stop, started):
            self._shown = Shown(context, suggestion.text) if suggestion.text else None
            yield suggestion
        yield from self._fill_the_pause(replace(request, is_explicit=False), layout, suggestion, interrupts, sparingly)

    def _write(
        self, request: Request, line: LineState | None, layout: Layout, stop: Stop, started: float
    ) -> Iterator[Suggestion]:
        context, semantics = request.context, line.semantics if line else None
        prompt = self._builder.render(layout, context)
        report = Report(request, semantics, None if request.is_explicit else self._shown)
        report.note_prompt(self._backend, layout, prompt, started)
        while prompt.tokens not in self._logits and self._backend.uncached(prompt.tokens) > _PREFILL_TOKENS // 2:
            yield report.growing(None)
            self._backend.prefill(prompt.tokens[:-1], _PREFILL_TOKENS, stop)
        report.note_prefill()
        decoder = self._decoder(request, line, prompt, stop)
        if request.is_explicit:
            guess = BestGuess(decoder, context, semantics, may_replace=request.may_replace)
            yield report.best_guess(guess, time.monotonic() + _EXPLICIT_SECONDS, started + _ALTERNATIVES_SECONDS)
        else:
            policy = ConfidencePolicy.of(self._profile.confidence_threshold, request.eagerness)
            stream = Stream(decoder, context, semantics, policy, may_replace=request.may_replace)
            yield from (report.growing(stream) for _ in stream.grow())
            yield report.finished(stream)

    def _fill_the_pause(
        self, request: Request, layout: Layout, suggestion: Suggestion, interrupts: Interrupts, sparingly: bool
    ) -> Iterator[Suggestion]:
        """Work out the next suggestion. Then prefill a richer prompt, do the same with it, and only then swap it in."""
        context = request.context

        def ranking() -> Ranking | None:
            line = self._line(request, interrupts.key, thoroughly=True)
            return line.ranking if line else None

        yield from (suggestion for _ in self._look_ahead(request, layout, suggestion, interrupts.jump))
        while not interrupts.key.is_set and (
            richer := self._layouts.replacement(layout, context, ranking, sparingly=sparingly)
        ):
            self._backend.protect(self._builder.render(layout, layout.anchor).tokens)
            tokens, size = self._builder.render(richer, context).tokens, float(_FIRST_IDLE_TOKENS)
            while self._backend.uncached(tokens):
                yield suggestion
                self._backend.prefill(tokens, int(size), interrupts.key)
                size *= _IDLE_GROWTH
            better, line = suggestion, self._line(request, interrupts.key)
            for written in self._write(request, line, richer, interrupts.jump, time.monotonic()):
                better = written
                yield suggestion
            yield from (suggestion for _ in self._look_ahead(request, richer, better, interrupts.jump))
            layout = self._layouts.adopt(richer, context)
            if len(better.text) > len(suggestion.text) and len(suggestion.choices) < 2:
                suggestion, self._shown = better, Shown(context, better.text)
                yield suggestion

    def _look_ahead(self, request: Request, layout: Layout, suggestion: Suggestion, stop: Stop) -> Iterator[Suggestion]:
        context = likely_next(request.context, suggestion)
        if context and layout.is_near(context) and not reason_for_silence(context):
            ahead = replace(request, context=context)
            yield suggestion
            yield from self._write(
                ahead, self._line(ahead, stop), self._builder.follow(layout, context), stop, time.monotonic()
            )

    def _line(self, request: Request, stop: Stop, *, thoroughly: bool = False) -> LineState | None:
        return self._lines.at(request.context, request.snapshot, stop, thoroughly=thoroughly) if self._lines else None

    def _decoder(self, request: Request, line: LineState | None, prompt: Prompt, stop: Stop) -> Decoder:
        context, constraint, rescorer = request.context, None, None
        if line:
            constraint = NameConstraint(line.semantics, line.groups, len(context.statement))
            rescorer = (
                Rescorer(self._network, line.semantics, line.groups, line.ngrams, context) if self._network else None
            )
        processor = LogitsProcessor(self._profile, context, constraint, rescorer)
        steps, ngrams = (line.steps, line.ngrams) if line else ({}, None)
        statement = context.statement.encode()
        return Decoder(
            self._backend.tokenizer,
            self._profile,
            prompt,
            statement,
            self._logits,
            steps,
            processor,
            ngrams,
            stop,
            request.is_explicit,
        )
