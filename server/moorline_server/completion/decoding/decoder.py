"""The one decode loop, which typing, asking and prefetching share. Its callers say which token to take, and how far."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import attrgetter

import numpy as np
from cachetools import LRUCache

from moorline_server.analysis.slots import cut_last_name
from moorline_server.completion.decoding.logits_processor import LogitsProcessor
from moorline_server.completion.line_state import LineState
from moorline_server.completion.network import Network
from moorline_server.completion.postprocess.filters import Fitted, postprocess
from moorline_server.completion.prompt.builder import Prompt
from moorline_server.completion.scoring.candidates import Step, TopK
from moorline_server.completion.scoring.draft import Draft
from moorline_server.completion.suggestion import Forecast, Request
from moorline_server.models.backend import Backend, Logits, Stop
from moorline_server.models.loading import LoadedModel
from moorline_server.models.tokenizer import Tokens

# With Qwen's vocabulary, about a hundred rows: a long suggestion, and what is prefetched after it.
_LOGITS_BYTES = 64_000_000
# A request prefills two of flash attention's tiles at a time, which a CPU needs to reach its speed. Less than one
# tile goes into the batch of the first decoded token.
_TILE_TOKENS = 64


@dataclass(frozen=True)
class Decoded:
    """What decoding has to offer at one moment."""

    texts: tuple[Fitted, ...] = (Fitted(""),)  # best first
    written: str = ""  # the model's text before the filters
    confidence: float | None = None
    ending: str = ""  # why it stopped before the model did; empty if a filter says why
    is_growing: bool = False
    ends_line: bool = False  # the best text ends where the model ended a line
    forecasts: Callable[[], list[Forecast]] = list
    next_keys: Mapping[str, float] = field(default_factory=dict)  # how likely the user is to type each


class LogitsCache:
    """The model's recent logits, by the hash of the tokens before them. A key that agrees costs the model nothing."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._rows: LRUCache[int, Logits] = LRUCache(_LOGITS_BYTES, attrgetter("nbytes"))

    def __contains__(self, tokens: Tokens) -> bool:
        return hash(tokens) in self._rows

    def after(self, tokens: Tokens, speculate: Callable[[], Tokens], stop: Stop) -> Logits:
        """If the model has to run, it checks a speculative draft in the same batch."""
        if tokens not in self:
            stop.check()
            room = max(0, self._backend.context_size - len(tokens))
            whole = tokens + (() if self._backend.is_remote else speculate()[:room])
            rows = self._backend.predict(whole, len(whole) - len(tokens) + 1, stop)
            for length, row in enumerate(rows, len(tokens)):
                self._rows[hash(whole[:length])] = row.copy()  # a view would keep its whole batch alive
        return self._rows[hash(tokens)]


@dataclass(frozen=True)
class Decoder:
    """Decodes after one prompt. What it works out goes into `logits` and the line's steps, which outlive it."""

    loaded: LoadedModel
    logits: LogitsCache
    request: Request
    line: LineState | None
    prompt: Prompt
    weights: Network | None  # the rescorer's
    stop: Stop

    @property
    def room(self) -> int:
        """How many tokens the context has left."""
        return self.loaded.profile.context_size - len(self.prompt.tokens)

    def prefill(self, before_a_run: Callable[[], object]) -> None:
        tokens = self.prompt.tokens
        while tokens not in self.logits and self.loaded.model.uncached(tokens) > _TILE_TOKENS:
            before_a_run()
            self.loaded.model.prefill(tokens[:-1], 2 * _TILE_TOKENS, self.stop)

    def heal(self) -> Draft:
        """The first draft. It spells out the pending bytes, up to the token that the cursor is most likely inside."""
        pending = self.prompt.pending
        tokenizer = self.loaded.model.tokenizer
        draft = best = Draft(len(pending))
        best_chance = -1.0
        chance = 1.0
        while (rest := pending[len(draft.written) :]) and chance > best_chance:
            spelling = tokenizer.encode(rest.decode(errors="ignore"))
            if len(spelling) == 1 and best_chance < 0:
                break
            logits = self.logits.after(self.prompt.tokens + draft.tokens, partial(tuple, spelling[:-1]), self.stop)
            weights = np.exp(logits - logits.max())
            if (here := chance * weights[tokenizer.starting_with(rest)].sum() / weights.sum()) > best_chance:
                best = draft
                best_chance = here
            token = tokenizer.first_token(rest)
            chance *= weights[token] / weights.sum()
            draft = Draft(len(pending), (*draft.tokens, token), draft.written + (tokenizer.pieces[token] or rest))
        return best

    def decode(
        self,
        draft: Draft,
        goes_on: Callable[[Draft], bool],
        extend: Callable[[Draft, Step], Draft],
        before_a_run: Callable[[Draft], object] = lambda _: None,
        speculates: Callable[[], bool] = lambda: True,
    ) -> Draft:
        """Extend the draft a token at a time, while it `goes_on` and a candidate is left."""
        while goes_on(draft):
            if draft.ends_line:
                draft = draft.on_the_next_line()
                continue
            step = self._step_after(draft, before_a_run, speculates=speculates())
            draft = extend(draft, step)
            if not step.candidates:
                break
        return draft

    def fit(self, text: str, *, checks_names: bool = True) -> Fitted:
        semantics = self.line.semantics if self.line and checks_names else None
        return postprocess(text, self.request.context, semantics, may_replace=self.request.may_replace)

    def _step_after(self, draft: Draft, before_a_run: Callable[[Draft], object], *, speculates: bool) -> Step:
        tokens = self.prompt.tokens + draft.tokens
        pending = self.prompt.pending[len(draft.written) :]
        whole = self.request.context.statement.encode() + draft.written[draft.start :]
        # The pending bytes may reach back past the statement, into the line end before it.
        written = whole[: max(0, len(whole) - len(pending))]
        steps = self.line.steps if self.line else dict[int, Step]()
        key = self._key_of_step(tokens, pending, written)
        if (step := steps.get(key)) is None:
            if tokens not in self.logits:
                before_a_run(draft)
            logits = self.logits.after(
                tokens, partial(self._speculate, whole, pending) if speculates else tuple, self.stop
            )
            step = steps[key] = self._processor.step(written, TopK(self.loaded.model.tokenizer, logits, pending))
        return step

    def _key_of_step(self, tokens: Tokens, pending: bytes, written: bytes) -> int:
        """A hash of all that a step depends on, besides the line's state, which holds it.

        How much the user typed matters only up to the end of the name at the cursor, so later steps outlive a key.
        """
        context = self.request.context
        name_start = len(cut_last_name(written.decode(errors="ignore"))[0])
        typed = len(context.statement) if name_start <= len(context.statement) else None
        return hash((tokens, pending, written, typed, context.line_suffix, context.indent_unit))

    @cached_property
    def _processor(self) -> LogitsProcessor:
        return LogitsProcessor(self.loaded, self.request, self.line, self.weights)

    def _speculate(self, written: bytes, pending: bytes) -> Tokens:
        guess = self.line.ngrams.draft(written.rpartition(b"\n")[2].decode(errors="ignore")) if self.line else ""
        tokens = self.loaded.model.tokenizer.encode(pending.decode(errors="ignore") + guess) if guess else ()
        most = self.loaded.profile.draft_tokens
        return tokens[:most] if len(tokens) >= most else ()
