"""What the authors of a real package changed between two of its releases, as steps of one line each."""

import difflib
import io
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.harness.corpus import dependencies_of, release_files, save

Files = dict[str, list[str]]  # the lines of each file, by its path

# Newer than the models, so that none has seen them.
CHANGES = ["smolagents==1.21.3..1.23.0", "docling-core==2.99.0..2.104.0", "strands-agents==1.60.0..1.62.0"]
_WORD = re.compile(r"\w+|\s+|\S")
# A comment, a docstring's start, a sentence in quotes, or a very long line.
_PROSE = re.compile(r"^\s*(?:#|//|/\*|\*|r?\"\"\")|\s(?:#|//) |([\"'`])[^\"'`]*\w \w+ \w[^\"'`]*\1|.{140}")
# A new line is a change of an old one, rather than a line of its own, if they are this much alike.
_ALIKE = 0.6


@dataclass(frozen=True)
class Step:
    """One line added, changed or removed. Steps come top down, so `row` holds once the earlier ones are done."""

    path: str
    row: int
    old: str | None
    new: str | None
    is_code: bool  # neither blank, nor prose, nor a line that was only moved or indented anew


def laid_out(changes: list[str], folder: Path) -> Iterator[tuple[Path, Files, list[Step]]]:
    """Each change's starting point, as a workspace in `folder` and as lines, with its steps. npm's has libraries."""
    for number, change in enumerate(changes):
        root = folder / f"project{number}"
        files, steps = read_change(change)
        for path, lines in files.items():
            save(root / path, "\n".join(lines))
        if change.startswith("npm:"):
            name, _, version = re.split(r"==|\.\.", change.removeprefix("npm:"))
            (root / "node_modules").symlink_to(dependencies_of(name, version))
        yield root, files, steps


def read_change(change: str) -> tuple[Files, list[Step]]:
    """The older release's files, and the steps to the newer. `change` is `NAME==OLD..NEW` or `npm:NAME==OLD..NEW`."""
    name, _, versions = change.partition("==")
    old, new = (
        {path: text.split("\n") for path, text in release_files(name, version).items()}
        for version in versions.split("..")
    )
    return old, steps_between(old, new)


def steps_between(old: Files, new: Files) -> list[Step]:
    steps = [step for path in sorted(new) for step in _steps(path, old.get(path, [""]), new[path])]
    moved = {step.old.strip() for step in steps if step.old}
    moved |= {line.strip() for path in old.keys() - new.keys() for line in old[path]}
    return [replace(step, is_code=False) if step.new and step.new.strip() in moved else step for step in steps]


def shared_ends(old: str, new: str) -> tuple[int, int]:
    """How many characters, in whole words, the two lines share at their start and at their end."""
    before = _WORD.findall(old)
    after = _WORD.findall(new)
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    return len("".join(before[:head])), len("".join(before[len(before) - tail :]))


def _shared(one: list[str], other: list[str]) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _steps(path: str, old: list[str], new: list[str]) -> list[Step]:
    if old == new:
        return []
    prose = _prose_rows(path, new)
    steps = []
    for tag, old_start, old_end, start, end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        removed = old[old_start:old_end]
        for row in range(start, end):
            twin = next((i for i, line in enumerate(removed[:3]) if _is_alike(line, new[row])), None)
            steps += [Step(path, row, line, None, False) for line in removed[: twin or 0]]
            was, removed = (None, removed) if twin is None else (removed[twin], removed[twin + 1 :])
            steps.append(Step(path, row, was, new[row], bool(new[row].strip()) and row not in prose))
        steps += [Step(path, end, line, None, False) for line in removed]
    return steps


def _is_alike(old: str, new: str) -> bool:
    return bool(old.strip()) and difflib.SequenceMatcher(None, old.strip(), new.strip()).ratio() >= _ALIKE


def _prose_rows(path: str, lines: list[str]) -> set[int]:
    """Comments, strings of several lines, and lines with a sentence in quotes."""
    rows = {row for row, line in enumerate(lines) if _PROSE.search(line) or not line.isascii()}
    if path.endswith(".py"):
        for token in tokenize.generate_tokens(io.StringIO("\n".join(lines)).readline):
            if token.start[0] != token.end[0]:
                rows.update(range(token.start[0] - 1, token.end[0]))
    return rows
