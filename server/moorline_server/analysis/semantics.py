"""What completion may ask about the names at a cursor. Each language that can answer has an implementation."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from moorline_indexer.store.catalog import StoredChunk
from moorline_server.analysis.slots import Slot


class Verdict(Enum):
    """What is known of a name, or of the start of one. Only `INVENTED` is proof that it is wrong."""

    EXISTS = auto()
    IMPORTABLE = auto()  # another module defines it, and accepting adds the import
    ELSEWHERE = auto()  # the owner is not fully known, but the workspace has such a name
    UNDECIDED = auto()  # what follows may yet define it
    UNVERIFIED = auto()  # the owner is not fully known, and nothing in sight has such a name
    INVENTED = auto()


@dataclass(frozen=True)
class Scope:
    """The names that can stand alone at the cursor."""

    local_names: frozenset[str] = frozenset()
    global_names: frozenset[str] = frozenset()
    unused_locals: frozenset[str] = frozenset()  # bound and never read: what the next line is likely to need
    unused_globals: frozenset[str] = frozenset()  # imported, or private to the file, and never read


@dataclass(frozen=True)
class Signature:
    """What a call may pass."""

    keywords: tuple[str, ...] = ()  # in the order of the parameters
    is_closed: bool = False  # it takes no others
    required: int = 0


class Semantics(Protocol):
    """The names at one line of one state of the workspace. For one thread.

    `before` and `statement` run from the start of the cursor's statement, and may go on over lines that the model
    wrote. The verdicts are asked for many times at each token, so they must be quick.
    """

    @property
    def scope(self) -> Scope: ...

    def slot_after(self, before: str) -> Slot:
        """What kind of name would start there."""

    def members(self, slot: Slot) -> frozenset[str]:
        """The names known to be defined for a slot after a dot or in an import."""

    def signature(self, callee: str) -> Signature: ...

    def kinds(self, expression: str) -> frozenset[str]:
        """Of the definitions that a name or an attribute leads to, such as "function", "class" or "property"."""

    def definitions(self, expression: str) -> list[StoredChunk]:
        """The code that defines a name or an attribute, with secrets masked."""

    def member_definitions(self, receiver: str, prefix: str, limit: int) -> list[StoredChunk]:
        """The same for the receiver's members that start with `prefix`, public ones first."""

    def verify_prefix(self, before: str, prefix: str) -> Verdict:
        """For the start of a name, right after `before`."""

    def verify(self, before: str, name: str, after: str) -> Verdict:
        """For a whole name, with as much of what follows it as has been written."""

    def first_invented(self, statement: str, text: str) -> int | None:
        """The offset in `text`, which goes on from `statement`, of the first name that provably does not exist."""

    def importable(self, before: str, prefix: str, limit: int) -> list[str]:
        """Other modules' names that a begun name can be, if it can be none in scope."""

    def imports_for(self, statement: str, text: str) -> list[str]:
        """The import statements that accepting `text` calls for."""
