"""Give every request a reply. pygls only logs one that it cannot parse, or that comes after `shutdown`."""

import json
from dataclasses import dataclass
from typing import Any

import cattrs
from lsprotocol import types
from lsprotocol.types import ErrorCodes
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import RPCRequest


@dataclass(frozen=True)
class _Malformed:
    """A message that could not be parsed, and what its sender is told. A notification has no `id`."""

    id: int | str | None
    code: int
    reason: str


class Server(LanguageServer):
    """A language server that speaks `Protocol`."""

    def __init__(self, name: str, version: str, notebooks: types.NotebookDocumentSyncOptions) -> None:
        super().__init__(name, version, notebook_document_sync=notebooks, protocol_cls=Protocol)

    def report_server_error(self, error: Exception, source: Any) -> None:
        is_unreadable = isinstance(error, json.JSONDecodeError | UnicodeDecodeError | RecursionError)
        if is_unreadable and source is JsonRpcException and isinstance(self.protocol, Protocol):
            self.protocol.refuse(None, ErrorCodes.ParseError, "The message is not valid JSON.")
        else:
            super().report_server_error(error, source)


class Protocol(LanguageServerProtocol):
    """Answers a malformed or untimely request with the error that the specification names."""

    def __init__(self, server: LanguageServer, converter: cattrs.Converter) -> None:
        super().__init__(server, converter)
        self._is_initialized = False
        self._initialize_id: int | str | None = None  # while that request is being answered
        self._held: list[Any] = []  # what came meanwhile

    @property
    def has_shut_down(self) -> bool:
        return self._shutdown

    def refuse(self, request: int | str | None, code: int, reason: str) -> None:
        self._send_data({"jsonrpc": self.VERSION, "id": request, "error": {"code": int(code), "message": reason}})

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
                self._server.window_log_message(types.LogMessageParams(types.MessageType.Error, message.reason))
            else:
                self.refuse(message.id, message.code, message.reason)
        elif not hasattr(message, "jsonrpc"):
            self.refuse(_id_of(message), ErrorCodes.InvalidRequest, "The message is not a JSON-RPC 2.0 request.")
        elif method == types.EXIT or not method:
            super().handle_message(message)
        elif self._initialize_id is not None:
            self._held.append(message)
        elif objection := self._objection_to(method):
            if isinstance(message, RPCRequest):
                self.refuse(message.id, *objection)
        else:
            if method == types.INITIALIZE:
                self._initialize_id = getattr(message, "id", None)
            super().handle_message(message)

    def _is_request(self, method: str) -> bool:
        """False only for a method that is known to be a notification."""
        return self.get_message_type(method) is None or self.get_result_type(method) is not None

    def _objection_to(self, method: str) -> tuple[int, str] | None:
        if self._shutdown:
            return ErrorCodes.InvalidRequest, "The server has been shut down."
        if self._is_initialized and method == types.INITIALIZE:
            return ErrorCodes.InvalidRequest, "The server has been initialized already."
        if not self._is_initialized and method != types.INITIALIZE:
            return ErrorCodes.ServerNotInitialized, "Send `initialize` first."
        return None

    def _send_response(self, msg_id: int | str, result: Any = None, error: types.ResponseError | None = None) -> None:
        super()._send_response(msg_id, result, error)
        if msg_id == self._initialize_id:
            held = self._held
            self._held = []
            self._is_initialized = error is None
            self._initialize_id = None
            for message in held:
                self.handle_message(message)


def _is_named(method: object) -> bool:
    return isinstance(method, str) and bool(method)


def _id_of(message: object) -> int | str | None:
    request = message.get("id") if isinstance(message, dict) else None
    return request if isinstance(request, int | str) else None


def _fault(error: BaseException, _expected: type | None) -> str:
    """Never the value itself, which may be the user's code."""
    return "missing" if isinstance(error, KeyError) else "invalid"
