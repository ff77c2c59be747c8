"""What Python's built-in containers and functions give back, as far as that helps to find a definition."""

import builtins
from collections.abc import Callable

from moorline_indexer.languages.python.values import UNKNOWN, Builtin, BuiltinFunction, Values, instances_of, union

MAPPINGS = ("dict", "mapping")
# The names that annotations use, and the container that each is treated as.
ANNOTATED_CONTAINERS = {
    **dict.fromkeys(("dict", "Dict"), "dict"),
    **dict.fromkeys(("Mapping", "MutableMapping", "defaultdict", "DefaultDict", "OrderedDict"), "mapping"),
    **dict.fromkeys(("list", "List"), "list"),
    **dict.fromkeys(("set", "Set"), "set"),
    **dict.fromkeys(("tuple", "Tuple"), "tuple"),
    **dict.fromkeys(("Awaitable", "Future", "Task"), "awaitable"),
    **dict.fromkeys(
        ("Sequence", "MutableSequence", "Iterable", "Iterator", "Generator", "Collection", "frozenset", "deque",
         "AsyncIterable", "AsyncIterator", "AsyncGenerator", "ContextManager", "AbstractContextManager"),
        "iterable",
    ),
}  # fmt: skip
# What Python 3.12 to 3.14 added, since Moorline may run on an older one than the project.
_NEWER_MEMBERS = {
    "int": ("is_integer",), "bool": ("is_integer",), "float": ("from_number",), "complex": ("from_number",),
    "bytearray": ("resize",), "memoryview": ("count", "index"),
}  # fmt: skip
_TEXT: Values = (Builtin("str"),)
_TEXT_METHODS = ("join", "format", "strip", "lstrip", "rstrip", "lower", "upper", "replace", "removeprefix")


def member_names(name: str) -> frozenset[str] | None:
    """The members of a built-in class, or None if `name` is not one."""
    kind = getattr(builtins, name, None)
    return frozenset((*dir(kind), *_NEWER_MEMBERS.get(name, ()))) if isinstance(kind, type) else None


def is_exception(name: str) -> bool:
    kind = getattr(builtins, name, None)
    return isinstance(kind, type) and issubclass(kind, BaseException)


def items_of(container: Builtin) -> Values:
    if container.name == "str":
        return _TEXT
    return union(container.arguments) if container.name == "tuple" and container.arguments else container.argument(0)


def subscript_of(container: Builtin, index: int | None) -> Values:
    if container.name == "tuple" and index is not None and 0 <= index < len(container.arguments):
        return container.arguments[index]
    return container.argument(1) if container.name in MAPPINGS else items_of(container)


def result_of(function: BuiltinFunction, first: Callable[[], Values], items: Callable[[], Values]) -> Values:
    """`first` gives the call's first argument, and `items` what iterating over that gives."""
    name = function.name
    owner = function.owner
    if owner is not None:
        return _method_result(owner, name)
    if name in ("list", "set", "sorted", "reversed", "iter", "tuple"):
        return (Builtin({"list": "list", "sorted": "list", "set": "set"}.get(name, "iterable"), (items(),)),)
    if name == "enumerate":
        return (Builtin("iterable", ((Builtin("tuple", ((Builtin("int"),), items())),),)),)
    if name in ("next", "min", "max"):
        return items()
    if name == "dict":
        copied = tuple(value for value in first() if isinstance(value, Builtin) and value.name == "dict")
        return copied or (Builtin(name),)
    return instances_of((function,)) if member_names(name) else UNKNOWN


def _method_result(owner: Builtin, name: str) -> Values:
    if name == "copy":
        return (owner,)
    if owner.name == "str":
        return _TEXT if name in _TEXT_METHODS else (Builtin("list", (_TEXT,)),) if "split" in name else UNKNOWN
    if owner.name not in MAPPINGS:
        return items_of(owner) if name in ("pop", "popleft") else UNKNOWN
    keys = owner.argument(0)
    values = owner.argument(1)
    views = {"keys": keys, "values": values, "items": (Builtin("tuple", (keys, values)),)}
    if name in views:
        return (Builtin("iterable", (views[name],)),)
    return values if name in ("get", "pop", "setdefault") else UNKNOWN
