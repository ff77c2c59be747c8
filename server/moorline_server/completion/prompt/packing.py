"""Choose what goes into a prompt's budget: whole definitions, or a few real lines around each well-ranked one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from moorline_server.analysis.context import CursorContext
from moorline_server.completion.retrieval.rank import Ranking
from moorline_server.completion.retrieval.snippet import Snippet

# A statement that goes on over more lines than this is shown in part.
_MAX_CONTINUATION = 4
# Lines further down the ranking than this have hardly ever fitted a budget.
_LINES_TRIED = 80
# Below this score a line is more likely to mislead than to help.
_MIN_SCORE = 0.01
# Of the budget: what all whole definitions may take, and what one may. The rest is for single lines.
_WHOLE_SHARE = 0.8
_ONE_WHOLE_SHARE = 0.6


@dataclass(frozen=True)
class Space:
    """The room that a prompt has for snippets, and what the prompt holds without them."""

    tokens: int
    cost: Callable[[str], int]  # of a text, in tokens
    title_cost: Callable[[str], int]  # of setting off a snippet from this path
    open_file: CursorContext  # with secrets masked; other snippets come masked
    shown_rows: set[int]  # of the open file, which are in the prompt anyway


def pack(ranking: Ranking, space: Space, *, whole_definitions: bool) -> list[Snippet]:
    """Best last, since a model copies most readily what it has just seen."""
    whole = list(_whole_definitions(ranking, space)) if whole_definitions else []
    left = space.tokens - sum(it.tokens + space.title_cost(it.path) for it in whole)
    runs = _runs(ranking, _best_lines(ranking, space, left, whole), space)
    return sorted([*whole, *runs], key=lambda snippet: snippet.score)


def _whole_definitions(ranking: Ranking, space: Space) -> Iterator[Snippet]:
    """With their docstrings and comments. Those that the statement is about come first."""
    best: dict[int, int] = {}  # each snippet's best line, by the snippet's identity
    for index in ranking.best_first:
        best.setdefault(id(ranking.snippets[index]), index)
    left = space.tokens * _WHOLE_SHARE
    texts = set[str]()
    for index in sorted(best.values(), key=lambda index: not ranking.snippets[index].is_wanted):
        snippet = ranking.snippets[index]
        score = float(ranking.scores[index])
        text = snippet.text.strip("\n") + "\n"
        is_new = snippet.path != space.open_file.path and not any(text in other or other in text for other in texts)
        if is_new and snippet.symbol and (snippet.is_wanted or score >= _MIN_SCORE):
            room = min(left, space.tokens * _ONE_WHOLE_SHARE) - space.title_cost(snippet.path)
            if text.count("\n") < room and (tokens := space.cost(text)) <= room:
                left -= tokens + space.title_cost(snippet.path)
                texts.add(text)
                yield replace(snippet, text=text, score=score, tokens=tokens)


def _best_lines(ranking: Ranking, space: Space, left: int, whole: list[Snippet]) -> list[int]:
    lines = ranking.lines
    snippets = ranking.snippets
    chosen: set[int] = set()
    texts = {line.strip() for snippet in whole for line in snippet.text.split("\n")}

    def is_shown(index: int) -> bool:
        path = snippets[index].path
        row = snippets[index].start_line - 1 + lines[index].row
        is_in_whole = any(it.path == path and it.start_line <= row + 1 <= it.end_line for it in whole)
        return is_in_whole or (snippets[index].is_part_of(space.open_file.path) and row in space.shown_rows)

    headers = [index for index in ranking.best_first if snippets[index].is_wanted and not lines[index].row]
    for index in [*headers[:1], *ranking.best_first[:_LINES_TRIED], *headers[1:]]:
        is_weak = ranking.scores[index] < _MIN_SCORE and index not in headers
        if is_weak or lines[index].text in texts or is_shown(index):
            continue
        window = [other for other in _window(ranking, index) if other not in chosen and not is_shown(other)]
        price = space.title_cost(snippets[index].path) + sum(space.cost(" " + lines[it].text) + 1 for it in window)
        if price <= left:
            left -= price
            chosen.update(window)
            texts.update(lines[other].text for other in window)
    return sorted(chosen)


def _window(ranking: Ranking, index: int) -> list[int]:
    """A line with the rest of its statement, and its neighbours in the same function."""
    lines = ranking.lines
    snippets = ranking.snippets
    end = index
    while end < min(len(lines) - 1, index + _MAX_CONTINUATION) and lines[end].text[-1] in ",([{":
        end += 1
    around = range(max(0, index - 1), min(len(lines), max(end, index + 1) + 1))
    return [it for it in around if lines[it].function == lines[index].function and snippets[it] is snippets[index]]


def _runs(ranking: Ranking, chosen: list[int], space: Space) -> Iterator[Snippet]:
    """One snippet for each run of chosen lines that follow one another."""
    open_file = (space.open_file.prefix + space.open_file.suffix).split("\n")
    for _, run in groupby(enumerate(chosen), key=lambda pair: (pair[1] - pair[0], id(ranking.snippets[pair[1]]))):
        indexes = [index for _, index in run]
        snippet = ranking.snippets[indexes[0]]
        lines = [ranking.lines[index] for index in indexes]
        is_open = snippet.is_part_of(space.open_file.path)
        rows = open_file[snippet.start_line - 1 :] if is_open else snippet.text.split("\n")
        text = "".join(rows[line.row] + "\n" for line in lines)
        yield replace(
            snippet,
            start_line=snippet.start_line + lines[0].row,
            end_line=snippet.start_line + lines[-1].row,
            symbol=snippet.symbol or ".".join(filter(None, (lines[-1].owner, lines[-1].function))),
            text=text,
            score=float(ranking.scores[indexes].max()),
            tokens=space.cost(text),
        )
