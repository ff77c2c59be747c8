"""An engine whose gate shows nothing, for seeing what the model writes however unsure it is."""

from collections.abc import Callable

from moorline_server.completion.engine import Engine
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.scoring.gate import Gate
from moorline_server.completion.scoring.rescorer import starting_weights
from moorline_server.completion.suggestion import Forecast, Request
from moorline_server.models.loading import LoadedModel


class Drafter(Engine):
    """Decodes for as long as `goes_on` holds of the text so far."""

    def __init__(self, loaded: LoadedModel, retriever: Retriever, goes_on: Callable[[Forecast], bool]) -> None:
        super().__init__(loaded, retriever, "workspace", starting_weights())
        self._goes_on = goes_on

    def gate_for(self, request: Request) -> Gate:
        return _ShutGate(request, self._goes_on)


class _ShutGate(Gate):
    def __init__(self, request: Request, goes_on: Callable[[Forecast], bool]) -> None:
        super().__init__(request)
        self._goes_on = goes_on

    def reason_to_wait(self) -> str:
        return ""

    def value(self, forecast: Forecast) -> float:
        return 0.0

    def may_beat(self, best: float, so_far: Forecast) -> bool:
        return self._goes_on(so_far)
