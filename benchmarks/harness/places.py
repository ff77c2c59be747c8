"""Choose the places at which a release's changes are typed, and paste the changes between them."""

import random
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from benchmarks.harness.completer import Completer
from benchmarks.harness.corpus import save
from benchmarks.harness.releases import Files, Step, shared_ends
from benchmarks.harness.typist import Place

_LINES_TYPED = 3  # at each place, so that a run of minutes visits many
_CHANGED_SHARE = 0.25  # of the places; the others are added lines
_LINES_FORETOLD = 40  # how far ahead the oracle knows the added lines
_IMPORT = re.compile(r"(?:from (?!__future__)\S+ )?import ([\w, ]+)")


def choose(steps: list[Step], count: int, seed: int, most_lines: int = _LINES_TYPED, least_lines: int = 1) -> set[int]:
    """The steps at which typing begins, none within another's lines. Added code has at least `least_lines`."""
    chance = random.Random(seed)
    chosen = set[int]()
    code = [(index, step.old, step.new) for index, step in enumerate(steps) if step.is_code and step.new]
    added = [index for index, old, new in code if old is None and len(new.strip()) > 8]
    added = [index for index in added if sum(1 for _ in _added_code(steps, index, least_lines)) == least_lines]
    changed = [index for index, old, new in code if old and len(_new_span(old, new)) > 3]
    for pool, total in ((changed, round(count * _CHANGED_SHARE)), (added, count)):
        for index in chance.sample(pool, len(pool)):
            if len(chosen) < total and all(abs(index - other) >= most_lines for other in chosen):
                chosen.add(index)
    return chosen


def paste(completer: Completer, root: Path, files: Files, steps: list[Step], chosen: set[int]) -> Iterator[int]:
    """Make the steps, and stop before each chosen one. A file is saved when it is left."""
    for index, step in enumerate(steps[: max(chosen, default=-1) + 1]):
        path = root / step.path
        lines = files.setdefault(step.path, [""])
        if not index or steps[index - 1].path != step.path:
            save(path, "\n".join(lines))
            completer.edit(path, "\n".join(lines))
        if index in chosen:
            completer.edit(path, "\n".join(lines))
            yield index
        lines[step.row : step.row + (step.old is not None)] = [] if step.new is None else [step.new]
        following = steps[index + 1 : index + 2]
        leaves_the_file = not following or following[0].path != step.path
        if leaves_the_file or following[0].row > step.row + 1:
            completer.edit(path, "\n".join(lines))
        if leaves_the_file:
            save(path, "\n".join(lines))


def _new_span(old: str, new: str) -> str:
    head, tail = shared_ends(old, new)
    return new[head : len(new) - tail].strip()


def place_of(
    files: Files, steps: list[Step], index: int, most_lines: int = _LINES_TYPED, *, imports_first: bool = False
) -> Place:
    step = steps[index]
    lines = files[steps[index].path]
    added = set() if imports_first else {it.row for it in steps[:index] if it.path == step.path and it.old is None}
    above = _without_early_imports(lines[: step.row], added)
    if step.old is not None and step.new is not None:
        head, tail = shared_ends(step.old, step.new)
        head = max(head, len(step.new) - len(step.new.lstrip()))
        end = len(step.new) - tail
        span = step.new[head:end]
        below = "\n".join([step.new[end:], *lines[step.row + 1 :]])
        return Place("changed", step.path, above + step.new[:head], span, below, len(span))
    runs = _added_lines(steps, index, _LINES_FORETOLD), _added_code(steps, index, most_lines)
    whole, goal = ("\n".join((it.new or "").rstrip() for it in run) for run in runs)
    indent = len(whole) - len(whole.lstrip())
    below = "".join("\n" + line for line in lines[step.row :])
    return Place("added", step.path, above + whole[:indent], whole[indent:], below, len(goal) - indent)


def _added_lines(steps: list[Step], index: int, most: int) -> Iterator[Step]:
    """The step at `index`, and those that go on adding lines beneath it."""
    for offset, later in enumerate(steps[index : index + most]):
        if (later.path, later.row, later.old) != (steps[index].path, steps[index].row + offset, None):
            break
        yield later


def _added_code(steps: list[Step], index: int, most: int) -> Iterator[Step]:
    return takewhile(lambda it: it.is_code, _added_lines(steps, index, most))


def _without_early_imports(lines: list[str], added: set[int]) -> str:
    """People use a name first and import it afterwards, so a new import that nothing uses yet is not there."""
    imports = {row: found[1] for row in added if row < len(lines) and (found := _IMPORT.fullmatch(lines[row]))}
    used = set(re.findall(r"\w+", "\n".join(line for row, line in enumerate(lines) if row not in imports)))
    unused = {row for row, names in imports.items() if used.isdisjoint(re.findall(r"\w+", names))}
    return "".join("\n" if row in unused else line + "\n" for row, line in enumerate(lines))
