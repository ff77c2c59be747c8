"""What needs no model: the rest of a name that has one match, and the rest of a line that the workspace repeats."""

import re

from moorline_server.analysis.edits import shared_ends
from moorline_server.completion.decoding.decoder import Decoded
from moorline_server.completion.decoding.name_constraint import NameConstraint
from moorline_server.completion.line_state import LineState, LineStates
from moorline_server.completion.postprocess.closers import unbalances
from moorline_server.completion.postprocess.filters import postprocess
from moorline_server.completion.postprocess.indentation import indented
from moorline_server.completion.scoring.gate import Gate
from moorline_server.completion.suggestion import Forecast, Request, Suggestion
from moorline_server.completion.suggestion_builder import SuggestionBuilder
from moorline_server.completion.trigger import reason_for_silence
from moorline_server.models.backend import Stop

# About how often each kind is right, as the gate needs to know.
_CERTAIN_NAME = 0.97
_REPEATED_LINE = 0.7
# A shorter start, such as `self.` or `return`, is that of many lines which have nothing else in common.
_TELLING_CHARACTERS = 8
_END_OF_A_WORD = re.compile(r"""\w(?=\W)|[)\]}"';]""")


def suggest_without_model(request: Request, lines: LineStates, stop: Stop) -> Suggestion:
    """For while the model downloads or loads, or is broken."""
    moved = indented(request)
    if reason_for_silence(moved):
        return Suggestion()
    line = lines.at(moved, stop)
    gate = Gate(moved)
    repeated = _repeated_line(moved, line, gate)
    return SuggestionBuilder(request, line).build(repeated if repeated.written else certain_name(moved, line, gate))


def certain_name(request: Request, line: LineState, gate: Gate) -> Decoded:
    """The model would be held to the same name, so this can be shown before it has read its prompt."""
    statement = request.context.statement
    rest = NameConstraint(line.semantics, line.groups, len(statement)).certain_rest(statement)
    return _if_worth_it(Forecast(rest or "", _CERTAIN_NAME), request, line, gate)


def _repeated_line(request: Request, line: LineState, gate: Gate) -> Decoded:
    """As far as all the retrieved lines that start like this one agree."""
    typed = request.context.line_prefix
    found = line.ngrams.ranked(typed, "")[0] if len(typed.strip()) >= _TELLING_CHARACTERS else []
    rests = sorted(it.rest + "\n" for it in found) or [""]
    shared = rests[0][: shared_ends(rests[0], rests[-1])[0]]
    ends = [it.end() for it in _END_OF_A_WORD.finditer(shared)] + [len(shared) - 1] * shared.endswith("\n")
    offers = (_if_worth_it(Forecast(shared[:end], _REPEATED_LINE), request, line, gate) for end in reversed(ends))
    return next((it for it in offers if it.written), Decoded())


def _if_worth_it(forecast: Forecast, request: Request, line: LineState, gate: Gate) -> Decoded:
    context = request.context
    if not forecast.text or not (request.is_explicit or gate.value(forecast) > 0):
        return Decoded()
    fitted = postprocess(forecast.text, context, line.semantics, may_replace=request.may_replace)
    is_glued = re.match(r"\w", context.line_suffix[fitted.replaces :])
    if fitted.text != forecast.text or is_glued or unbalances(fitted.text, fitted.replaces, context):
        return Decoded()
    return Decoded((fitted,), fitted.text, forecast.confidence, "no model wrote it, and the workspace tells no more")
