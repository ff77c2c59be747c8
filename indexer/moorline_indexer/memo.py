"""Memoise a pure function within a bound in bytes. `functools.lru_cache` counts entries, however large each is."""

import sys
from collections.abc import Callable, Hashable
from functools import wraps
from operator import itemgetter
from threading import Lock
from typing import TypeVar, TypeVarTuple

from cachetools import LRUCache, cached

_Arguments = TypeVarTuple("_Arguments")
_Owner = TypeVar("_Owner")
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
        @cached(LRUCache(max_bytes, itemgetter(1)), key=lambda *arguments: arguments, lock=Lock())
        def weighed(*arguments: *_Arguments) -> tuple[_Result, int]:
            size = _ENTRY_BYTES + int((1 + growth) * sum(map(sys.getsizeof, arguments)))
            return function(*arguments), min(size, max_bytes)

        @wraps(function)
        def remembering(*arguments: *_Arguments) -> _Result:
            return weighed(*arguments)[0]

        return remembering

    return decorate


def memoised_method(
    max_bytes: int = 250_000, *, result_bytes: int = 0
) -> Callable[[Callable[[_Owner, *_Arguments], _Result]], Callable[[_Owner, *_Arguments], _Result]]:
    """A decorator, for an object that one thread uses. Its memo goes with it. `result_bytes` is for large results.

    Unlike `cache(self.method)`, it makes no reference cycle, which would keep the object until a full collection.
    """

    def decorate(method: Callable[[_Owner, *_Arguments], _Result]) -> Callable[[_Owner, *_Arguments], _Result]:
        attribute = f"_memo_of_{method.__name__}"

        @wraps(method)
        def remembering(owner: _Owner, /, *arguments: *_Arguments) -> _Result:
            if attribute not in vars(owner):
                vars(owner)[attribute] = LRUCache(max_bytes, itemgetter(1))
            memo: LRUCache[Hashable, tuple[_Result, int]] = vars(owner)[attribute]
            if (entry := memo.get(arguments)) is None:
                size = _ENTRY_BYTES + result_bytes + sum(map(sys.getsizeof, arguments))
                entry = memo[arguments] = method(owner, *arguments), min(size, max_bytes)
            return entry[0]

        return remembering

    return decorate
