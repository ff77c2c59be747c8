"""One prompt's next tokens, a step at a time. What to do with them is for the stream and the search to say."""

from collections.abc import Callable, MutableMapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from moorline_server.completion.decoding.candidates import Step, TopK
from moorline_server.completion.decoding.draft import Draft
from moorline_server.completion.decoding.logits_cache import LogitsCache
from moorline_server.completion.decoding.logits_processor import LogitsProcessor
from moorline_server.completion.decoding.ngram_lookup import NgramLookup
from moorline_server.completion.prompt.builder import Prompt
from moorline_server.models.backend import Logits, Stop
from moorline_server.models.profile import ModelProfile
from moorline_server.models.tokenizer import Tokenizer, Tokens

# By the tokens before a step, the bytes that it must start with, and whether it starts in the user's own text.
Steps = MutableMapping[tuple[Tokens, bytes, bool], Step]


@dataclass(frozen=True)
class Decoder:
    """It keeps nothing itself: all that it works out goes into `logits` and `steps`, which outlive the request."""

    tokenizer: Tokenizer
    profile: ModelProfile
    prompt: Prompt
    statement: bytes  # from its start to the cursor
    logits: LogitsCache
    steps: Steps
    processor: LogitsProcessor
    ngrams: NgramLookup | None
    stop: Stop
    is_thorough: bool = False
    temperature: float = 1.0

    @property
    def room(self) -> int:
        """How many tokens the context has left."""
        return self.profile.context_size - len(self.prompt.tokens)

    def heal(self) -> Draft:
        """Spell out the pending bytes, up to the token that the cursor is most likely inside of."""
        pending = self.prompt.pending
        tokenizer = self.tokenizer
        draft = best = Draft(len(pending))
        best_chance = -1.0
        chance = 1.0
        while (rest := pending[len(draft.written) :]) and chance > best_chance:
            spelling = tokenizer.encode(rest.decode(errors="ignore"))
            if len(spelling) == 1 and best_chance < 0:
                break
            logits = self._logits_after(self.prompt.tokens + draft.tokens, partial(tuple, spelling[:-1]))
            weights = np.exp(logits - logits.max())
            if (here := chance * weights[tokenizer.starting_with(rest)].sum() / weights.sum()) > best_chance:
                best = draft
                best_chance = here
            token = tokenizer.first_token(rest)
            chance *= weights[token] / weights.sum()
            draft = Draft(len(pending), (*draft.tokens, token), draft.written + (tokenizer.pieces[token] or rest))
        return best

    def is_ready(self, draft: Draft) -> bool:
        """Whether the step after it needs no run of the model."""
        return self._key(draft) in self.steps or self.prompt.tokens + draft.tokens in self.logits

    def step(self, draft: Draft) -> Step:
        tokens, pending, _ = key = self._key(draft)
        if (step := self.steps.get(key)) is None:
            whole = self.statement + draft.written[draft.start :]
            logits = self._logits_after(tokens, partial(self._speculate, whole, pending))
            # The pending bytes may reach back past the statement, into the line end before it.
            written = whole[: max(0, len(whole) - len(pending))]
            step = self.steps[key] = self.processor.step(
                written, TopK(self.tokenizer, logits, pending), thoroughly=self.is_thorough
            )
        return step

    def _logits_after(self, tokens: Tokens, draft: Callable[[], Tokens]) -> Logits:
        return self.logits.after(tokens, draft, self.stop) * np.float32(1 / self.temperature)

    def _key(self, draft: Draft) -> tuple[Tokens, bytes, bool]:
        length = len(draft.written)
        return self.prompt.tokens + draft.tokens, self.prompt.pending[length:], length <= draft.start

    def _speculate(self, written: bytes, pending: bytes) -> Tokens:
        guess = self.ngrams.draft(written.rpartition(b"\n")[2].decode(errors="ignore")) if self.ngrams else ""
        tokens = self.tokenizer.encode(pending.decode(errors="ignore") + guess) if guess else ()
        return tokens[: self.profile.draft_tokens if len(tokens) >= self.profile.draft_tokens else 1]
