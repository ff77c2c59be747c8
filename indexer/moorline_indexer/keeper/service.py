"""Answer the keeper's clients, and know when the last one has gone."""

import contextlib
import logging
import threading
from dataclasses import asdict
from multiprocessing import AuthenticationError
from multiprocessing.connection import Listener, answer_challenge, deliver_challenge
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, ValidationError, validate_call

from moorline_indexer.errors import first_line
from moorline_indexer.keeper.protocol import Connection, receive, send
from moorline_indexer.keeper.work import Work
from moorline_indexer.store.reranker import Reranker
from moorline_indexer.workspace.reading import normalize

# A keeper whose starter has died before connecting ends after this long.
_FIRST_CLIENT_SECONDS = 30.0
# How often a keeper whose clients ask nothing looks whether its files are still there.
_HEALTH_SECONDS = 2.0
# Far more than any client sends, so that nonsense cannot fill the keeper's memory.
_MAX_REQUEST_BYTES = 1 << 20
# More than any search uses, and it bounds the work that one request can ask for.
_MAX_NEIGHBOURS = 1_000

_REQUEST_NAMES = ("progress", "refresh", "attend", "nearest", "compare", "rerank")
_NOT_A_REQUEST = {"error": "not a request"}
_Text = Annotated[str, AfterValidator(normalize)]
_checked = validate_call(config=ConfigDict(strict=True))


class Requests:
    """What one client may ask. A request names one of these methods under "ask", and gives its arguments."""

    def __init__(self, work: Work, reranker: Reranker) -> None:
        self._work = work
        self._reranker = reranker
        self._embedded_before = work.vectors.embedded

    def answer(self, request: object) -> object:
        if not isinstance(request, dict) or request.get("ask") not in _REQUEST_NAMES:
            return _NOT_A_REQUEST
        try:
            return getattr(self, request.pop("ask"))(**request)
        except ValidationError:
            return _NOT_A_REQUEST
        except Exception as error:  # the models and Chroma can fail in any way
            logging.getLogger(__name__).exception("A request failed")
            return {"error": f"The indexer could not answer ({first_line(error)}). Run `moorline index --rebuild`."}

    @_checked
    def progress(self) -> object:
        return asdict(self._work.progress(self._embedded_before))

    @_checked
    def refresh(self, vectors: bool, scrub: bool = False, rebuild: bool = False) -> None:
        self._work.refresh(vectors=vectors, scrub=scrub, rebuild=rebuild)

    @_checked
    def attend(self, path: _Text) -> None:
        self._work.attention.turn_to(path)

    @_checked
    def nearest(self, text: _Text, limit: Annotated[int, Field(gt=0, le=_MAX_NEIGHBOURS)]) -> object:
        return self._work.vectors.nearest(text, limit)

    @_checked
    def compare(self, texts: list[_Text], others: list[_Text]) -> object:
        return self._work.vectors.compare(texts, others)

    @_checked
    def rerank(self, model: str, query: _Text, texts: list[_Text]) -> object:
        return self._reranker.score(model, query, texts)


class Service:
    """A thread for each client. A keeper that must end hangs up, and its clients then start another."""

    def __init__(self, work: Work, listener: Listener, key: bytes) -> None:
        self._work = work
        self._listener = listener
        self._key = key
        self._changed = threading.Condition()
        self._reranker = Reranker()
        self._clients = 0
        self._has_started = False
        self._is_closing = False

    def run(self) -> bool:
        """Serve until the last client leaves. Returns whether the work was ever started."""
        threading.Thread(target=self._accept, daemon=True).start()
        with self._changed:
            self._changed.wait_for(lambda: self._has_started, _FIRST_CLIENT_SECONDS)
            while self._clients and not self._work.health.must_end:
                self._changed.wait(_HEALTH_SECONDS)
            self._is_closing = True
            return self._has_started

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()], daemon=True).start()

    def _serve(self, connection: Connection) -> None:
        """The handshake runs here rather than in `accept`, where one silent peer would hold up all others."""
        with connection, contextlib.suppress(OSError, EOFError, AuthenticationError, AssertionError):
            deliver_challenge(connection, self._key)
            answer_challenge(connection, self._key)
            requests = Requests(self._work, self._reranker)
            if not self._join():
                return
            try:
                while (request := _next_request(connection)) != {"ask": "leave"}:
                    answer = requests.answer(request)
                    if self._work.health.must_end:
                        return
                    send(connection, answer)
            finally:
                was_last = self._leave()
            send(connection, was_last)

    def _join(self) -> bool:
        with self._changed:
            if self._is_closing or (self._has_started and self._work.health.must_end):
                return False
            if not self._has_started:
                self._work.start()
            self._has_started = True
            self._clients += 1
            self._changed.notify_all()
            return True

    def _leave(self) -> bool:
        with self._changed:
            self._clients -= 1
            self._is_closing |= not self._clients
            self._changed.notify_all()
            return self._is_closing


def _next_request(connection: Connection) -> object:
    """None for a message that is not JSON."""
    try:
        return receive(connection, _MAX_REQUEST_BYTES)
    except (ValueError, RecursionError):
        return None
