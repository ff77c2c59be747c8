"""A set of names that can be searched by prefix."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache


class NameSet:
    """Names in sorted order, so that those with one prefix stand together."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted(set(names))

    def starting(self, prefix: str) -> list[str]:
        return self.names[bisect_left(self.names, prefix) : bisect_left(self.names, prefix + "\U0010ffff")]

    def __contains__(self, name: str) -> bool:
        place = bisect_left(self.names, name)
        return self.names[place : place + 1] == [name]


@lru_cache(maxsize=256)
def name_set(names: frozenset[str]) -> NameSet:
    """Sorted once, since the same members are asked about for every token."""
    return NameSet(names)
