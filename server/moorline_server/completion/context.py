"""Choose the pieces of other code that go into a prompt: a few real lines around each well-ranked one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.completion.ranking import Ranking

_LINES_BEFORE, _LINES_AFTER = 1, 1
# A statement that goes on over more lines than this is shown in part.
_MAX_CONTINUATION = 4
_LINES_TRIED = 80
# Below this score a line is more likely to mislead than to help.
_MIN_SCORE = 0.01


@dataclass(frozen=True)
class Piece:
    path: str
    start_line: int
    end_line: int
    symbol: str
    text: str
    route: str
    reason: str
    distance: float | None
    score: float
    tokens: int


def choose_pieces(
    ranking: Ranking, shown: Callable[[str, int], bool], budget: int, cost: Callable[[str], int], title: int
) -> list[Piece]:
    """Best last, since a small model copies what it has just seen. `shown` tells the lines the prompt has anyway."""
    lines, passages = ranking.lines, ranking.passages
    chosen: set[int] = set()
    texts: set[str] = set()

    def is_shown(index: int) -> bool:
        return shown(passages[index].chunk.path, passages[index].chunk.start_line - 1 + lines[index].row)

    definitions = [index for index in ranking.best_first if passages[index].is_wanted and not lines[index].row]
    for index in [*definitions[:1], *ranking.best_first[:_LINES_TRIED], *definitions[1:]]:
        is_weak = ranking.scores[index] < _MIN_SCORE and index not in definitions
        if is_weak or lines[index].text in texts or is_shown(index):
            continue
        window = [other for other in _window(ranking, index) if other not in chosen and not is_shown(other)]
        price = title + sum(cost(" " + lines[other].text) + 1 for other in window)
        if price <= budget:
            budget -= price
            chosen.update(window)
            texts.update(lines[other].text for other in window)
    return sorted(_pieces(ranking, sorted(chosen), cost), key=lambda piece: piece.score)


def _window(ranking: Ranking, index: int) -> list[int]:
    lines, passages = ranking.lines, ranking.passages
    end = index
    while end < min(len(lines) - 1, index + _MAX_CONTINUATION) and lines[end].text[-1] in ",([{":
        end += 1
    around = range(max(0, index - _LINES_BEFORE), min(len(lines), max(end, index + _LINES_AFTER) + 1))
    same_function = (other for other in around if lines[other].function == lines[index].function)
    return [other for other in same_function if passages[other] is passages[index]]


def _pieces(ranking: Ranking, chosen: list[int], cost: Callable[[str], int]) -> Iterator[Piece]:
    runs = groupby(enumerate(chosen), key=lambda pair: (pair[1] - pair[0], id(ranking.passages[pair[1]])))
    for _, run in runs:
        indexes = [index for _, index in run]
        passage, lines = ranking.passages[indexes[0]], [ranking.lines[index] for index in indexes]
        rows = passage.chunk.text.split("\n")
        text = mask_secrets("".join(rows[line.row] + "\n" for line in lines))
        yield Piece(
            path=passage.chunk.path,
            start_line=passage.chunk.start_line + lines[0].row,
            end_line=passage.chunk.start_line + lines[-1].row,
            symbol=passage.chunk.symbol or ".".join(filter(None, (lines[-1].owner, lines[-1].function))),
            text=text,
            route=passage.route.value,
            reason=passage.reason,
            distance=passage.distance,
            score=float(ranking.scores[indexes].max()),
            tokens=cost(text),
        )
