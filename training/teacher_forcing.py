"""Teacher forcing: score the true text of a place in one batch, and go through it as a typist and the decoder would."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from benchmarks.harness.in_process import Visit
from moorline_server.completion.decoding.logits_processor import LogitsProcessor
from moorline_server.completion.line_state import LineState, LineStates
from moorline_server.completion.network import Matrix
from moorline_server.completion.prompt.builder import PromptBuilder
from moorline_server.completion.scoring.candidates import NameUse, TopK
from moorline_server.completion.scoring.features import TokenFeatures, Votes
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

# The typist types a token's letters until it is this likely.
FORESEEN = 0.5
# A back end returns the logits of one batch at most.
_MAX_TOKENS = 200
# Enough of what follows a place to show how its last token ends.
_AFTERWARDS = 40


@dataclass(frozen=True)
class Guess:
    """One choice of a token, perhaps with some of its letters typed."""

    probability: float  # of the token that the author wrote
    characters: int  # that this token adds to what is typed, without indentation
    is_first: bool  # no guess has been made at this token before
    features: Matrix | None  # what the rescorer was shown
    right: int  # the row of the author's token; the last row stands for any other


class _Recorder(TokenFeatures):
    """Keeps what the network was last shown."""

    keys: list[bytes]
    features: Matrix

    def describe(self, text: str, top: TopK, votes: Votes, uses: Mapping[bytes, list[NameUse]]) -> Matrix:
        self.keys = list(uses)
        self.features = super().describe(text, top, votes, uses)
        return self.features


@dataclass(frozen=True)
class Teacher:
    """A model with its prompt's budget, and what the index may contribute."""

    loaded: LoadedModel
    budget: int
    knows_edits: bool = True

    def guesses(self, visit: Visit, lines: LineStates | None) -> Iterator[Guess]:
        """Without `lines`, retrieval is off. The typist starts a new request at each letter typed, and at each line."""
        model = self.loaded.model
        place = visit.place
        tokenizer = self.loaded.model.tokenizer
        request = self._after(visit, "")
        context = request.context
        line = lines.at(request, Stop(), afresh=True) if lines else None
        builder = PromptBuilder(model, self.loaded.profile, "workspace")
        prompt = builder.render(builder.lay_out(context, line.ranking if line else None, self.budget), context)
        text = (place.ahead + place.below + "\n")[: place.length + _AFTERWARDS]
        tokens = tokenizer.encode(prompt.pending.decode() + text)[:_MAX_TOKENS]
        offset = -len(prompt.pending)
        spans = []
        for token in tokens:
            spans += [(token, offset)] * (offset <= place.length)
            offset += len(tokenizer.pieces[token])
        rows = model.predict(prompt.tokens + tokens[: len(spans) - 1], len(spans), Stop())
        cursor = 0
        processor, recorder = self._processor(request, line)
        for (token, start), logits in zip(spans, rows, strict=True):
            piece = tokenizer.pieces[token]
            above = text[cursor : max(cursor, start)]
            is_new_line = "\n" in above and not above.rpartition("\n")[2].strip()
            least = max(cursor - start, len(piece) - len(piece.lstrip(b" \t")) if is_new_line else 0)
            keys = len(piece.partition(b"\n")[0]) + (b"\n" in piece[least:])
            for typed in range(least, min(len(piece.partition(b"\n")[0]), place.length - start) + 1):
                if typed > least or is_new_line:
                    cursor = start + typed
                    request = self._after(visit, text[:cursor])
                    line = lines.at(request, Stop()) if lines else None
                    processor, recorder = self._processor(request, line)
                whole = (request.context.statement + text[cursor : start + typed]).encode()
                top = TopK(tokenizer, logits, piece[:typed])
                step = processor.step(whole[: max(0, len(whole) - typed)], top)
                key = top.key_of(token)
                probability = sum(it.probability for it in step.candidates if top.key_of(it.token) == key)
                features, right = (recorder.features, [*recorder.keys, key].index(key)) if recorder else (None, 0)
                yield Guess(probability, keys - typed, typed == least, features, right)
                if probability >= FORESEEN:
                    break

    def _after(self, visit: Visit, done: str) -> Request:
        context, snapshot = visit.after(done)
        return Request(context, False, snapshot if self.knows_edits else replace(snapshot, edits=()))

    def _processor(self, request: Request, line: LineState | None) -> tuple[LogitsProcessor, _Recorder | None]:
        processor = LogitsProcessor(self.loaded, request, line)
        if not (line and processor.rescorer):
            return processor, None
        recorder = _Recorder(line.semantics, line.groups, request.context)
        processor.rescorer = replace(processor.rescorer, features=recorder)
        return processor, recorder
