"""Rewrite one call's arguments, from a function's old parameters to its new ones."""

from itertools import pairwise

from moorline_server.languages.interface import CallSite, FunctionHeader, Parameter


def mend(
    text: str, call: CallSite, old: FunctionHeader, new: FunctionHeader, keyword_sign: str
) -> tuple[str, str] | None:
    """What the call's brackets should hold, and a label. A new argument is left for ghost text to fill in."""
    if (passed := _bind(text, call, old, new)) is None:
        return None
    by_place, by_keyword = passed
    names = [it.name for it in new.parameters]
    gone = [name for name in (*by_place, *by_keyword) if name not in names]
    gone = [name for name in gone if name in by_place or not new.takes_any_keyword]
    was_required = {it.name for it in old.parameters if it.is_required}
    missing = [it for it in new.parameters if it.is_required and it.name not in {*by_place, *by_keyword, *was_required}]
    placed = list[str]()
    named = [written for name, written in by_keyword.items() if name not in gone]
    is_in_step = True  # every parameter so far has its argument by place
    for parameter in new.parameters:
        fits = is_in_step and parameter.is_positional
        needs_place = not keyword_sign or by_place.keys() & names[len(placed) :] or (placed and not named)
        if parameter.name in by_place and fits:
            placed.append(by_place[parameter.name])
        elif parameter.name in by_place:
            written = parameter.name + keyword_sign + by_place[parameter.name]
            named.insert(len(named) - len(by_keyword.keys() - gone), written)
        elif parameter in missing and fits and needs_place:
            placed.append("" if placed and len(missing) == 1 else parameter.name)
        else:
            is_in_step = False
            named += [parameter.name + keyword_sign] * (missing[:1] == [parameter])
    if (named and not keyword_sign) or (inside := _joined(text, call, placed + named)) is None:
        return None
    what = f"Remove {', '.join(gone)} from" if gone else f"Pass {missing[0].name} to" if missing else "Reorder"
    return inside, f"{what} the call of {new.name}"


def _bind(
    text: str, call: CallSite, old: FunctionHeader, new: FunctionHeader
) -> tuple[dict[str, str], dict[str, str]] | None:
    """The arguments passed by place and by keyword, by their parameters' present names. None if they do not fit."""
    written = [(it.keyword, text[it.start : it.end]) for it in call.arguments]
    placed = [value for keyword, value in written if not keyword]
    takers = [it for it in old.parameters if it.is_positional]
    if len(placed) > len(takers) or (new.takes_any_count and not old.takes_any_count):
        return None
    renamed = _renamed(old.parameters, new.parameters)
    by_place = {renamed.get(it.name, it.name): value for it, value in zip(takers, placed, strict=False)}
    return by_place, {renamed.get(keyword, keyword): value for keyword, value in written if keyword}


def _renamed(old: tuple[Parameter, ...], new: tuple[Parameter, ...]) -> dict[str, str]:
    """A new name in the place of a vanished one is a rename, which is another rule's work."""
    was = [it.name for it in old]
    now = [it.name for it in new]
    return {one: other for one, other in zip(was, now, strict=False) if one not in now and other not in was}


def _joined(text: str, call: CallSite, arguments: list[str]) -> str | None:
    """Laid out as the call is. None if nothing changes, or if a comment among the arguments would be misplaced."""
    spans = call.arguments
    if arguments == [text[it.start : it.end] for it in spans]:
        return None
    if not spans or not arguments:
        return ", ".join(arguments)
    lead = text[call.start : spans[0].start]
    trail = text[spans[-1].end : call.end]
    gaps = [text[one.end : other.start] for one, other in pairwise(spans)]
    if any(gap.strip(", \t\n") for gap in (lead, *gaps, trail)):
        return None
    gaps += [gaps[-1] if gaps else "," + (lead if trail.startswith(",") and lead else " ")] * len(arguments)
    return lead + "".join(it + gap for it, gap in zip(arguments[:-1], gaps, strict=False)) + arguments[-1] + trail
