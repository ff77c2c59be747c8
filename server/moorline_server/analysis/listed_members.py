"""The names that the editor's other language servers list after a dot. They are evidence, and rule nothing out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ListedMembers:
    """One answer to `moorline/lookup`."""

    before: str  # the statement up to the place where a name would start
    names: frozenset[str]
