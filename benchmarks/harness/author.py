"""A user who makes a real release's changes one after another, and judges each next edit that is offered."""

import difflib
import json
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit
from urllib.request import url2pathname

from benchmarks.harness.corpus import save
from benchmarks.harness.releases import Files, Step, shared_ends
from benchmarks.harness.tally import Tally


class Editor(Protocol):
    """What an author works in."""

    def edit(self, path: Path, text: str) -> None: ...

    def settle(self) -> None: ...

    def next_edits(self, row: int, typed: str) -> list[dict[str, Any]]: ...


@dataclass(eq=False)
class Line:
    """One line of a file through time. None: it is not there yet, or not in the end."""

    text: str | None
    final: str | None


@dataclass(frozen=True)
class Cursor:
    """Where an edit ended: after `typed`, in a line of the open file."""

    line: Line
    typed: str


class Author:
    """An offer is right if it takes one line nearer to what the author made of it. A right one is accepted."""

    def __init__(self, editor: Editor, root: Path, files: Files, tally: Tally, *, is_verbose: bool) -> None:
        self._editor = editor
        self._root = root
        self._tally = tally
        self._is_verbose = is_verbose
        self._files = {path: [Line(text, text) for text in lines] for path, lines in files.items()}
        self._open = ""
        self._changed_code = set[Line]()
        self._removed = Counter[str]()  # by file, as the steps are planned from the top down

    def run(self, steps: list[Step]) -> None:
        plan = [(step, self._line_for(step)) for step in steps]
        self._changed_code = {line for step, line in plan if step.is_code and step.old is not None}
        self._tally.counts["changed"] += len(self._changed_code)
        for (step, line), following in zip(plan, [*steps[1:], *steps[:1]], strict=True):
            if line.text == line.final:
                continue
            self._visit(step.path)
            if line.text is not None and line.final is not None:
                self._follow_offers(self._retype(line, line.text, line.final))
                continue
            line.text = line.final
            if following.path != step.path or following.row > step.row + 1 or (following.old and following.new):
                self._send()
                if line.text is not None:
                    self._follow_offers(Cursor(line, line.text))

    def would_take(self, path: str, row: int, result: str) -> bool | None:
        """Whether an offer that makes this of a line is right. None for a line that is to be removed."""
        line = self._present(path)[row]
        return None if line.final is None else _likeness(result, line.final) > _likeness(line.text or "", line.final)

    def _line_for(self, step: Step) -> Line:
        lines = self._files.setdefault(step.path, [Line("", "")])
        place = step.row + self._removed[step.path]
        self._removed[step.path] += step.new is None
        if step.old is None:
            lines.insert(place, Line(None, None))
        lines[place].final = step.new
        return lines[place]

    def _present(self, path: str) -> list[Line]:
        return [line for line in self._files.get(path, []) if line.text is not None]

    def _text(self, path: str) -> str:
        return "\n".join(line.text or "" for line in self._present(path))

    def _send(self) -> None:
        self._editor.edit(self._root / self._open, self._text(self._open))

    def _visit(self, path: str) -> None:
        """A file is saved when it is left."""
        if path != self._open:
            for name in filter(None, (self._open, path)):
                save(self._root / name, self._text(name))
            self._open = path
            self._send()
            self._editor.settle()

    def _retype(self, line: Line, old: str, new: str) -> Cursor:
        """Delete what differs, and type its replacement."""
        head, tail = shared_ends(old, new)
        end = len(new) - tail
        for column in range(head, end + 1):
            line.text = new[:column] + new[end:]
            self._send()
        return Cursor(line, new[:end])

    def _follow_offers(self, cursor: Cursor | None) -> None:
        while cursor:
            row = self._present(self._open).index(cursor.line)
            with self._tally.clock("ask"):
                offers = self._editor.next_edits(row, cursor.typed)
            cursor = self._accept_if_right(offers[0]) if offers else None

    def _accept_if_right(self, edit: dict[str, Any]) -> Cursor | None:
        """Offers that add or remove lines are counted apart, since they cannot be told right or wrong here."""
        path = Path(url2pathname(urlsplit(edit["textDocument"]["uri"]).path)).relative_to(self._root).as_posix()
        start = edit["range"]["start"]
        end = edit["range"]["end"]
        counts = self._tally.counts
        line = self._present(path)[start["line"]] if start["line"] == end["line"] and "\n" not in edit["text"] else None
        if line is None or line.text is None or line.final is None:
            counts["unjudged"] += 1
            return None
        typed = line.text[: start["character"]] + edit["text"]
        result = typed + line.text[end["character"] :]
        is_right = bool(self.would_take(path, start["line"], result))
        counts.update({"offers": 1, "right": is_right, "exact": result == line.final and line in self._changed_code})
        if self._is_verbose:
            print(json.dumps({"right": is_right, "was": line.text.strip(), "offer": result.strip()}), file=sys.stderr)
        if not is_right:
            return None
        self._visit(path)
        line.text = result
        self._send()
        return Cursor(line, typed)


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one, other, autojunk=False).ratio()
