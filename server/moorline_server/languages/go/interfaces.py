"""Which Go methods must keep one name: an interface's, and those of the types that implement it unnamed."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from moorline_indexer.languages.go.inference import Inference
from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.typed import Instance
from moorline_indexer.memo import memoised_method
from moorline_server.languages.generic.sites import SURE, Verdict, names_spelled, unsure

# By these, a type implements an interface of the standard library, often with nothing in the code to show it.
STANDARD_METHODS = frozenset("""
    As Close Error Flush Format GoString Header Hijack Is Len Less Lock MarshalBinary MarshalJSON MarshalText MarshalXML
    Pop Push Read ReadAt ReadByte ReadFrom ReadRune RoundTrip Scan Seek ServeHTTP String Swap Unlock UnmarshalBinary
    UnmarshalJSON UnmarshalText UnmarshalXML Unwrap Write WriteAt WriteByte WriteHeader WriteString WriteTo
""".split())  # fmt: skip  # noqa: SIM905
_SAME_TYPES = {"interface{}": "any", "uint8": "byte", "int32": "rune"}
_QUALIFIER = re.compile(r"\w+\.(?!\.)|\s+")


@dataclass(frozen=True)
class _Signature:
    """The types of a method's parameters and results, without their packages."""

    parameters: tuple[str, ...]
    results: tuple[str, ...]


class Interfaces:
    """Compares the method sets of types, for the methods of one name. While parameters change, theirs may differ."""

    def __init__(
        self, inference: Inference, files_naming: Callable[[str], Iterator[ParsedFile]], *, is_changing: bool
    ) -> None:
        self._inference = inference
        self._files_naming = files_naming
        self._is_changing = is_changing

    def implements(self, method: Syntax, wanted: Syntax) -> Verdict | None:
        """Whether one method serves as the one that an interface declares, in its own type or in one that embeds it."""
        if wanted.parent.type != "method_elem" or not (owner := owner_of(self._inference, method)):
            return None
        interface = Instance(wanted.parent.parent)
        needed = self._methods(interface)[0]
        is_exact = self._is_alike(method, wanted, is_changing=self._is_changing)
        if not is_exact and len(needed) == 1 and not any(map(_is_generic, (method, wanted))):
            return None
        verdict = None
        types = [owner]
        for each in types:
            methods, is_whole = self._methods(each)
            if each != owner and methods.get(method.text) != method:
                continue
            others = [(methods.get(name), it) for name, it in needed.items() if name != method.text]
            if all(one for one, _ in others) or not is_whole:
                if is_exact and all(one and self._is_alike(one, other) for one, other in others):
                    return SURE
                if len(_signature(method.parent).results) == len(_signature(wanted.parent).results):
                    verdict = unsure(f"Its type may implement an interface whose {method.text} was changed.")
            types += [it for it in self._embedders(each) if it not in types]
        return verdict

    def _is_alike(self, one: Syntax, other: Syntax, *, is_changing: bool = False) -> bool:
        first = _signature(one.parent)
        second = _signature(other.parent)
        fewer, more = sorted((Counter(first.parameters), Counter(second.parameters)), key=Counter.total)
        return first == second or (is_changing and first.results == second.results and fewer <= more)

    @memoised_method(4_000_000, result_bytes=5_000)
    def _methods(self, owner: Instance) -> tuple[dict[str, Syntax], bool]:
        """By name, and whether those are all."""
        inference = self._inference
        layers = list(inference.layers(owner))
        names = {name for it in layers if isinstance(it, Instance) for name in inference.own_names(it)}
        found = (it.name for name in names for it in inference.member(owner, name, owner.at.file)[:1])
        methods = {it.text: it for it in found if it.parent.type in ("method_declaration", "method_elem")}
        is_defined = len(layers) == 2 and owner.at.type == "type_spec"  # `type Count int` has only its own
        return methods, is_defined or all(isinstance(it, Instance) for it in layers)

    @memoised_method(1_000_000, result_bytes=1_000)
    def _embedders(self, embedded: Instance) -> list[Instance]:
        name = embedded.at.text_in("name")
        alone = re.compile(rf"(?m)[\n{{;]\s*\*?(?:\w+\.)?{re.escape(name)}(?:\[.*\])?\s*(?:$|//|[`;}}])")
        files = (it for it in self._files_naming(name) if alone.search(it.text)) if name else ()
        uses = (it for file in files for it in names_spelled(file, name) if it.type == "type_identifier")
        specs = (next((it for it in use.ancestors() if it.type == "type_spec"), None) for use in uses)
        found = (Instance(it) for it in dict.fromkeys(specs) if it and it != embedded.at)
        return [
            it for it in found if any(getattr(layer, "at", None) == embedded.at for layer in self._inference.layers(it))
        ]


def owner_of(inference: Inference, member: Syntax) -> Instance | None:
    """The type that declares a method or a field: the named one, if it has a name."""
    declaration = member.parent
    if declaration.type == "method_declaration":
        owner = inference.evaluate(next((it.field("type") for it in declaration.children_in("receiver")), None))
        return Instance(owner.at) if isinstance(owner, Instance) else None
    literal = declaration.parent if declaration.type == "method_elem" else declaration.parent.parent
    return Instance(literal.parent if literal.parent.type == "type_spec" else literal)


def _signature(function: Syntax) -> _Signature:
    return _Signature(_types_in(function.field("parameters")), _types_in(function.field("result")))


def _types_in(listed: Syntax | None) -> tuple[str, ...]:
    if listed is None or listed.type != "parameter_list":
        return (_plain(listed),) if listed else ()
    declared = ((it, it.field("type")) for it in listed.children for _ in it.fields("name") or [it])
    return tuple("..." * it.type.startswith("variadic") + _plain(kind) for it, kind in declared if kind)


def _plain(kind: Syntax) -> str:
    if kind.type == "function_type":
        return str(_signature(kind))
    return re.sub("|".join(map(re.escape, _SAME_TYPES)), lambda it: _SAME_TYPES[it[0]], _QUALIFIER.sub("", kind.text))


def _is_generic(method: Syntax) -> bool:
    return "[" in method.parent.text_in("receiver") or bool(method.parent.parent.parent.field("type_parameters"))
