"""The shapes of the messages that LSP does not define, and that pygls therefore has not checked."""

from typing import Annotated, Literal, Self

from lsprotocol import types
from pydantic import BaseModel, ConfigDict, Field, StrictBool, ValidationError, model_validator
from pygls.exceptions import JsonRpcInvalidParams

from moorline_indexer.search.structure import Relation

_Count = Annotated[int, Field(ge=1, strict=True)]
_Offset = Annotated[int, Field(ge=0, lt=2**31, strict=True)]  # LSP's `uinteger`


class Arguments(BaseModel):
    """What a command or a request is given. Unknown keys are ignored, and null means the default."""

    model_config = ConfigDict(from_attributes=True, defer_build=True)

    @classmethod
    def read(cls, given: object) -> Self:
        """The error names the key, and never the value, which may be the user's code."""
        if isinstance(given, dict):
            given = {name: value for name, value in given.items() if value is not None}
        try:
            return cls.model_validate(given or {})
        except ValidationError as error:
            fault = error.errors()[0]
            name = ".".join(map(str, fault["loc"])) or "an object"
            raise JsonRpcInvalidParams(f"The argument needs `{name}`. {fault['msg']}.") from None


class Reindex(Arguments):
    rebuild: StrictBool = False


class Statistics(Arguments):
    reset: StrictBool = False


class SearchQuery(Arguments):
    query: str
    limit: _Count = 10
    uri: str = ""


class SymbolQuery(Arguments):
    name: str
    relation: Relation = Relation.DEFINITIONS
    depth: _Count = 1
    uri: str = ""


class Question(Arguments):
    question: str
    explain: StrictBool = False
    retrieval: StrictBool | None = None
    uri: str = ""


class Position(Arguments):
    line: _Offset
    character: _Offset

    def to_lsp(self) -> types.Position:
        return types.Position(self.line, self.character)


class Range(Arguments):
    start: Position
    end: Position


class AddImports(Arguments):
    """The statements to add, or else where the text stands whose names may need some."""

    uri: str
    imports: list[str] | None = None
    range: Range | None = None

    @model_validator(mode="after")
    def _has_either(self) -> Self:
        if self.imports is None and self.range is None:
            raise ValueError("give either `imports` or `range`")
        return self


class VersionedDocument(Arguments):
    uri: str
    version: int | None = None


class NextEditRequest(Arguments):
    document: VersionedDocument = Field(alias="textDocument")
    position: Position


class NextEditOutcome(Arguments):
    id: str | int
    outcome: Literal["shown", "accepted", "dismissed"]
