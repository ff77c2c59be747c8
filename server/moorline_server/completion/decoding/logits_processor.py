"""Turn a row of logits into the candidates for the next token, corrected by what the workspace holds."""

import codecs
import math
import re
from functools import cache, partial

from moorline_server.analysis.semantics import Verdict
from moorline_server.completion.decoding.name_constraint import NameConstraint
from moorline_server.completion.line_state import LineState
from moorline_server.completion.network import Network
from moorline_server.completion.scoring.candidates import NameUse, Step, TopK
from moorline_server.completion.scoring.features import TokenFeatures
from moorline_server.completion.scoring.rescorer import OnFork, Rescorer
from moorline_server.completion.suggestion import Request
from moorline_server.models.loading import LoadedModel

# What a real name is worth as a last resort where no rescorer weighs it: more than the tail of the model's noise.
_PROPOSED_PROBABILITY = 0.002
# However much of the model's probability was ruled out, what is left keeps the square root of this.
_LEAST_KEPT = 0.01
# In nats. Chained assignments are so rare that a real member with a hundredth of the probability is the better bet.
_CHAINED_ASSIGNMENT_PENALTY = 5.0
_WORD_BYTE = re.compile(rb"[\w\x80-\xff]")
_COMMENT = "the model would write a comment next, which Moorline leaves to you"


class LogitsProcessor:
    """Rules out comments, which are rarely what the author wants. With a line's state, it also weighs the names."""

    def __init__(
        self,
        loaded: LoadedModel,
        request: Request,
        line: LineState | None,
        weights: Network | None,
        on_fork: OnFork = lambda *_: None,
    ) -> None:
        """Without the rescorer's `weights`, the model's own probabilities stand."""
        self._profile = loaded.profile
        self._context = context = request.context
        self._is_explicit = request.is_explicit
        self._constraint = NameConstraint(line.semantics, line.groups, len(context.statement)) if line else None
        self._rescorer = None
        if line and weights:
            features = TokenFeatures(line.semantics, line.groups, request)
            self._rescorer = Rescorer(weights, line.ngrams, features, context.line_suffix, self._profile.sure, on_fork)
        # In the middle of a line, what follows the model's last name is the line's own next sign.
        self._after_the_end = "".join(re.findall(r"^\W*", context.line_suffix)) + "\n"

    def step(self, written: bytes, top: TopK) -> Step:
        """`written` runs from the start of the statement to the next token."""
        text, unfinished = _decoded(written) or ("", b"")
        judge = cache(partial(self._judge, unfinished))
        obstacle = judge(text, favourite := next(iter(top.tokens)))
        begun = (_decoded(unfinished + top.pending) or ("", b""))[0]
        rest = self._constraint.certain_rest(text + begun) if self._constraint else None
        is_blocked = isinstance(obstacle, str)
        is_sure = top.probabilities[favourite] * top.expectedness >= self._profile.sure and not is_blocked
        is_indentation = text.endswith("\n") and favourite.isspace()
        is_between_words = not (unfinished or is_indentation or b"\n" in top.pending)
        rescorer = self._rescorer if is_between_words and not is_sure else None
        # A search gets real names even where the model's own choice stands, to come back to.
        if rescorer or self._is_explicit or rest or is_blocked:
            self._propose_names(text, unfinished, begun, top, 0.0 if rescorer else _PROPOSED_PROBABILITY)
        rescored = rescorer.rescore(text, top, judge) if rescorer else {}
        judged = {key: judge(text, key) for key in top.tokens}
        uses = {key: names for key, names in judged.items() if isinstance(names, list)}
        invented = sum(
            top.probabilities[key] for key, it in judged.items() if key not in uses and it not in ("", _COMMENT)
        )
        # Where the model mostly wanted an invented name, whatever is left is less likely to be right.
        kept = math.sqrt(max(_LEAST_KEPT, 1 - invented))
        if rescorer:
            probabilities = {key: rescored.get(key, 0.0) * kept for key in uses}
        else:
            probabilities = {key: min(1.0, top.probabilities[key] / kept) for key in uses}
        sure = self._profile.sure
        for key, names in uses.items():
            probabilities[key] *= math.exp(-self._doubt(names)) if top.probabilities[key] < sure else 1
        if rest is not None:
            probabilities = _held_to(begun.encode()[len(unfinished) :], rest.encode(), probabilities, sure)
        best_first = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
        candidates = tuple(top.candidate(key, probabilities[key]) for key in best_first)
        return Step(candidates, obstacle if isinstance(obstacle, str) else "", top.expectedness)

    def _doubt(self, uses: list[NameUse]) -> float:
        """In nats, for a token that leads to a name which nothing confirms."""
        unverified = [use for use in uses if use.verdict is Verdict.UNVERIFIED]
        if self._constraint and any(map(self._constraint.can_only_be_assigned, unverified)):
            return _CHAINED_ASSIGNMENT_PENALTY
        return self._profile.unverified_penalty if unverified else 0.0

    def _propose_names(self, text: str, unfinished: bytes, begun: str, top: TopK, least: float) -> None:
        """Add the first token of each real name that fits, as this tokenizer would write it here."""
        pieces = [key[len(top.pending) :].decode(errors="ignore") for key in top.tokens]
        for proposal in self._constraint.proposals(text + begun, pieces) if self._constraint else ():
            if proposal and (data := (begun + proposal).encode()).startswith(unfinished + top.pending):
                token = top.tokenizer.first_token(data[len(unfinished) :])
                top.add(token, least)

    def _judge(self, unfinished: bytes, text: str, piece: bytes) -> list[NameUse] | str:
        """The names that a token touches, or else why it is ruled out."""
        if (decoded := _decoded(unfinished + piece)) is None:
            return ""
        if self._opens_a_comment(text, decoded[0]):
            return _COMMENT
        # The first bytes of a character tell nothing yet: its name is judged with the token that finishes it.
        written = self._after_the_end if decoded[0] == "\n" else decoded[0]
        uses = self._constraint.uses(text, written) if self._constraint and written else []
        for use in uses:
            if use.verdict is Verdict.INVENTED:
                name = f"a name that starts with `{use.name}`" if use.after is None else f"`{use.name}`"
                return f"the model would write {name} next, which does not exist here"
        return uses

    def _opens_a_comment(self, text: str, piece: str) -> bool:
        language = self._context.language
        lex = self._context.lex
        signs = (language.comment, *(language.block_comment or ())[:1])
        if not any(sign and sign in text[-len(sign) :] + piece for sign in signs) or lex(text).is_in_comment:
            return False
        return lex(text + piece.partition("\n")[0]).is_in_comment


def _held_to(begun: bytes, rest: bytes, probabilities: dict[bytes, float], sure: float) -> dict[bytes, float]:
    """Give all probability to the tokens that go on with a name's `rest`, or end the name after it.

    A model that is sure of another token, and may write it, is not in doubt: it knows of a name that we do not.
    """
    whole = begun + rest
    kept = {
        key: probability
        for key, probability in probabilities.items()
        if whole.startswith(key) or (key.startswith(whole) and not _WORD_BYTE.match(key, len(whole)))
    }
    if not (total := sum(kept.values())) or any(it >= sure for key, it in probabilities.items() if key not in kept):
        return probabilities
    if not rest:
        return {key: probability / total for key, probability in kept.items()}
    return {max(kept, key=kept.__getitem__): 1.0}


def _decoded(data: bytes) -> tuple[str, bytes] | None:
    """The whole characters, and the first bytes of one more. None for bytes that no text has."""
    try:
        text, size = codecs.utf_8_decode(data, "strict", False)
    except UnicodeDecodeError:
        return None
    return text, data[size:]
