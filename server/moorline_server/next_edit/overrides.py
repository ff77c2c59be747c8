"""Change an override's parameters as those of the function that it must match were changed."""

from itertools import pairwise

from moorline_indexer.words import names_in
from moorline_server.languages.interface import FunctionHeader, LanguageSupport, Parameter
from moorline_server.next_edit.arguments import Mended, NoSafeEditError, joined
from moorline_server.next_edit.parameters import ParameterChange

_DIFFERS = "Its parameters must change alike, and are written differently."


def mend_override(
    text: str, end: int, theirs: FunctionHeader, change: ParameterChange, source: str, support: LanguageSupport
) -> Mended:
    """Its brackets close at `end`. `source` is the text in which the new header stands."""
    start = theirs.opening + 1
    inside = text[start:end]
    if change.keeps_the_shape or (theirs.takes_any_count and not theirs.parameters):
        return Mended(inside)
    for is_positional in (False, True):  # from the right, so that offsets hold
        own = [it for it in theirs.parameters if it.is_positional is is_positional]
        wanted = _reordered(own, change, is_positional=is_positional)
        if wanted is None or (not own and not is_positional and theirs.takes_any_keyword):
            continue
        spans = [it.span for it in own if it.span]
        items = [(text if is_own else source)[slice(*it.span)] for it, is_own in wanted if it.span]
        is_in_order = all(one.is_required >= other.is_required for (one, _), (other, _) in pairwise(wanted))
        is_whole_list = len(own) == len(theirs.parameters) and not (theirs.takes_any_count or theirs.takes_any_keyword)
        if len(spans) < len(own) or len(items) < len(wanted) or (is_positional and not is_in_order):
            raise NoSafeEditError(_DIFFERS)
        if own and wanted:
            middle = joined(text, spans[0][0], spans[-1][1], spans, items)
            inside = inside[: spans[0][0] - start] + middle + inside[spans[-1][1] - start :]
        elif is_positional and is_whole_list:
            receiver = inside[: spans[0][0] - start if own else None].strip(", \t\n")
            inside = ", ".join(filter(None, [receiver, *items]))
        else:
            raise NoSafeEditError(_DIFFERS)
    if unseen := set(names_in(inside)) - {*names_in(text), *support.standard_names, *change.added}:
        doubt = f"The new parameter names {', '.join(sorted(unseen))}, which this file may have to import."
    else:
        doubt = "Its body may still use the parameter that would be removed." if change.removed else ""
    return Mended(inside, f"Change the parameters of this {change.new.name} alike", doubt)


def _reordered(
    own: list[Parameter], change: ParameterChange, *, is_positional: bool
) -> list[tuple[Parameter, bool]] | None:
    """The parameters of one kind that it should have, each with whether it has it already. None if they stay."""
    was = [it.name for it in change.old.parameters if it.is_positional is is_positional]
    now = [it for it in change.new.parameters if it.is_positional is is_positional]
    if list(map(change.name_now, was)) == [it.name for it in now]:
        return None
    pairs = zip(was, own, strict=False) if is_positional else ((it.name, it) for it in own if it.name in was)
    twins = {change.name_now(name): it for name, it in pairs}
    further = [it for it in own if it not in twins.values()]
    twins |= {it.name: it for it in further if it.name in change.added}
    if any(it.name not in twins and it.name not in change.added for it in now):
        raise NoSafeEditError(_DIFFERS)
    wanted = [(twins.get(it.name, it), it.name in twins) for it in now]
    return wanted + [(it, True) for it in further if it.name not in change.added]
