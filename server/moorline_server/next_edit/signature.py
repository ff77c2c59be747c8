"""Mend the calls of a function whose parameters were removed, reordered or added to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from cachetools import LRUCache

from moorline_indexer.syntax.languages import PYTHON, language_of
from moorline_server.analysis.calls import Call, Function, Parameter, call_at, function_at
from moorline_server.analysis.edits import TOKEN, Edit, line_around, shared_ends
from moorline_server.analysis.references import Definition
from moorline_server.next_edit.offer import Offer, Rule
from moorline_server.next_edit.scene import Found, Scene

# Calls are mended until the user has made this many edits away from the signature.
_RECENT_EDITS = 5
# One change to a signature may take this many edits, such as a line cut and then pasted.
_EARLIER_EDITS = 20
# An edit of more lines is a paste, a formatter's work or a checkout.
_MAX_CHANGED_LINES = 12
# `Base.method(self, ...)` passes what a call through an object does not.
_PASSES_SELF = re.compile(r"(?<![\w.])_*[A-Z]\w*\.\Z")


@dataclass
class _Change:
    """A function as it was before an edit to its parameters."""

    old: Function
    definition: Definition | None = None
    found: Found = field(default_factory=dict)


@dataclass
class SignatureRule:
    """A call is mended once: only while its arguments are still as they were before the change."""

    _known: LRUCache[tuple[int, int], _Change | None] = field(default_factory=lambda: LRUCache(256))

    def offers(self, scene: Scene) -> Iterator[Offer]:
        recent = {(edit.path, it.old.name) for edit in scene.own_edits(_RECENT_EDITS) if (it := self._change(edit))}
        claimed: set[tuple[str, int]] = set()  # calls that are still written for an earlier signature
        for edit in reversed(scene.own_edits(_EARLIER_EDITS)):
            scene.check()
            if any(edit.path == path for path, _ in recent) and (change := self._change(edit)):
                if (cause := (edit.path, change.old.name)) in recent and not scene.is_dropped(cause):
                    yield from _offers(scene, edit, change, claimed)

    def _change(self, edit: Edit) -> _Change | None:
        lines = edit.diff.lines
        if not 0 < len(lines) <= _MAX_CHANGED_LINES:
            return None
        first = lines[0]
        offset = first.old_start + (shared_ends(first.old, first.new)[0] if first.old and first.new else 0)
        if (key := (edit.serial, offset)) not in self._known:
            old = function_at(edit.path, edit.before, offset)
            self._known[key] = _Change(old) if old else None
        return self._known[key]


def _offers(scene: Scene, edit: Edit, change: _Change, claimed: set[tuple[str, int]]) -> Iterator[Offer]:
    old, opening = change.old, scene.carry(edit.path, edit.before, change.old.opening, change.old.opening + 1)
    new = None if opening is None else function_at(edit.path, scene.text_of(edit.path), opening)
    is_last = edit.after == scene.text_of(edit.path)
    if new is None or (is_last and _leaves_calls_alone(old, new)):
        return
    buffers = scene.buffers_before(edit)
    change.definition = change.definition or scene.references.definition_at(buffers, edit.path, old.start)
    for path in scene.files_in_order(scene.references.paths(buffers, change.definition) if change.definition else ()):
        assert change.definition
        text, offsets = scene.references_to(change.definition, edit, path, change.found)
        offers = []
        for offset in offsets:
            call = (
                None
                if _PASSES_SELF.search(text[line_around(text, offset)[0] : offset])
                else call_at(path, text, offset)
            )
            start = scene.carry(path, text, call.start - 1, call.end + 1) if call else None
            if call and start is not None and (path, start) not in claimed:
                claimed.add((path, start))
                if mended := _mend(text, call, old, new, has_keywords=language_of(path) is PYTHON):
                    offers.append(
                        _offer(scene, (edit.path, old.name), path, start + 1, text[call.start : call.end], *mended)
                    )
        yield from sorted(offers, key=lambda offer: scene.place_order(path, offer.start))


def _leaves_calls_alone(old: Function, new: Function) -> bool:
    kept, added = new.parameters[: len(old.parameters)], new.parameters[len(old.parameters) :]
    return kept == old.parameters and not any(parameter.is_required for parameter in added)


def _mend(text: str, call: Call, old: Function, new: Function, *, has_keywords: bool) -> tuple[str, str] | None:
    """What the call's brackets should hold, and a few words on the change."""
    if (passed := _bind(text, call, old, new)) is None:
        return None
    by_place, by_keyword = passed
    names = [it.name for it in new.parameters]
    gone = [name for name in (*by_place, *by_keyword) if name not in names]
    gone = [name for name in gone if name in by_place or not new.takes_any_keyword]
    was_required = {it.name for it in old.parameters if it.is_required}
    missing = [it for it in new.parameters if it.is_required and it.name not in {*by_place, *by_keyword, *was_required}]
    placed, named = [], [written for name, written in by_keyword.items() if name not in gone]
    is_in_step = True  # every parameter so far has its argument by place
    for parameter in new.parameters:
        fits = is_in_step and parameter.is_positional
        if parameter.name in by_place and fits:
            placed.append(by_place[parameter.name])
        elif parameter.name in by_place:
            named.insert(len(named) - len(by_keyword.keys() - gone), f"{parameter.name}={by_place[parameter.name]}")
        elif (
            parameter in missing
            and fits
            and (not has_keywords or by_place.keys() & names[len(placed) :] or (placed and not named))
        ):
            placed.append("" if placed and len(missing) == 1 else parameter.name)
        else:
            is_in_step = False
            named += [f"{parameter.name}="] * (missing[:1] == [parameter])
    if (named and not has_keywords) or (inside := _joined(text, call, placed + named)) is None:
        return None
    what = f"Remove {', '.join(gone)} from" if gone else f"Pass {missing[0].name} to" if missing else "Reorder"
    return inside, f"{what} the call of {new.name}"


def _bind(text: str, call: Call, old: Function, new: Function) -> tuple[dict[str, str], dict[str, str]] | None:
    """The arguments passed by place and by keyword, by their parameters' present names. None if they do not fit."""
    written = [(it.keyword, text[it.start : it.end]) for it in call.arguments]
    placed, takers = (
        [value for keyword, value in written if not keyword],
        [it for it in old.parameters if it.is_positional],
    )
    if len(placed) > len(takers) or (new.takes_any_count and not old.takes_any_count):
        return None
    renamed = _renamed(old.parameters, new.parameters)
    by_place = {renamed.get(it.name, it.name): value for it, value in zip(takers, placed, strict=False)}
    return by_place, {renamed.get(keyword, keyword): value for keyword, value in written if keyword}


def _renamed(old: tuple[Parameter, ...], new: tuple[Parameter, ...]) -> dict[str, str]:
    """A new name in the place of a vanished one is a rename, which is another rule's work."""
    was, now = [it.name for it in old], [it.name for it in new]
    return {one: other for one, other in zip(was, now, strict=False) if one not in now and other not in was}


def _joined(text: str, call: Call, arguments: list[str]) -> str | None:
    """Laid out as the call is. None if nothing changes, or if a comment among the arguments would be misplaced."""
    spans = call.arguments
    if arguments == [text[it.start : it.end] for it in spans]:
        return None
    if not spans or not arguments:
        return ", ".join(arguments)
    lead, trail = text[call.start : spans[0].start], text[spans[-1].end : call.end]
    gaps = [text[one.end : other.start] for one, other in pairwise(spans)]
    if any(gap.strip(", \t\n") for gap in (lead, *gaps, trail)):
        return None
    gaps += [gaps[-1] if gaps else "," + (lead if trail.startswith(",") and lead else " ")] * len(arguments)
    return lead + "".join(it + gap for it, gap in zip(arguments[:-1], gaps, strict=False)) + arguments[-1] + trail


def _offer(scene: Scene, cause: tuple[str, str], path: str, start: int, old: str, new: str, label: str) -> Offer:
    """Only what differs is replaced. The end is matched first, so an insertion ends where its argument belongs."""
    was, now = TOKEN.findall(old), TOKEN.findall(new)
    tail, head = shared_ends(was[::-1], now[::-1])
    lead, trail = len("".join(was[:head])), len("".join(was[len(was) - tail :]))
    return Offer(
        Rule.SIGNATURE, cause, path, scene.text_of(path), start + lead, start + len(old) - trail,
        text=new[lead : len(new) - trail],
        label=label,
        reason=f"You changed the parameters of {cause[1]} in {cause[0]}, and this call still has the old ones.",
    )  # fmt: skip
