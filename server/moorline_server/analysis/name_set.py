"""A set of names that can be searched by prefix."""

from bisect import bisect_left
from collections.abc import Iterable

from moorline_indexer.memo import memoised


class NameSet:
    """Names in sorted order, so that those with one prefix stand together."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted(set(names))

    def starting(self, prefix: str) -> list[str]:
        return self.names[bisect_left(self.names, prefix) : bisect_left(self.names, prefix + "\U0010ffff")]

    def has(self, start: str, *, whole: bool) -> bool:
        """Whether it has that whole name, or else one that starts so."""
        return start in self if whole else bool(self.starting(start))

    def __contains__(self, name: str) -> bool:
        place = bisect_left(self.names, name)
        return self.names[place : place + 1] == [name]


@memoised(4_000_000)  # a line's groups of names, with the globals of a very long file
def name_set(names: frozenset[str]) -> NameSet:
    """Sorted once, since the same members are asked about for every token."""
    return NameSet(names)
