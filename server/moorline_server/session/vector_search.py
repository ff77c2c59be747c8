"""Two ways for completion to ask the keeper for a text's neighbours: on a thread of their own, or at once."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from moorline_server.completion.retrieval.vectors import Neighbours
from moorline_server.session.background import in_background

Nearest = Callable[[str, int], Neighbours]


def at_once(nearest: Nearest, text: str, limit: int) -> Future[Neighbours]:
    future: Future[Neighbours] = Future()
    future.set_result(nearest(text, limit))
    return future


class InBackground:
    """While one search is unanswered, later ones find nothing, so a stalled keeper holds up no suggestion."""

    def __init__(self, nearest: Nearest) -> None:
        self._nearest = nearest
        self._last: Future[Neighbours] | None = None

    def __call__(self, text: str, limit: int) -> Future[Neighbours]:
        if self._last and not self._last.done():
            return at_once(lambda *_: (), text, limit)
        self._last = in_background("search by meaning", partial(self._nearest, text, limit))
        return self._last
