"""Answer the keeper's clients, and know when the last one has gone."""

import contextlib
import logging
import threading
from dataclasses import asdict
from multiprocessing import AuthenticationError
from multiprocessing.connection import Listener, answer_challenge, deliver_challenge

from pydantic import TypeAdapter

from moorline_indexer.errors import first_line
from moorline_indexer.keeper import protocol
from moorline_indexer.keeper.protocol import MAX_REQUEST_BYTES, Connection, receive, send
from moorline_indexer.keeper.work import Work
from moorline_indexer.store.reranker import Reranker

# A keeper whose starter has died before connecting ends after this long.
_FIRST_CLIENT_SECONDS = 30.0
# How often a keeper whose clients ask nothing looks whether its files are still there.
_HEALTH_SECONDS = 2.0
_REQUESTS = TypeAdapter[protocol.Request](protocol.Request)
_log = logging.getLogger(__name__)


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
            embedded_before = self._work.vectors.embedded
            if not self._join():
                return
            try:
                while not isinstance(request := _next_request(connection), protocol.Leave):
                    answer = self._answer(request, embedded_before)
                    if self._work.health.must_end:
                        return
                    send(connection, answer)
            finally:
                was_last = self._leave()
            send(connection, was_last)

    def _answer(self, request: protocol.Request | None, embedded_before: int) -> object:
        match request:
            case protocol.Poll():
                return asdict(self._work.progress(embedded_before))
            case protocol.Refresh():
                self._work.refresh(vectors=request.vectors, scrub=request.scrub, rebuild=request.rebuild)
                return None
            case protocol.Attend():
                self._work.attention.turn_to(request.path)
                return None
            case protocol.Nearest():
                try:
                    return self._work.vectors.nearest(request.text, request.limit)
                except Exception as error:  # an embedder and Chroma can fail in any way
                    _log.exception("A vector search failed")
                    return {"error": f"Search by meaning failed ({first_line(error)}). Run `moorline index --rebuild`."}
            case protocol.Compare():
                try:
                    return self._work.vectors.compare(request.texts, request.others)
                except Exception:  # words are then matched by their spelling alone
                    _log.exception("Texts could not be compared")
                    return []
            case protocol.Rerank():
                try:
                    return self._reranker.score(request.model, request.query, request.texts)
                except Exception:  # the hits keep the order that they have
                    _log.exception("The reranker failed")
                    return []
        return {"error": "not a request"}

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


def _next_request(connection: Connection) -> protocol.Request | None:
    """None for a message that is no request."""
    try:
        return _REQUESTS.validate_python(receive(connection, MAX_REQUEST_BYTES))
    except (ValueError, RecursionError):
        return None
