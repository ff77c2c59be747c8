"""Mend the calls of a function whose parameters were removed, reordered or added to."""

from collections.abc import Iterator

from moorline_server.analysis.edits import TOKEN, Edit, shared_ends
from moorline_server.languages.interface import CallSite, FunctionHeader
from moorline_server.languages.registry import support_of_file
from moorline_server.next_edit.arguments import mend
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.offer import Offer, Rule

# Calls are mended until the user has made this many edits away from the signature.
_RECENT_EDITS = 5
# One change to a signature may take this many edits, such as a line cut and then pasted.
_EARLIER_EDITS = 20


def offers(context: RuleContext) -> Iterator[Offer]:
    """A call is mended once: only while its arguments are still as they were before the change."""
    changed = ((edit, _function_changed(context, edit)) for edit in reversed(context.own_edits(_RECENT_EDITS)))
    latest = {(edit.path, old.name): edit for edit, old in changed if old}
    claimed: set[tuple[str, int]] = set()  # calls that are still written for an earlier signature
    for edit in reversed(context.own_edits(_EARLIER_EDITS)):
        context.check()
        if any(edit.path == path for path, _ in latest) and (old := _function_changed(context, edit)):
            if (last := latest.get((edit.path, old.name))) and not context.is_dropped(last.serial):
                yield from _offers_after(context, edit, old, last, claimed)


def _function_changed(context: RuleContext, edit: Edit) -> FunctionHeader | None:
    """As it was before the edit, if that began among its parameters."""
    for first in edit.few_lines[:1]:
        return context.function_before(edit, first.old_start + shared_ends(first.old or "", first.new or "")[0])
    return None


def _offers_after(
    context: RuleContext, edit: Edit, old: FunctionHeader, last: Edit, claimed: set[tuple[str, int]]
) -> Iterator[Offer]:
    """`last` is the latest edit to the same function's parameters."""
    support = support_of_file(edit.path)
    opening = context.carry(edit.path, edit.before, old.opening, old.opening + 1)
    new = None if opening is None else support.function_at(edit.path, context.text_of(edit.path), opening + 1)
    if new is None or _is_half_written(new) or (edit is last and _leaves_calls_alone(old, new)):
        return
    reason = f"You changed the parameters of {old.name} in {edit.path}, and this call still has the old ones."
    for path, text, call, start in _untouched_calls(context, edit, old):
        if (path, start) not in claimed:
            claimed.add((path, start))
            if mended := mend(text, call, old, new, support.keyword_sign):
                first, end, put = _difference(text[call.start : call.end], mended[0])
                span = context.text_of(path), start + first, start + end
                yield Offer(Rule.SIGNATURE, last.serial, path, *span, put, mended[1], reason)


def _untouched_calls(context: RuleContext, edit: Edit, old: FunctionHeader) -> Iterator[tuple[str, str, CallSite, int]]:
    """Each with its file's path and earlier text, and the offset at which its arguments start now."""
    definition = context.definition_before(edit, old.start)
    for path, text, _ in context.references_before(edit, definition) if definition else ():
        calls = context.calls_before(edit, old, path)
        carried = ((call, context.carry(path, text, call.start - 1, call.end + 1)) for call in calls)
        found = [(path, text, call, bracket + 1) for call, bracket in carried if bracket is not None]
        yield from sorted(found, key=lambda it: context.order_of(it[0], it[3]))


def _is_half_written(function: FunctionHeader) -> bool:
    """A parameter that is moved by copying stands there twice for a while."""
    return len({it.name for it in function.parameters}) < len(function.parameters)


def _leaves_calls_alone(old: FunctionHeader, new: FunctionHeader) -> bool:
    kept = new.parameters[: len(old.parameters)]
    added = new.parameters[len(old.parameters) :]
    return kept == old.parameters and not any(parameter.is_required for parameter in added)


def _difference(old: str, new: str) -> tuple[int, int, str]:
    """The span that differs, and its new text. Ends are matched first, so an insertion stops where a value belongs."""
    was = TOKEN.findall(old)
    now = TOKEN.findall(new)
    tail, head = shared_ends(was[::-1], now[::-1])
    lead = len("".join(was[:head]))
    trail = len("".join(was[len(was) - tail :]))
    return lead, len(old) - trail, new[lead : len(new) - trail]
