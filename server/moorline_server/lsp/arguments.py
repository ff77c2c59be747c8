"""Check the messages that LSP does not define, and that pygls therefore has not checked."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Literal

from lsprotocol import types
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pygls.exceptions import JsonRpcInvalidParams

Count = Annotated[int, Field(ge=1, strict=True)]
_Offset = Annotated[int, Field(ge=0, lt=2**31, strict=True)]  # LSP's `uinteger`


@contextlib.contextmanager
def as_invalid_params() -> Iterator[None]:
    """Turn pydantic's error into the protocol's. It names the key, and never the value, which may be code."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"])) or "an object"
        raise JsonRpcInvalidParams(f"The argument needs `{name}`. {fault['msg']}.") from None


class Arguments(BaseModel):
    """A part of a message. Unknown keys are ignored."""

    model_config = ConfigDict(from_attributes=True, defer_build=True)


class Position(Arguments):
    line: _Offset
    character: _Offset

    def to_lsp(self) -> types.Position:
        return types.Position(self.line, self.character)


class Range(Arguments):
    start: Position
    end: Position


class VersionedDocument(Arguments):
    uri: str
    version: int | None = None


class NextEditRequest(Arguments):
    document: VersionedDocument = Field(alias="textDocument")
    position: Position


class NextEditOutcome(Arguments):
    id: str | int
    outcome: Literal["shown", "accepted", "dismissed"]
