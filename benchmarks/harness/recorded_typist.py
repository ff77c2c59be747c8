"""A real person's keys, typos and all, played again against the clock."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.harness.completer import Completer
from benchmarks.harness.recording import LineVisit
from benchmarks.harness.tally import Tally
from benchmarks.harness.typist import AFTER_TAB, KEY, is_right, net_keys


@dataclass(frozen=True)
class RecordedTypist:
    """Takes a suggestion if the person left the line with it, and so skips the keys that they spent on its text.

    What their editor's list completed for them cost one key, so Moorline is measured against that list.
    """

    is_verbose: bool = False  # prints each line, with «accepted» and ⟨wrong⟩ suggestions
    tally: Tally = field(default_factory=Tally)
    wait: Callable[[float], object] = time.sleep

    def type(self, completer: Completer, path: Path, visit: LineVisit) -> None:
        states = list(visit.states)
        final = states[-1].line
        counts = self.tally.counts
        counts.update({"lines": 1, "keys": len(states) - 1})
        at = 0
        shown = ""
        least_pause = KEY
        trace = []
        while at < len(states) - 1:
            state = states[at]
            completer.edit(path, visit.text(state))
            asked = time.perf_counter()
            replies = completer.ask(visit.above + state.typed)
            self.wait(state.pause_until(states[at + 1], least_pause))
            ghosts = list(replies.ghosts)
            text = ghosts[-1][1].text.partition("\n")[0].rstrip() if ghosts else ""
            whole = state.typed + text
            is_new = bool(text) and whole != shown
            if is_new and at:
                self.tally.seconds["new"].append(next(when for when, it in ghosts if it.text.strip()) - asked)
            if is_wanted(visit, state.line, state.typed, text):
                later = next(number for number in range(at, len(states)) if states[number].line.startswith(whole))
                counts.update({"shown": 1, "taken": 1, "saved": min(later - at, len(text)) - 1})
                trace.append(f"{state.typed.strip()}«{text}»")
                states[later] = replace(states[later], cursor=len(whole))
                at = later
                shown = ""
                least_pause = AFTER_TAB
            else:
                counts["shown"] += is_new
                trace += [f"{state.typed.strip()}⟨{text}⟩"] * is_new
                at += 1
                shown = whole if text else shown
                least_pause = KEY
        if self.is_verbose:
            print(json.dumps({"line": final.strip(), "shown": trace}, ensure_ascii=False), file=sys.stderr)

    def report(self) -> dict[str, float]:
        tally = self.tally
        counts = tally.counts
        counts["net"] = net_keys(tally)
        counts["wrong"] = counts["shown"] - counts["taken"]
        return {
            "lines": counts["lines"],
            "keys": counts["keys"],
            "net_saved_pct": tally.percent("net", "keys"),
            "keys_saved_pct": tally.percent("saved", "keys"),
            "shown_right_pct": tally.percent("taken", "shown"),
            "wrong_per_100_keys": tally.percent("wrong", "keys"),
            "new_suggestion_p50_ms": tally.milliseconds("new", 50),
        }


def is_wanted(visit: LineVisit, line: str, typed: str, text: str) -> bool:
    """Whether the person left the line with `text` after `typed`, and the `line` does not have it there yet."""
    final = visit.states[-1].line
    return final.startswith(typed) and is_right(text, final[len(typed) :]) and not line.startswith(typed + text)
