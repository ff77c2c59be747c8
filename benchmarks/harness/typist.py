"""A user who types given text key by key, against the clock, in an editor that closes brackets and quotes."""

import json
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from benchmarks.harness.completer import Completer, Ghost, cursor_of
from benchmarks.harness.oracle import Oracle
from benchmarks.harness.tally import Tally

# Assumed seconds from a request to the next key: within a line, after Tab, on a new line, at a new place.
KEY = 0.15
AFTER_TAB = 0.3
NEW_LINE = 0.5
NEW_PLACE = 1.0
# Assumed costs, in keys: of reading a right suggestion, besides the Tab, and of reading a wrong one.
_READING_RIGHT = 2
_READING_WRONG = 1
_SHORTEST_USEFUL = 3  # characters; less is quicker typed than read
_ENTER = re.compile(r"\n\s*")
_PAIRS = {"(": ")", "[": "]", "{": "}"}
_QUOTES = "\"'`"


@dataclass(frozen=True)
class Place:
    """The author wrote `ahead` between `above` and `below`. The typist stops after its first `length` characters."""

    kind: Literal["added", "changed"]  # whole new lines, or the part of a line that differs
    path: str
    above: str
    ahead: str
    below: str
    length: int

    @property
    def rest_of_line(self) -> str:
        return self.below.partition("\n")[0]

    def after(self, done: str) -> tuple[str, str]:
        """The buffer before the cursor and after it, once `done` is typed."""
        return self.above + done, _suffix(self, done)


@dataclass(frozen=True)
class Typist:
    """Takes a suggestion only if all of it is right, and counts the keys that this saves."""

    oracle: Oracle | None = None  # is told what comes next
    is_patient: bool = False  # waits for every reply, and never otherwise
    is_verbose: bool = False  # prints each place, with «accepted» and ⟨wrong⟩ suggestions marked in it
    tally: Tally = field(default_factory=Tally)
    wait: Callable[[float], object] = time.sleep

    def type(self, completer: Completer, root: Path, place: Place) -> None:
        if self.oracle:
            self.oracle.tell(place.above, place.ahead + place.rest_of_line)
        counts = self.tally.counts
        goal = place.ahead[: place.length]
        done = ""
        shown = ""
        trace = ""
        pause = NEW_PLACE
        saved = 0
        while len(done) < len(goal):
            completer.edit(root / place.path, "".join(place.after(done)))
            ghost, waited = self._look(completer, place.above + done, pause)
            text = ghost.text.rstrip()
            is_new = bool(text) and text != shown
            counts["shown"] += is_new
            if is_new and done:
                self.tally.seconds["new"].append(waited)
            if text and fits(place, done, ghost):
                step = text[: len(goal) - len(done)]
                pause = AFTER_TAB
                counts.update({"taken": 1, "shown": not is_new, "characters": _keys(text)})
                saved = saved + _keys(step) - 1
                trace = f"{trace}«{step}»"
            else:
                step = goal[len(done)]
                pause = KEY
                trace += (f"⟨{text}⟩" if is_new else "") + step
            shown = text[len(step) :] if text.startswith(step) else shown[1:] if shown[:1] == step and not text else ""
            done += step
            if enter := _ENTER.match(goal, len(done)):
                done = done + enter[0]
                pause = NEW_LINE
                trace = trace + "\n"
        counts.update({"places": 1, "keys": _keys(goal), "saved": saved})
        counts.update({f"{place.kind} keys": _keys(goal), f"{place.kind} saved": saved})
        if self.is_verbose:
            _print_trace(place, trace)

    def report(self) -> dict[str, float]:
        tally = self.tally
        counts = self.tally.counts
        counts["net"] = net_keys(tally)
        return {
            "places": counts["places"],
            "keys": counts["keys"],
            "net_saved_pct": tally.percent("net", "keys"),
            "keys_saved_pct": tally.percent("saved", "keys"),
            "added_saved_pct": tally.percent("added saved", "added keys"),
            "changed_saved_pct": tally.percent("changed saved", "changed keys"),
            "shown_right_pct": tally.percent("taken", "shown"),
            "characters_per_tab": round(counts["characters"] / max(1, counts["taken"]), 1),
            "in_time_pct": tally.percent("in time", "requests"),
            "new_suggestion_p50_ms": tally.milliseconds("new", 50),
            "new_suggestion_p95_ms": tally.milliseconds("new", 95),
        }

    def _look(self, completer: Completer, prefix: str, pause: float) -> tuple[Ghost, float]:
        """What is on the screen when the next key is due, and how many seconds its first text took."""
        asked = time.perf_counter()
        replies = completer.ask(prefix)
        if self.is_patient:
            replies.has_one.wait(60)
        else:
            self.wait(max(0, asked + pause - time.perf_counter()))
        ghosts = list(replies.ghosts)
        self.tally.counts.update({"requests": 1, "in time": bool(ghosts)})
        first_text = next((at for at, ghost in ghosts if ghost.text.strip()), asked)
        return ghosts[-1][1] if ghosts else Ghost(), first_text - asked


def net_keys(tally: Tally) -> int:
    counts = tally.counts
    return counts["saved"] - _READING_RIGHT * counts["taken"] - _READING_WRONG * (counts["shown"] - counts["taken"])


def fits(place: Place, done: str, ghost: Ghost) -> bool:
    """Whether accepting gives the author's text, and leaves no closer over. It may repeat what it replaces."""
    suffix = _suffix(place, done)
    text = ghost.text.rstrip()
    if ghost.replaces is None:
        return is_right(text, (place.ahead + place.rest_of_line)[len(done) :])
    closers = suffix[: len(suffix) - len(place.below)].partition("\n")[0]
    if repeated := place.below[: max(0, ghost.replaces - len(closers))]:
        return done + text == place.ahead + repeated
    still_open = "".join(_closers(done + text))
    return is_right(text, place.ahead[len(done) :]) and still_open.endswith(closers[ghost.replaces :])


def is_right(suggestion: str, ahead: str) -> bool:
    """Whether the author wrote exactly this next, it is worth a key, and it does not stop inside a word."""
    splits_a_word = re.fullmatch(r"\w\w", ahead[len(suggestion) - 1 : len(suggestion) + 1])
    return len(suggestion) >= _SHORTEST_USEFUL and ahead.startswith(suggestion) and not splits_a_word


def _keys(text: str) -> int:
    """What typing `text` costs in an editor that indents by itself."""
    return len(re.sub(r"\n[ \t]+", "\n", text))


def _suffix(place: Place, done: str) -> str:
    """The buffer after the cursor, once `done` is typed. Before other code, an editor closes nothing."""
    if re.match(r"[^\s)\]},:;]", place.below):
        return place.below
    here, beneath = _closers(done)
    indent = cursor_of(place.above)[1]
    return here + (f"\n{indent}{beneath}" if beneath else "") + place.below


def _closers(done: str) -> tuple[str, str]:
    """What the editor has put after the cursor for brackets and quotes typed in `done`: on its line, and beneath."""
    opened: list[tuple[str, int]] = []
    for at, character in enumerate(done):
        in_string = bool(opened) and opened[-1][0] in _QUOTES
        if opened and character == opened[-1][0] and done[at - 1] != "\\":
            opened.pop()
        elif not in_string and (character in _PAIRS or character in _QUOTES):
            opened.append((_PAIRS.get(character, character), at))
    start = done.rfind("\n")
    here = "".join(closer for closer, at in reversed(opened) if at > start)
    return here, "".join(closer for closer, at in reversed(opened) if at < start)


def _print_trace(place: Place, trace: str) -> None:
    row, typed = cursor_of(place.above)
    line = typed.lstrip() + (f"▮{trace}▮{place.rest_of_line}" if place.kind == "changed" else trace)
    print(json.dumps({"path": place.path, "row": row + 1, "typed": line}, ensure_ascii=False), file=sys.stderr)
