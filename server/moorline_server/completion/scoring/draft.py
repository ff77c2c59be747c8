"""Text that the model has written, with the places at which it could end and how likely it is up to each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from moorline_server.completion.scoring.candidates import Candidate, Step
from moorline_server.models.tokenizer import Tokens

# After one of these, a text may end in the middle of a token. After `=` or `<`, that would split an operator.
_SEPARATORS = b"()[]{}\"'`.,:;"


@dataclass(frozen=True)
class StopPoint:
    """A place where a suggestion could end: the first `length` bytes end a word or a sign, and are this likely."""

    length: int
    confidence: float
    ends_line: bool = False  # the confidence then includes that the line ends there


@dataclass(frozen=True)
class Draft:
    """One path through the model's tokens. It never changes, so a search can hold many."""

    start: int = 0  # where the cursor is in `written`, which begins with the prompt's pending bytes
    tokens: Tokens = ()
    written: bytes = b""
    probability: float = 1.0
    stops: tuple[StopPoint, ...] = ()
    ends_line: bool = False
    ends_text: bool = False
    next_line_share: float = 1.0  # how likely the blank lines and the indentation in the last token are

    def text(self, length: int | None = None) -> str:
        """What it adds at the cursor."""
        return self.written[self.start : length].decode(errors="ignore")

    @property
    def first_line(self) -> str:
        return self.text().partition("\n")[0]

    def on_the_next_line(self) -> "Draft":
        return replace(self, probability=self.probability * self.next_line_share, ends_line=False, next_line_share=1.0)

    def ended_by(self, step: Step, sure: float) -> "Draft":
        """The text so far ends a word, unless the next token goes on with it."""
        if len(self.written) <= self.start or not _is_word(self.written[-1:]):
            return self
        goes_on = sum(it.probability for it in step.candidates if _is_word(it.piece[:1]))
        stop = StopPoint(len(self.written), self.probability * _rounded(1 - goes_on, sure))
        return replace(self, stops=(*self.stops, stop))

    def extended(self, candidate: Candidate, step: Step, sure: float = 1.0) -> "Draft":
        written = self.written + candidate.piece
        at = len(self.written)
        probability = self.probability * _rounded(candidate.probability, sure)
        line_end = written.find(b"\n", max(at, self.start)) if candidate.piece else at
        stops = (*self.stops, *self._stops_in(candidate.piece[: line_end - at if line_end >= 0 else None], step, sure))
        stops += (StopPoint(line_end, probability, ends_line=True),) * (line_end >= 0)
        tokens = (*self.tokens, candidate.token)
        share = _rounded(candidate.own_share, sure)
        return Draft(self.start, tokens, written, probability, stops, line_end >= 0, not candidate.piece, share)

    def _stops_in(self, piece: bytes, step: Step, sure: float) -> Iterator[StopPoint]:
        """Confidence is in bytes, not tokens: `)`, `),` and `)\\n` all count towards a text that ends in `)`."""
        for size in range(max(1, self.start - len(self.written) + 1), len(piece) + 1):
            head = piece[:size]
            last = piece[size - 1 : size]
            following = piece[size : size + 1]
            rivals = [it for it in step.candidates if it.piece.startswith(head)]
            if _is_word(last):
                rivals = [it for it in rivals if len(it.piece) > size and not _is_word(it.piece[size : size + 1])]
                is_an_end = bool(rivals) and not _is_word(following)
            else:
                is_an_end = last in _SEPARATORS or not (following or last.isspace())
            if is_an_end:
                agreeing = _rounded(sum(it.probability for it in rivals), sure)
                yield StopPoint(len(self.written) + size, self.probability * agreeing)


def _rounded(probability: float, sure: float) -> float:
    return 1.0 if probability >= sure else probability


def _is_word(byte: bytes) -> bool:
    return byte.isalnum() or byte == b"_" or byte >= b"\x80"
