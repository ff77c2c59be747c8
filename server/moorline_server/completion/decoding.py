"""Write a line, token by token, and say how likely each part of it is."""

import heapq
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from moorline_server.completion.options import Option, Steering
from moorline_server.completion.prompt import Prompt
from moorline_server.models.backend import Backend, Logits, Stop, Tokens

MAX_LINE_TOKENS = 48
# Checking a drafted token costs about a quarter of writing one.
_DRAFT_TOKENS = 4
_CACHED_BYTES = 24_000_000
# A choice less likely than this is not worth coming back to, unless all others are dead ends.
_WORTH_A_RETURN, _LAST_RESORT = 0.05, 0.001
# A line is valued by the keys that it is expected to save, up to this many.
_FULL_LINE = 60
# A line that ends by opening a bracket leaves all that is uncertain to the lines after it.
_UNFINISHED = 0.1
# No other choice is taken up after this many more tokens: with a sound line in hand, and without one.
_STEPS_FOR_A_BETTER_LINE, _STEPS_FOR_ANY_LINE = 1, 64


@dataclass(frozen=True)
class Mark:
    """The first `length` bytes end at a word's end, and are right with this probability."""

    length: int
    confidence: float


@dataclass(frozen=True)
class Draft:
    tokens: Tokens = ()
    written: bytes = b""  # starts with the prompt's pending text
    probability: float = 1.0
    marks: tuple[Mark, ...] = ()
    ends_line: bool = False
    ends_text: bool = False


@dataclass(frozen=True)
class Effort:
    floor: Callable[[Draft], float] = lambda _draft: 0.0  # stop once the text is less likely than this
    goes_back: bool = False  # whether to look for a better line among the choices not taken
    deadline: float = float("inf")
    is_over: Callable[[str], bool] = lambda _text: False  # whether the text has already gone too far


class Predictions:
    """Remembers the model's recent logits, so that what was worked out ahead, or just before, is not again."""

    def __init__(self, model: Backend) -> None:
        self.model = model
        self.calls = 0
        self._known: OrderedDict[Tokens, Logits] = OrderedDict()

    def after(self, tokens: Tokens, draft: Callable[[], Tokens], stop: Stop) -> Logits:
        """The logits after `tokens`. If the model has to run, it runs over the draft too, in the same batch."""
        stop.check()
        if tokens not in self._known:
            whole = (tokens + (draft() if self.model.checks_drafts else ()))[
                : max(len(tokens), self.model.context_size)
            ]
            self.calls += 1
            for length, logits in enumerate(self.model.predict(whole, len(whole) - len(tokens) + 1, stop), len(tokens)):
                self._known[whole[:length]] = logits
        self._known.move_to_end(tokens)
        logits = self._known[tokens]
        while len(self._known) > max(16, _CACHED_BYTES // logits.nbytes):
            self._known.popitem(last=False)
        return logits


class Decoder:
    """`statement` is the text from the start of the statement to the cursor."""

    def __init__(
        self, predictions: Predictions, prompt: Prompt, statement: str, steering: Steering, stop: Stop
    ) -> None:
        self._predictions, self._prompt, self._steering, self._stop = predictions, prompt, steering, stop
        self._vocabulary = predictions.model.tokenizer
        self._statement = statement.encode()
        self._steps = 0
        self._finished: list[Draft] = []  # the first lines that the search has reached the end of
        self._waiting: list[tuple[float, int, Draft]] = []  # choices not taken, likeliest first

    @property
    def start(self) -> int:
        """Where the new text begins in what a draft has written."""
        return len(self._prompt.pending)

    def text_of(self, draft: Draft, length: int | None = None) -> str:
        """What the draft adds at the cursor."""
        return draft.written[len(self._prompt.pending) : length].decode(errors="ignore")

    def begin(self) -> Draft:
        """Spell out the pending text up to the token that the cursor is most likely inside of."""
        pending, vocabulary = self._prompt.pending, self._vocabulary
        spelled = vocabulary.encode(pending.decode(errors="ignore"))
        if vocabulary.spell(spelled) != pending:
            spelled = tuple(int(vocabulary.starting_with(bytes([byte]))[0]) for byte in pending)
        best, best_chance, chance = Draft(), -1.0, 1.0
        for count, token in enumerate(spelled):
            rest = partial(tuple, () if pending == b" " else spelled[count:])
            logits = self._predictions.after(self._prompt.tokens + spelled[:count], rest, self._stop)
            if len(spelled) == 1:
                break
            weights = np.exp(logits - logits.max())
            done = vocabulary.spell(spelled[:count])
            if (
                here := chance * weights[vocabulary.starting_with(pending[len(done) :])].sum() / weights.sum()
            ) > best_chance:
                best, best_chance = Draft(spelled[:count], done), here
            chance *= weights[token] / weights.sum()
        return best

    def write_line(self, start: Draft, effort: Effort, is_sound: Callable[[str], bool]) -> Draft:
        """Follow the likeliest tokens, then go back to earlier choices while a better sound line may lie there."""
        start = replace(start, ends_line=False)
        first = self._follow(start, len(start.tokens), effort, 0.0)
        if not effort.goes_back:
            return first
        self._finished.append(first)
        best = first if first.ends_line and is_sound(self.text_of(first)) else None
        limit = self._steps + (_STEPS_FOR_A_BETTER_LINE if best else _STEPS_FOR_ANY_LINE)
        while self._waiting and self._steps < limit and time.monotonic() < effort.deadline:
            to_beat, chance = self._value_of(best) if best else 0.0, -self._waiting[0][0]
            least = (
                max(_WORTH_A_RETURN * start.probability, best.probability / 3)
                if best
                else _LAST_RESORT * start.probability
            )
            if chance <= max(to_beat, least):
                break
            draft = self._follow(heapq.heappop(self._waiting)[2], len(start.tokens), effort, to_beat)
            self._finished.append(draft)
            if draft.ends_line and self._value_of(draft) > to_beat and is_sound(self.text_of(draft)):
                best, limit = draft, min(limit, self._steps + _STEPS_FOR_A_BETTER_LINE)
        return best or first

    def other_lines(self, effort: Effort) -> Iterator[Draft]:
        """The lines that the choices not taken in the first line lead to."""
        yield from (draft for draft in self._finished if draft.ends_line)
        while self._waiting and -self._waiting[0][0] > _LAST_RESORT and time.monotonic() < effort.deadline:
            if (draft := self._follow(heapq.heappop(self._waiting)[2], 0, effort, 0.0)).ends_line:
                yield draft

    def _value_of(self, draft: Draft) -> float:
        """Never more than its probability, which therefore bounds the search."""
        line = self.text_of(draft).partition("\n")[0].strip()
        return (
            draft.probability
            * min(1, (len(line) + 1) / _FULL_LINE)
            * (_UNFINISHED if line.endswith(tuple("([{")) else 1)
        )

    def _follow(self, draft: Draft, begun: int, effort: Effort, to_beat: float) -> Draft:
        room = self._predictions.model.context_size - len(self._prompt.tokens)
        while not draft.ends_line and len(draft.tokens) < min(begun + MAX_LINE_TOKENS, room):
            has_text = len(draft.written) > len(self._prompt.pending)
            if draft.probability < max(effort.floor(draft), to_beat):
                break
            if has_text and (time.monotonic() > effort.deadline or effort.is_over(self.text_of(draft))):
                break
            options = self._options(draft)
            if has_text:
                draft = self._marked(draft, options)
            if not options:
                break
            for rank, option in enumerate(options[1:4] if effort.goes_back else ()):
                other = self._extended(draft, option)
                heapq.heappush(self._waiting, (-other.probability, 4 * self._steps + rank, other))
            draft = self._extended(draft, options[0])
        return draft

    def _options(self, draft: Draft) -> list[Option]:
        pending = self._prompt.pending
        text = (self._statement + draft.written[len(pending) :])[
            : len(self._statement) - len(pending) + len(draft.written)
        ]
        statement = text.decode(errors="ignore") if len(pending) - len(draft.written) <= len(self._statement) else ""

        def guess() -> Tokens:
            return self._vocabulary.encode(self._steering.draft(statement))[:_DRAFT_TOKENS]

        self._steps += 1
        logits = self._predictions.after(self._prompt.tokens + draft.tokens, guess, self._stop)
        return self._steering.options(statement, logits, pending[len(draft.written) :])

    def _marked(self, draft: Draft, options: list[Option]) -> Draft:
        """The text so far ends a word unless the next token goes on with it."""
        in_word = _is_word(draft.written[-1:])
        goes_on = sum(
            option.probability for option in options if in_word and _is_word(self._vocabulary.pieces[option.token][:1])
        )
        return replace(draft, marks=(*draft.marks, Mark(len(draft.written), draft.probability * (1 - goes_on))))

    def _extended(self, draft: Draft, option: Option) -> Draft:
        piece = self._vocabulary.pieces[option.token]
        written, probability = draft.written + piece, draft.probability * option.probability
        line_end = written.find(b"\n", max(len(draft.written), len(self._prompt.pending)))
        marks = (*draft.marks, Mark(line_end, probability)) if line_end > len(draft.written) else draft.marks
        return Draft((*draft.tokens, option.token), written, probability, marks, line_end >= 0 or not piece, not piece)


def _is_word(byte: bytes) -> bool:
    return byte.isalnum() or byte == b"_" or byte >= b"\x80"
