"""Rewrite one call's arguments, from a function's old parameters to its new ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from moorline_server.languages.interface import Argument, CallSite, Effect, FunctionHeader, LanguageSupport, Parameter
from moorline_server.next_edit.parameters import ParameterChange


@dataclass(frozen=True)
class Mended:
    """What a pair of brackets should hold."""

    inside: str
    label: str = ""
    doubt: str = ""  # why that may not keep what the program does
    needs_value: bool = False  # a new argument is left for the user, or ghost text, to fill in


class NoSafeEditError(Exception):
    """The message is the reason, as a sentence."""


def mend_call(text: str, call: CallSite, change: ParameterChange, support: LanguageSupport) -> Mended:
    old = change.old
    new = change.new
    passed, extra = _bind(call, change)
    gone = {name: it for name, it in passed.items() if _is_gone(name, it, change)}
    missing = [it for it in new.parameters if it.is_required and it.name not in passed]
    if extra and old.takes_any_count > new.takes_any_count:
        raise NoSafeEditError(f"It passes more arguments than {new.name} has parameters.")
    if gone and new.takes_any_count > old.takes_any_count:
        raise NoSafeEditError(f"{new.name} may now gather what this passes as {', '.join(gone)}.")
    kept = {name: it for name, it in passed.items() if name not in gone}
    laid_out = _laid_out(text, kept, extra, missing, new, support)
    inside = joined(text, call.start, call.end, [(it.start, it.end) for it in call.arguments], [*laid_out.values()])
    what = f"Remove {', '.join(gone)} from" if gone else f"Pass {missing[0].name} to" if missing else "Reorder"
    order = [it for it in laid_out if isinstance(it, Argument)]
    if missing:
        doubt = f"It needs a value for {', '.join(it.name for it in missing)}."
    elif any(it.effect is Effect.ACTS for it in gone.values()):
        doubt = "The argument that would be removed may have a side effect."
    elif gone and change.added:
        doubt = f"What it passes as {', '.join(gone)} may now belong to {', '.join(change.added)}."
    elif any(_may_interfere(one, other) for one, other in combinations(order, 2) if one.start > other.start):
        doubt = "Its arguments would be evaluated in another order, and one may have a side effect."
    else:
        doubt = ""
    return Mended(inside, f"{what} the call of {new.name}", doubt, needs_value=bool(missing))


def joined(text: str, start: int, end: int, spans: Sequence[tuple[int, int]], items: list[str]) -> str:
    """The span of a list with other items, laid out as it is."""
    if items == [text[first:last] for first, last in spans]:
        return text[start:end]
    if not spans or not items:
        return ", ".join(items)
    lead = text[start : spans[0][0]]
    trail = text[spans[-1][1] : end]
    gaps = [text[one[1] : other[0]] for one, other in pairwise(spans)]
    if any(gap.strip(", \t\n") for gap in (lead, *gaps, trail)):
        raise NoSafeEditError("A comment or a sign in the list would be misplaced.")
    gaps += [gaps[-1] if gaps else "," + (lead if trail.startswith(",") and lead else " ")] * len(items)
    return lead + "".join(it + gap for it, gap in zip(items[:-1], gaps, strict=False)) + items[-1] + trail


def _bind(call: CallSite, change: ParameterChange) -> tuple[dict[str, Argument], list[Argument]]:
    """The arguments by their parameters' present names, and those passed by place beyond the parameters."""
    placed = [it for it in call.arguments if not it.keyword]
    takers = [it.name for it in change.old.parameters if it.is_positional]
    pairs = [*zip(takers, placed, strict=False), *((it.keyword, it) for it in call.arguments if it.keyword)]
    passed = {change.name_now(name): it for name, it in pairs}
    lacks_one = any(it.is_required and change.name_now(it.name) not in passed for it in change.old.parameters)
    if lacks_one or len(passed) < len(pairs):
        raise NoSafeEditError(f"Its arguments did not fit the parameters that {change.new.name} had.")
    return passed, placed[len(takers) :]


def _is_gone(name: str, argument: Argument, change: ParameterChange) -> bool:
    if name in change.new.names or (argument.keyword and change.new.takes_any_keyword):
        return False
    return name in change.removed or change.old.takes_any_keyword


def _laid_out(
    text: str,
    passed: dict[str, Argument],
    extra: list[Argument],
    missing: list[Parameter],
    new: FunctionHeader,
    support: LanguageSupport,
) -> dict[Argument | str, str]:
    """The text of each argument, in order. One that is made up stands under its parameter's name."""
    sign = support.keyword_sign
    written = {it: text[it.start : it.end] for it in (*passed.values(), *extra)}
    by_place = {name for name, it in passed.items() if not it.keyword}
    placed: dict[Argument | str, str] = {}
    named: dict[Argument | str, str] = {}
    is_in_step = True  # every parameter so far has its argument by place
    for place, parameter in enumerate(new.parameters):
        argument = passed.get(parameter.name)
        has_place = is_in_step and parameter.is_positional
        is_followed = bool(extra or by_place.intersection(new.names[place + 1 :]))
        is_last_placed = placed and len(by_place) == len(passed)
        if argument and not argument.keyword and has_place:
            placed[argument] = written[argument]
        elif parameter in missing and has_place and (not sign or is_followed or is_last_placed):
            placed[parameter.name] = "" if placed and len(missing) == 1 else parameter.name
        elif not argument and has_place and is_followed and support.omitted_argument:
            placed[parameter.name] = support.omitted_argument
        else:
            is_in_step = False
            is_needed = argument or parameter in missing
            if (is_needed and not (sign and parameter.is_nameable)) or (extra and parameter.is_positional):
                raise NoSafeEditError(f"It can no longer pass {parameter.name} as it does.")
            if argument and not argument.keyword:
                named[argument] = parameter.name + sign + written[argument]
    keywords = {it: written[it] for it in passed.values() if it.keyword}
    blank = {it.name: it.name + sign for it in missing if it.name not in placed}
    return placed | {it: written[it] for it in extra} | named | keywords | dict(list(blank.items())[:1])


def _may_interfere(one: Argument, other: Argument) -> bool:
    return max(one.effect, other.effect) is Effect.ACTS and min(one.effect, other.effect) is not Effect.NONE
