"""Memoise a pure function within a bound in bytes. `functools.lru_cache` counts entries, however large each is."""

import sys
from collections.abc import Callable, Hashable
from functools import wraps
from operator import itemgetter
from threading import Lock
from typing import TypeVar, TypeVarTuple

from cachetools import LRUCache, cached

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")
# What the cache's own tables and a small result take for each entry.
_ENTRY_BYTES = 500


def memoised(
    max_bytes: int, *, growth: float = 1
) -> Callable[[Callable[[*_Arguments], _Result]], Callable[[*_Arguments], _Result]]:
    """A decorator, safe on any thread. A result is taken to weigh `growth` times as much as its arguments.

    An entry that is larger than the bound is kept alone, since it is the one that costs most to make again.
    """

    def decorate(function: Callable[[*_Arguments], _Result]) -> Callable[[*_Arguments], _Result]:
        def key(*arguments: *_Arguments) -> Hashable:
            return arguments

        @cached(LRUCache(max_bytes, itemgetter(1)), key=key, lock=Lock())
        def weighed(*arguments: *_Arguments) -> tuple[_Result, int]:
            size = _ENTRY_BYTES + int((1 + growth) * sum(map(sys.getsizeof, arguments)))
            return function(*arguments), min(size, max_bytes)

        @wraps(function)
        def remembering(*arguments: *_Arguments) -> _Result:
            return weighed(*arguments)[0]

        return remembering

    return decorate
