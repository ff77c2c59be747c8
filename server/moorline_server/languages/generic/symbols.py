"""The sites of a function, a type or a member in a language that is known only by name.

A use of a member is sure only where the code spells out its receiver's type, or that type is the one around it.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from moorline_indexer.languages.generic.resolver import HAS_IMPLICIT_THIS, OWN_OBJECT, local_named, qualifier_of
from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.memo import memoised_method
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.words import names_in
from moorline_server.languages.generic.calls import arguments_after, header_of
from moorline_server.languages.generic.overloads import chosen, declared_type, parameter_types
from moorline_server.languages.generic.sites import (
    SURE,
    Key,
    Sites,
    Verdict,
    as_call,
    as_header,
    key_of,
    manual,
    names_spelled,
    unsure,
)
from moorline_server.languages.interface import Dependent, FunctionHeader

_TYPE = re.compile(
    r"(?:class|interface|enum|record|struct|trait|object|protocol|impl)(?:_declaration|_item|_specifier)?"
)
_TYPE_ARGUMENTS = re.compile(r"<[^<>]*(?:<[^<>]*>[^<>]*)*>|\(.*?\)|@\w+", re.DOTALL)
_OTHER_CONSTRUCTOR = re.compile(rb"\b(?:this|super|base)(?=\s*\()")
_A_LIBRARYS_TYPE = re.compile(r"[A-Z]\w\w|std$")  # a shorter name is a type parameter
_LABELLED = ("argument", "value_argument", "value_argument_label", "field", "pair", "field_initializer")
_OVERLOADS = ("cpp", "csharp", "java", "kotlin", "swift")
_REOPENS_TYPES = ("c", "csharp", "ruby", "rust", "swift")  # one type's members may stand in several files
_BASES = ("super", "base", "parent")


@dataclass(frozen=True)
class _Declaration:
    name: Syntax
    symbol: Symbol
    lineage: frozenset[str]  # the name of the type that has it, and those of all that this extends

    @property
    def owner(self) -> str:
        return self.symbol.owner.rpartition(".")[2]

    @property
    def is_constructor(self) -> bool:
        return self.owner == self.symbol.name

    def constructs(self, other: "_Declaration") -> bool:
        return self.is_constructor and self.symbol.owner == other.symbol.qualified


class SymbolSites(Sites):
    """A method's family is its overrides and what it overrides. Its overloads are other definitions."""

    def __init__(self, resolver: Resolver, name: Syntax, symbol: Symbol) -> None:
        super().__init__(resolver, name)
        self._symbol = symbol
        self._is_member = bool(symbol.owner) and symbol.kind != "class" and not self._own.is_constructor
        self._old: FunctionHeader | None = None  # while its parameters change

    def judge(self, name: Syntax, new: str) -> Verdict | None:
        if name.file.name_at(*name.position) != name:
            return unsure("A symbol or a string may name it.") if self._is_member else None
        if key_of(name) == key_of(self._name):
            return self._own_verdict()
        if key_of(name) in self._declarations:
            return self._family.get(key_of(name))
        is_variable = may_be_a_variable(name) and qualifier_of(name) is None and not _is_a_key(name)
        if is_variable and local_named(name, name.text):
            return None
        verdict = self._as_a_member(name) if self._is_member else self._as_a_global(name)
        if verdict and is_variable and local_named(name, new):
            return manual(f"Another {new} is in scope here.")
        namesakes = (it.symbol for it in self._sources.symbols_named(new)) if verdict and new else ()
        if any(it.owner == self._symbol.owner and it.kind == self._symbol.kind for it in namesakes):
            return unsure(f"There is already a {new}, which this may then mean.")
        return verdict

    def dependents(self, file: ParsedFile, old: FunctionHeader, aliases: Iterable[str]) -> Iterator[Dependent]:
        self._old = old
        is_made = self._own.is_constructor or self._symbol.kind == "class"
        for name in names_spelled(file, self.spelling):
            self.check()
            listed = arguments_after(name)
            is_import = self._resolver.at(file.path).role_of(name) == "import"
            if key_of(name) == key_of(self._name) or is_import or not (verdict := self.judge(name, "")):
                continue
            if key_of(name) in self._declarations:
                function = next((it for it in islice(name.ancestors(), 4) if it.field("parameters")), None)
                if function and (not is_made or name.file.language.family == "c"):
                    yield as_header(name, verdict, header_of(file.text, function.node, name.node))
            elif listed and is_made:
                yield from self._as_a_construction(name, listed, verdict)
            elif not is_made:
                has_receiver = "self" in self._name.parent.text_in("parameters") and name.line_before.endswith("::")
                yield as_call(name, verdict, listed, skipped=int(has_receiver))
        for match in _OTHER_CONSTRUCTOR.finditer(file.source) if is_made else ():
            keyword = file.node_at(match.start())
            named = next(_types_around(keyword), [])
            is_ours = self.spelling in (named[:1] if keyword.text == "this" else named[1:])
            if is_ours and (listed := arguments_after(keyword)):
                yield from self._as_a_construction(keyword, listed, SURE)

    def _own_verdict(self) -> Verdict:
        path = self._name.file.path
        if path.endswith(".java") and posixpath.basename(path) == f"{self.spelling}.java":
            return manual("Its file must be given the new name too.")
        overrides = re.search(r"(?i)\boverride\b", self._name.parent.text.partition("{")[0])
        bases = (it for key, it in self._declarations.items() if key in self._family and it.owner != self._own.owner)
        if overrides and not any(it.owner in self._own.lineage for it in bases):
            return manual(f"It overrides a library's {self.spelling}, which keeps that name.")
        return SURE

    def _as_a_global(self, name: Syntax) -> Verdict | None:
        found = self._resolver.at(name.file.path).definitions(name)
        visible = [it for it in self._declarations.values() if Location.of_name(it.name) in found.places]
        if is_a_label(name) or not (verdict := self._among(visible, name, are_overloads=bool(found.exact))):
            return None
        is_on_a_value = name.line_before.rstrip().endswith((".", "->")) and self._symbol.kind != "class"
        return verdict if found.exact and not is_on_a_value else unsure(f"This may be another {name.text}.")

    def _as_a_member(self, name: Syntax) -> Verdict | None:
        qualifier = qualifier_of(name)
        language = name.file.language
        is_function = self._symbol.kind in ("method", "function")
        if language.name == "java" and is_function != bool(arguments_after(name) or name.line_before.endswith("::")):
            return None
        made = next((it.text_in("name") for it in islice(name.ancestors(), 4) if it.type.startswith("struct_")), "")
        if made and qualifier is None and (_is_a_key(name) or name.type == "field_identifier"):
            verdict = self._in_types(name, [next(_types_around(name), []) if made == "Self" else names_in(made)[-1:]])
            return replace(verdict, trail=f": {name.text}") if verdict and _is_shorthand(name) else verdict
        if is_a_label(name):
            return None if is_function else self._unknown_receiver()
        if qualifier in (*OWN_OBJECT, *_BASES):
            return self._in_types(name, islice(self._types_at(name), 1))
        if qualifier is None:
            verdict = self._in_types(name, self._types_at(name)) if language.family in HAS_IMPLICIT_THIS else None
            is_imported = language.family in HAS_IMPLICIT_THIS or name.parent.type == "use_list"
            is_another = any(it.name.file.path == name.file.path for it in self._declarations.values())
            may_be = is_imported and not is_another and self._own.owner in name.file.text
            return verdict or (unsure(f"This may be the {name.text} of {self._own.owner}.") if may_be else None)
        types = self._types_of(name, qualifier)
        return self._unknown_receiver() if types is None else self._in_types(name, [types])

    def _types_of(self, name: Syntax, qualifier: str) -> list[str] | None:
        """The type of the receiver before a name: none for a library's, and None if the code does not spell it out."""
        if not qualifier:
            return None
        receiver = name.file.node_at(name.file.source.rfind(qualifier.encode(), 0, name.start))
        written = [qualifier]
        if not self._classes(qualifier) and (local_named(receiver, qualifier) or not qualifier[0].isupper()):
            is_own = qualifier_of(receiver) in (None, *OWN_OBJECT)
            found = self._resolver.at(name.file.path).definitions(receiver).exact if is_own else ()
            declared = next((self._sources.file(it.path).name_at(it.line, it.column) for it in found), None)
            written = names_in(declared_type(declared)) if declared else []
        ours = [it for it in written if self._classes(it)]
        if not ours:
            return [] if any(map(_A_LIBRARYS_TYPE.match, written)) else None
        homes = {path for path, _ in self._classes(ours[0])}
        is_plain = len(homes) == 1 or name.file.path in homes or name.file.language.family in _REOPENS_TYPES
        is_wrapped = any(map(_A_LIBRARYS_TYPE.match, written[: written.index(ours[0])]))  # as in `Box<Bed>`
        return ours[:1] if is_plain and not is_wrapped else None

    def _in_types(self, name: Syntax, types: Iterable[list[str]]) -> Verdict | None:
        """By the first of them that has a member of that name."""
        for lineage in map(self._lineage, map(tuple, types)):
            if visible := [it for it in self._declarations.values() if it.owner in lineage]:
                here = [it for it in visible if it.name.file.path == name.file.path or it.owner != self._own.owner]
                is_split = len({it.symbol.owner for it in visible if it.owner == self._own.owner}) > 1
                return self._among(here if is_split and here else visible, name, are_overloads=True)
        return None

    def _among(self, visible: list[_Declaration], name: Syntax, *, are_overloads: bool) -> Verdict | None:
        ours = [it for it in visible if key_of(it.name) in self._family]
        rivals = [it.name for it in visible if it not in ours and it.symbol.kind == self._symbol.kind]
        if not ours:
            return None
        verdict = self._family[key_of(ours[0].name)]
        listed = arguments_after(name)
        is_ours = not rivals or (chosen(listed, self._name, rivals, self._old) if listed and are_overloads else None)
        return unsure(f"This may be another {name.text}.") if is_ours is None else verdict if is_ours else None

    def _as_a_construction(self, name: Syntax, listed: Syntax, verdict: Verdict) -> Iterator[Dependent]:
        others = (it for key, it in self._declarations.items() if it.is_constructor and key != key_of(self._name))
        rivals = [it.name for it in others if it.symbol.owner == self._symbol.owner]
        if (is_ours := chosen(listed, self._name, rivals, self._old) if rivals else True) is not False:
            yield as_call(name, verdict if is_ours else unsure("This may call another constructor."), listed)

    @cached_property
    def _own(self) -> _Declaration:
        return self._declaration(self._name, self._symbol)

    @cached_property
    def _declarations(self) -> dict[Key, _Declaration]:
        """All that have the name."""
        sources = self._sources
        family = self._name.file.language.family
        stored = (it for it in sources.symbols_named(self.spelling) if sources.language_of(it.path).family == family)
        names = ((sources.file(it.path).name_at(it.symbol.line, it.symbol.column), it.symbol) for it in stored)
        return {key_of(name): self._declaration(name, symbol) for name, symbol in names if name}

    @cached_property
    def _family(self) -> dict[Key, Verdict]:
        family = {key_of(self._name): SURE}
        reached = [self._own]
        for known in reached:
            for key, other in self._declarations.items():
                if key not in family and self._are_one(known, other):
                    family[key] = SURE
                    reached.append(other)
        return family

    def _are_one(self, one: _Declaration, other: _Declaration) -> bool:
        """A type and its constructors, a prototype and its function, or a method and its override."""
        family = one.name.file.language.family
        is_reachable = one.name.file.path == other.name.file.path or family in _REOPENS_TYPES
        is_split = one.name.file.path != other.name.file.path
        if is_reachable and (one.constructs(other) or other.constructs(one)):
            return True
        if one.symbol.qualified == other.symbol.qualified and (family == "c" or one.lineage == other.lineage):
            is_private = any(it.symbol.signature.startswith("static ") and not it.owner for it in (one, other))
            is_apart = not is_reachable or (is_split and (is_private or family == "rust"))
            return not is_apart and self._have_one_signature(one, other, may_differ=family == "c")
        are_methods = all(it.symbol.kind in ("method", "function") and it.lineage for it in (one, other))
        is_related = one.owner in other.lineage - {other.owner} or other.owner in one.lineage - {one.owner}
        return are_methods and is_related and self._have_one_signature(one, other, may_differ=True)

    def _have_one_signature(self, one: _Declaration, other: _Declaration, *, may_differ: bool) -> bool:
        """Types differ where one is generic or has just been changed. Then it must be the only one that could match."""
        first, second = (parameter_types(it.name) for it in (one, other))
        if one.name.file.language.name not in _OVERLOADS or first == second:
            return True
        counts = {len(first), *([len(self._old.parameters)] if self._old else [])}
        beside = {parameter_types(it.name) for it in self._declarations.values() if it.owner == one.owner} - {first}
        is_generic = any(re.search(r"\b[A-Z]\w?\b", it) for it in (*first, *second))
        shares_types = set(first) <= set(second) or set(second) <= set(first)
        is_changed = self._old is not None and one is self._own and shares_types
        is_taken = second in beside and one.owner != other.owner
        return may_differ and len(second) in counts and (is_generic or is_changed) and not is_taken

    def _declaration(self, name: Syntax, symbol: Symbol) -> _Declaration:
        types = (*next(_types_around(name.parent.parent), []), *names_in(symbol.owner)[-1:])
        return _Declaration(name, symbol, self._lineage(types if symbol.owner else ()))

    def _types_at(self, name: Syntax) -> Iterator[list[str]]:
        """Those around a name, also in a method that stands outside its type."""
        yield from _types_around(name)
        line = name.position[0]
        around = (it for it in self._sources.symbols_of(name.file.path) if it.start_line <= line <= it.end_line)
        yield from (names_in(it.owner)[-1:] for it in around if it.owner)

    @memoised_method()
    def _lineage(self, names: tuple[str, ...]) -> frozenset[str]:
        found = list(dict.fromkeys(names))
        for name in found:
            headers = (symbol.signature for _, symbol in self._classes(name))
            found += {it for header in headers for it in _types_named(header)}.difference(found)
        return frozenset(found)

    @memoised_method(result_bytes=1_000)
    def _classes(self, name: str) -> list[tuple[str, Symbol]]:
        return [(it.path, it.symbol) for it in self._sources.symbols_named(name) if it.symbol.kind == "class"]


def symbol_at(resolver: Resolver, name: Syntax) -> Symbol | None:
    symbols = resolver.sources.symbols_of(name.file.path)
    return next((it for it in symbols if (it.line, it.column) == name.position), None)


def is_a_label(name: Syntax) -> bool:
    """For the name of an argument or a key, as in `pay(amount: 1)` and `new Order { Amount = 1 }`."""
    is_inside = name.parent.type in _LABELLED or name.parent.parent.type == "initializer_expression"
    return is_inside and re.match(rb"\s*(?::(?!:)|=(?!=))", name.file.source[name.end : name.end + 8]) is not None


def _is_shorthand(name: Syntax) -> bool:
    return "shorthand" in name.parent.type + name.type


def _is_a_key(name: Syntax) -> bool:
    return is_a_label(name) or _is_shorthand(name)


def may_be_a_variable(name: Syntax) -> bool:
    """Java and PHP keep variables and functions apart."""
    if name.file.language.name == "php":
        return name.parent.type == "variable_name"
    is_called = arguments_after(name) or name.parent.type == "method_declaration"
    is_method = name.file.language.name == "java" and is_called
    return not is_method and name.type not in ("field_identifier", "type_identifier") and "string" not in name.type


def _types_around(node: Syntax) -> Iterator[list[str]]:
    """For each, innermost first: its name, and those of what it extends. An anonymous class has only the latter."""
    for holder in node.ancestors():
        body = holder.field("body") or holder.child("class_body")
        if body and body.holds(node) and (_TYPE.fullmatch(holder.type) or body.type == "class_body"):
            yield _types_named(holder.file.source[holder.start : body.start].decode())


def _types_named(header: str) -> list[str]:
    return [it for it in names_in(_TYPE_ARGUMENTS.sub(" ", header)) if not it.islower()]
