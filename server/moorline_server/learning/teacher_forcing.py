"""Teacher forcing: score text that an author really wrote, and go through it as a typist and the decoder would."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moorline_server.completion.decoding.logits_processor import LogitsProcessor
from moorline_server.completion.line_state import LineStates
from moorline_server.completion.network import Matrix, Network
from moorline_server.completion.prompt.builder import PromptBuilder
from moorline_server.completion.scoring.candidates import TopK
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Logits, Stop
from moorline_server.models.loading import LoadedModel
from moorline_server.models.tokenizer import Tokens, split_fused

# The typist types a token's letters until it is this likely.
FORESEEN = 0.5
# Later tokens of a sample are much like these.
_MAX_TOKENS = 160
# Enough of what follows a sample to show how its last token ends.
_AFTERWARDS = 40
# llama.cpp keeps room for the most rows of logits that it was ever asked for, and one of Qwen's takes 600 kB.
_ROWS_AT_ONCE = 32


@dataclass(frozen=True)
class Sample:
    """Text that an author wrote at one place. The typist stops after its first `length` characters."""

    text: str
    length: int
    request_after: Callable[[str], Request]  # once this start of the text is typed


@dataclass(frozen=True)
class Example:
    """One choice that the rescorer made."""

    features: NDArray[np.float16]  # a row for each piece, and a last one for all others
    right: int  # the row of what the author wrote


@dataclass(frozen=True)
class Guess:
    """One token of a sample, perhaps with some of its letters typed."""

    probability: float  # of the token that the author wrote
    characters: int  # that this token adds to what is typed, without indentation
    is_first: bool  # no guess has been made at this token before
    examples: list[Example]  # none if the model was sure, and two if the token is fused


@dataclass(frozen=True)
class Teacher:
    """A model with its prompt's budget, and the rescorer's weights."""

    loaded: LoadedModel
    budget: int
    weights: Network | None

    def guesses(self, sample: Sample, lines: LineStates | None, stop: Stop) -> Iterator[Guess]:
        """Without `lines`, retrieval is off. The typist starts a new request at each letter typed, and at each line."""
        tokenizer = self.loaded.model.tokenizer
        request = sample.request_after("")
        line = lines.at(request, stop, afresh=True) if lines else None
        builder = PromptBuilder(self.loaded.model, self.loaded.profile, "workspace")
        layout = builder.lay_out(request.context, line.ranking if line else None, self.budget)
        prompt = builder.render(layout, request.context)
        text = sample.text[: sample.length + _AFTERWARDS].encode()
        length = len(sample.text[: sample.length].encode())
        spans = self._spans(prompt.pending, text, length, len(prompt.tokens))
        forks = list[tuple[bytes, list[bytes], Matrix]]()
        processor = LogitsProcessor(self.loaded, request, line, self.weights, lambda *fork: forks.append(fork))
        cursor = 0
        for (token, start), logits in zip(spans, self._logits(prompt.tokens, spans, stop), strict=True):
            piece = tokenizer.pieces[token]
            above = text[cursor : max(cursor, start)]
            is_new_line = b"\n" in above and not above.rpartition(b"\n")[2].strip() and not piece.isspace()
            least = max(cursor - start, len(piece) - len(piece.lstrip(b" \t")) if is_new_line else 0)
            on_its_line = len(piece.partition(b"\n")[0])
            keys = on_its_line + (b"\n" in piece[least:])
            for typed in range(least, min(on_its_line, length - start) + 1):
                stop.check()
                if typed > least or is_new_line:
                    if b"\x80" <= text[start + typed :][:1] < b"\xc0":  # no key ends inside a character
                        continue
                    cursor = start + typed
                    request = sample.request_after(text[:cursor].decode())
                    line = lines.at(request, stop) if lines else None
                    processor = LogitsProcessor(self.loaded, request, line, self.weights, lambda *it: forks.append(it))
                whole = request.context.statement.encode() + text[cursor : start + typed]
                top = TopK(tokenizer, logits, piece[:typed])
                forks.clear()
                step = processor.step(whole[: max(0, len(whole) - typed)], top)
                key = top.key_of(token)
                probability = sum(it.probability for it in step.candidates if top.key_of(it.token) == key)
                yield Guess(probability, keys - typed, typed == least, _examples(key, forks))
                if probability >= FORESEEN:
                    break

    def _spans(self, pending: bytes, text: bytes, length: int, prompt_tokens: int) -> list[tuple[int, int]]:
        """Each token that starts within `length`, with its offset in `text`. The first may start in `pending`."""
        tokenizer = self.loaded.model.tokenizer
        room = min(_MAX_TOKENS, self.loaded.profile.context_size - prompt_tokens)
        offset = -len(pending)
        spans = []
        for token in tokenizer.encode((pending + text).decode(errors="ignore"))[:room]:
            spans += [(token, offset)] * (offset <= length)
            offset += len(tokenizer.pieces[token])
        return spans

    def _logits(self, prompt: Tokens, spans: list[tuple[int, int]], stop: Stop) -> Iterator[Logits]:
        """The row that comes before each token."""
        tokens = tuple(token for token, _ in spans)
        for done in range(0, len(tokens), _ROWS_AT_ONCE):
            rows = min(_ROWS_AT_ONCE, len(tokens) - done)
            yield from self.loaded.model.predict(prompt + tokens[: done + rows - 1], rows, stop)


def _examples(key: bytes, forks: list[tuple[bytes, list[bytes], Matrix]]) -> list[Example]:
    """Of the choices made for one token, those on the way to the author's."""
    sign, name = split_fused(key)
    wanted = {b"": sign, sign: name}
    return [
        Example(features.astype(np.float16), [*pieces, wanted[before]].index(wanted[before]))
        for before, pieces, features in forks
        if before in wanted and pieces
    ]
