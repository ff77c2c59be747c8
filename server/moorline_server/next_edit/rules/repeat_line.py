"""Repeat the adding or removing of a line, beside lines like those that it was added or removed beside."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from moorline_indexer.syntax.lexer import indentation
from moorline_indexer.words import names_in
from moorline_server.analysis.edits import TOKEN, Edit, line_around, shared_ends
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.offer import Offer, Rule

# The second example is looked for among this many edits.
_RECENT_EDITS = 10
# A line with fewer names, such as `else:`, stands in too many places to mark one.
_TELLING_NAMES = 2
_ABOVE = 0
_BELOW = 1

_Change = tuple[int, int, str]  # a span, and its new text


@dataclass(frozen=True)
class _Example:
    """One line that was added or removed, and the lines above and below it."""

    path: str
    is_added: bool
    line: str
    neighbours: tuple[str, str]


@dataclass(frozen=True)
class _Neighbourhood:
    """What the lines on one side of two added ones have in common."""

    side: int
    neighbour: re.Pattern[str]  # for a line without its indentation
    names: list[str]  # those that it spells
    copied: str = ""  # the name that the last added line took from its neighbour; the pattern's group matches others


def offers(context: RuleContext) -> Iterator[Offer]:
    """After one example, only for its twins in the same file. After two, wherever what they share is found."""
    *earlier, latest = context.state.edits[-_RECENT_EDITS:]
    if (last := _example_in(latest)) is None or context.is_dropped(cause := last.line.strip()):
        return
    others = [it for it in map(_example_in, reversed(earlier)) if it and it.is_added == last.is_added]
    same = [other for other in others if other.line.strip() == last.line.strip()]
    pattern = next((it for other in others for it in _patterns(last, other)), None) if last.is_added else None
    names = pattern.names if pattern else [] if last.is_added else names_in(last.line)
    for path in context.files_naming([names] if any(other.path != last.path for other in same) else []):
        source = context.text_of(path)
        found = _additions(source, last, pattern) if last.is_added else _removals(source, last, was_repeated=bool(same))
        for start, end, text in sorted(found, key=lambda change: context.order_of(path, change[0])):
            label = f"Add {text.strip()}" if last.is_added else f"Remove {last.line.strip()}"
            reason = f"You {'added' if last.is_added else 'removed'} such a line in {last.path}, in a like place."
            if not context.is_passed(path, start) and not latest.writes_a_secret:
                yield Offer(Rule.REPEAT, cause, path, source, start, end, text, label, reason)


def _example_in(edit: Edit) -> _Example | None:
    lines = edit.few_lines if edit.rule in ("", Rule.REPEAT) and len(edit.diff.hunks) == 1 else []
    if len(lines) != 1 or (lines[0].old is None) == (lines[0].new is None):
        return None
    start = lines[0].new_start
    line = lines[0].new or lines[0].old or ""
    is_added = lines[0].old is None
    neighbours = _neighbours(edit.after, start, start + (len(line) + 1) * is_added)
    return _Example(edit.path, is_added, line, neighbours) if names_in(line) else None


def _patterns(last: _Example, other: _Example) -> Iterator[_Neighbourhood]:
    """The two added lines are the same, or differ only by a name that each copies from its neighbour."""
    for side in (_ABOVE, _BELOW):
        ours, theirs = (TOKEN.findall(it.neighbours[side].strip()) for it in (last, other))
        head, tail = shared_ends(ours, theirs)
        lead = "".join(ours[:head])
        trail = "".join(ours[len(ours) - tail :])
        name, other_name = ("".join(it[head : len(it) - tail]) for it in (ours, theirs))
        names = names_in(f"{lead} {trail}")
        if last.line.strip() == other.line.strip() and len(names) >= _TELLING_NAMES:
            yield _Neighbourhood(side, re.compile(re.escape(lead) + ".*" * (ours != theirs) + re.escape(trail)), names)
        elif name.isidentifier() and name in last.line and _with(last.line, name, other_name) == other.line:
            yield _Neighbourhood(side, re.compile(rf"{re.escape(lead)}(\w+){re.escape(trail)}"), names, name)


def _additions(source: str, last: _Example, pattern: _Neighbourhood | None) -> Iterator[_Change]:
    side = pattern.side if pattern else _ABOVE
    wanted = pattern.neighbour if pattern else re.compile(re.escape(last.neighbours[side].strip()))
    for found in re.finditer(rf"^[ \t]*{wanted.pattern}[ \t]*\n", source, re.MULTILINE):
        start = found.end() if side == _ABOVE else found.start()
        neighbours = _neighbours(source, start, start)
        line = _with(last.line, pattern.copied, found[1]) if pattern and pattern.copied else last.line
        is_there = line.strip() in (it.strip() for it in _lines_near(source, start))
        if not is_there and (pattern or _is_twin(last, neighbours)):
            indent = indentation(neighbours[side])
            model = indentation(last.neighbours[side])
            deeper = len(indentation(line)) - len(model)
            indent = indent + indentation(line)[len(model) :] if deeper >= 0 else indent[:deeper]
            yield start, start, f"{indent}{line.lstrip()}\n"


def _removals(source: str, last: _Example, *, was_repeated: bool) -> Iterator[_Change]:
    is_telling = len(names_in(last.line)) >= _TELLING_NAMES
    for found in re.finditer(rf"^[ \t]*{re.escape(last.line.strip())}[ \t]*\n", source, re.MULTILINE):
        if is_telling and (was_repeated or _is_twin(last, _neighbours(source, *found.span()))):
            yield *found.span(), ""


def _is_twin(example: _Example, neighbours: tuple[str, str]) -> bool:
    """Whether a place has an example's neighbours: both, or in a list, a telling one above."""
    same = [it for it, its in zip(neighbours, example.neighbours, strict=True) if it.strip() == its.strip()]
    is_in_list = same == [neighbours[_ABOVE]] and example.line.endswith(",") and same[0].endswith(",")
    return (len(same) == len(neighbours) or is_in_list) and len(names_in(" ".join(same))) >= _TELLING_NAMES


def _neighbours(source: str, start: int, end: int) -> tuple[str, str]:
    """The lines above and below a span of whole lines."""
    return line_around(source, start - 1)[1] if start else "", line_around(source, end)[1] if end < len(source) else ""


def _lines_near(source: str, start: int) -> list[str]:
    return source[:start].rsplit("\n", 4)[-4:] + source[start:].split("\n", 3)[:3]


def _with(line: str, name: str, other: str) -> str:
    """Also where the name is part of another, as `size` is of `_size`."""
    return re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", lambda _: other, line)
