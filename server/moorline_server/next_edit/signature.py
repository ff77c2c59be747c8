"""Mend the calls of a function whose parameters were removed, reordered or added to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cachetools import LRUCache

from moorline_indexer.syntax.languages import PYTHON, language_of
from moorline_server.analysis.edits import TOKEN, Edit, line_around, shared_ends
from moorline_server.languages.calls import Call, Function, call_at, function_at
from moorline_server.languages.references import Definition
from moorline_server.next_edit.arguments import mend
from moorline_server.next_edit.offer import Offer, Rule
from moorline_server.next_edit.scene import MAX_CHANGED_LINES, Found, Scene

# Calls are mended until the user has made this many edits away from the signature.
_RECENT_EDITS = 5
# One change to a signature may take this many edits, such as a line cut and then pasted.
_EARLIER_EDITS = 20
# `Base.method(self, ...)` passes what a call through an object does not.
_PASSES_SELF = re.compile(r"(?<![\w.])_*[A-Z]\w*\.\Z")


@dataclass
class _Change:
    """A function as it was before an edit to its parameters."""

    edit: Edit
    old: Function
    definition: Definition | None = None
    found: Found = field(default_factory=dict)


@dataclass
class SignatureRule:
    """A call is mended once: only while its arguments are still as they were before the change."""

    _known: LRUCache[tuple[int, int], _Change | None] = field(default_factory=lambda: LRUCache(256))

    def offers(self, scene: Scene) -> Iterator[Offer]:
        changes = ((edit, self._change(edit)) for edit in reversed(scene.own_edits(_RECENT_EDITS)))
        latest = {(edit.path, change.old.name): edit for edit, change in changes if change}
        claimed: set[tuple[str, int]] = set()  # calls that are still written for an earlier signature
        for edit in reversed(scene.own_edits(_EARLIER_EDITS)):
            scene.check()
            if any(edit.path == path for path, _ in latest) and (change := self._change(edit)):
                if (last := latest.get((edit.path, change.old.name))) and not scene.is_dropped(last.serial):
                    yield from _offers(scene, change, last, claimed)

    def _change(self, edit: Edit) -> _Change | None:
        lines = edit.diff.lines
        if not 0 < len(lines) <= MAX_CHANGED_LINES:
            return None
        first = lines[0]
        offset = first.old_start + (shared_ends(first.old, first.new)[0] if first.old and first.new else 0)
        if (key := (edit.serial, offset)) not in self._known:
            old = function_at(edit.path, edit.before, offset)
            self._known[key] = _Change(edit, old) if old else None
        return self._known[key]


def _offers(scene: Scene, change: _Change, last: Edit, claimed: set[tuple[str, int]]) -> Iterator[Offer]:
    """`last` is the latest edit to the same function's parameters."""
    edit = change.edit
    old = change.old
    opening = scene.carry(edit.path, edit.before, old.opening, old.opening + 1)
    new = None if opening is None else function_at(edit.path, scene.text_of(edit.path), opening + 1)
    if new is None or _is_half_written(new) or (edit is last and _leaves_calls_alone(old, new)):
        return
    reason = f"You changed the parameters of {old.name} in {edit.path}, and this call still has the old ones."
    for path, text, call, start in _untouched_calls(scene, change):
        if (path, start) not in claimed:
            claimed.add((path, start))
            if mended := mend(text, call, old, new, has_keywords=language_of(path) is PYTHON):
                first, end, put = _difference(text[call.start : call.end], mended[0])
                span = scene.text_of(path), start + first, start + end
                yield Offer(Rule.SIGNATURE, last.serial, path, *span, put, mended[1], reason)


def _untouched_calls(scene: Scene, change: _Change) -> Iterator[tuple[str, str, Call, int]]:
    """Each with its file's path and earlier text, and the offset at which its arguments start now."""
    edit = change.edit
    buffers = scene.buffers_before(change.edit)
    change.definition = change.definition or scene.references.definition_at(buffers, edit.path, change.old.start)
    if (definition := change.definition) is None:
        return
    for path in scene.files_in_order(scene.references.paths(buffers, definition)):
        text, offsets = scene.references_to(definition, edit, path, change.found)
        bound = (it for it in offsets if not _PASSES_SELF.search(text[line_around(text, it)[0] : it]))
        calls = filter(None, (call_at(path, text, offset) for offset in bound))
        carried = ((call, scene.carry(path, text, call.start - 1, call.end + 1)) for call in calls)
        found = [(path, text, call, bracket + 1) for call, bracket in carried if bracket is not None]
        yield from sorted(found, key=lambda it: scene.place_order(it[0], it[3]))


def _is_half_written(function: Function) -> bool:
    """A parameter that is moved by copying stands there twice for a while."""
    return len({it.name for it in function.parameters}) < len(function.parameters)


def _leaves_calls_alone(old: Function, new: Function) -> bool:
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
