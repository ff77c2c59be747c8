"""Give every request a reply. pygls only logs one that it cannot parse, or that comes after `shutdown`."""

import asyncio
import json
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import cattrs
from lsprotocol import types
from lsprotocol.types import ErrorCodes
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.protocol.json_rpc import RPCRequest


@dataclass(frozen=True)
class _Malformed:
    """A message that could not be parsed, and what its sender is told. A notification has no `id`."""

    id: int | str | None
    code: int
    reason: str


class Server(LanguageServer):
    """A language server that speaks `Protocol`."""

    protocol: "Protocol"

    def __init__(
        self, name: str, version: str, notebooks: types.NotebookDocumentSyncOptions, *, is_plain: bool
    ) -> None:
        super().__init__(name, version, notebook_document_sync=notebooks, protocol_cls=Protocol)
        self.is_plain = is_plain  # the client shows ghost text, and knows nothing of Moorline's own

    def notify_plugin(self, method: str, params: object = None) -> None:
        """Send a notification of Moorline's own, of which a plain client would warn."""
        if not self.is_plain:
            self.protocol.notify(method, params)

    def report_server_error(self, error: Exception, source: Any) -> None:
        is_unreadable = isinstance(error, json.JSONDecodeError | UnicodeDecodeError | RecursionError)
        if is_unreadable and source is JsonRpcException:
            self.protocol.refuse(None, ErrorCodes.ParseError, "The message is not valid JSON.")
        else:
            super().report_server_error(error, source)


class Protocol(LanguageServerProtocol):
    """Answers a malformed or untimely request with the error that the specification names."""

    def __init__(self, server: LanguageServer, converter: cattrs.Converter) -> None:
        super().__init__(server, converter)
        self.has_shut_down = False
        self._log = server.window_log_message
        self._is_initialized = False
        self._held: list[Any] | None = None  # what has come while `initialize` is being answered

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        """Holds every other message until the reply has been sent."""
        self._held = []
        try:
            result = yield from super().lsp_initialize(params)
        except Exception:
            self.stop_holding()
            raise
        self._is_initialized = True
        self.stop_holding()
        return result

    def stop_holding(self) -> None:
        """pygls does not tell `lsp_initialize` when the server's own handler fails, so that one calls this too."""

        def release() -> None:
            held = self._held or []
            self._held = None
            for message in held:
                self.handle_message(message)

        asyncio.get_running_loop().call_soon(release)

    def refuse(self, request: int | str | None, code: int, reason: str) -> None:
        body = json.dumps({"jsonrpc": self.VERSION, "id": request, "error": {"code": int(code), "message": reason}})
        if self.writer:
            self.writer.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())

    def structure_message(self, data: dict[str, Any]) -> Any:
        """Called for every object in a message, innermost first."""
        method = data.get("method")
        if data.get("jsonrpc") != self.VERSION or not (_is_named(method) or data.keys() & {"result", "error"}):
            return data
        if method and "id" in data and not self._is_request(method):
            return data
        try:
            return super().structure_message({"params": None} | data if method else data)
        except JsonRpcException as error:
            faults = cattrs.transform_error(error.__cause__ or error, path="", format_exception=_fault)
            reason = f"The parameters of {method} are wrong: {faults[0].replace(' @ .', ' ')}."
            return _Malformed(_id_of(data) if method else None, ErrorCodes.InvalidParams, reason)

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", "")
        if isinstance(message, _Malformed):
            if message.id is None:
                self._log(types.LogMessageParams(types.MessageType.Error, message.reason))
            else:
                self.refuse(message.id, message.code, message.reason)
        elif not hasattr(message, "jsonrpc"):
            self.refuse(_id_of(message), ErrorCodes.InvalidRequest, "The message is not a JSON-RPC 2.0 request.")
        elif method == types.EXIT or not method:
            super().handle_message(message)
        elif self._held is not None:
            self._held.append(message)
        elif objection := self._objection_to(method):
            if isinstance(message, RPCRequest):
                self.refuse(message.id, *objection)
        else:
            self.has_shut_down = method == types.SHUTDOWN
            super().handle_message(message)

    def _is_request(self, method: str) -> bool:
        """False only for a method that is known to be a notification."""
        return self.get_message_type(method) is None or self.get_result_type(method) is not None

    def _objection_to(self, method: str) -> tuple[int, str] | None:
        if self.has_shut_down:
            return ErrorCodes.InvalidRequest, "The server has been shut down."
        if self._is_initialized and method == types.INITIALIZE:
            return ErrorCodes.InvalidRequest, "The server has been initialized already."
        if not self._is_initialized and method != types.INITIALIZE:
            return ErrorCodes.ServerNotInitialized, "Send `initialize` first."
        return None


def _is_named(method: object) -> bool:
    return isinstance(method, str) and bool(method)


def _id_of(message: object) -> int | str | None:
    request = message.get("id") if isinstance(message, dict) else None
    return request if isinstance(request, int | str) else None


def _fault(error: BaseException, _expected: type | None) -> str:
    """Never the value itself, which may be the user's code."""
    return "missing" if isinstance(error, KeyError) else "invalid"
