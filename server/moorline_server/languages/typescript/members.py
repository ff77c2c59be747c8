"""The sites of a property or a method.

Names that must be spelled alike are linked: a use with its declarations, an override with its base, the key of an
object with the type that is expected of it. The definition's family is all that it is linked with, however indirectly.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.languages.typed import UNKNOWN, Declared, Instance, Unknown, Value, Values, union
from moorline_indexer.languages.typescript.builtins import is_builtin
from moorline_indexer.languages.typescript.scopes import CLASSES, FUNCTIONS, is_javascript
from moorline_server.languages.generic.sites import SURE, Key, Verdict, families, key_of, manual, names_spelled, unsure
from moorline_server.languages.interface import Dependent, FunctionHeader
from moorline_server.languages.typescript.bindings import ScopedSites, declarations_of, is_exported, scope_of
from moorline_server.languages.typescript.calls import dependent_at, function_named
from moorline_server.languages.typescript.owners import (
    SHORTHAND,
    SHORTHAND_PATTERN,
    declarer_of,
    expected_at,
    may_be_a_key,
    owners_at,
    receivers_of,
    supertypes,
)

_INHERITS_AND_IMPLEMENTS = re.compile(rb"\bextends\b[^{};]*\b(implements)\b")
_SURE_RECEIVERS = ("this", "super")


@dataclass
class _Occurrence:
    """One name that is spelled as the member is."""

    links: list[Syntax]  # the declarations in the workspace that it must agree with
    members: list[dict[str, list[Syntax]]] = field(default_factory=list)  # of its owners
    declarer: Declared | Instance | None = None  # if it declares the member, of what may be taken for another type
    is_open: bool = False  # its owner is not known
    is_a_librarys: bool = False
    doubt: str = ""  # why its links may not hold


class MemberSites(ScopedSites):
    """A type that only has the same shape as one of the family is unsure, since TypeScript takes one for the other."""

    def judge(self, name: Syntax, new: str) -> Verdict | None:
        key = key_of(name)
        verdict = self._verdicts.get(key)
        if verdict and any(new in it for it in self._occurrences[key].members):
            return manual(f"This type already has a member {new}.")
        if key == key_of(self._name) or not self.is_bare(name):
            return verdict
        # A parameter may be a property too, and a pattern that is itself renamed renames its variable.
        declared = [it for it in declarations_of(name, name.text) if it != name]
        bound = (it for it in declared if declarer_of(it) or key_of(it) == key_of(self._name))
        value = next((self._verdicts.get(key_of(it)) for it in bound), None)
        if name.type not in (SHORTHAND, SHORTHAND_PATTERN) or verdict == value:
            return verdict or value
        if value and not (verdict and verdict.is_sure):
            return replace(value, lead=f"{name.text}: ")
        return verdict and replace(verdict, trail=f": {name.text}")

    def dependents(self, file: ParsedFile, old: FunctionHeader, aliases: Iterable[str]) -> Iterator[Dependent]:
        declarer = declarer_of(self._name)
        own = next(supertypes(self._typed.inference, declarer))[1].get(self.spelling, []) if declarer else []
        functions = [it for it in map(function_named, own or [self._name]) if it]
        for name in names_spelled(file, self.spelling):
            if (verdict := self._verdicts.get(key_of(name))) and key_of(name) != key_of(self._name):
                yield from dependent_at(name, verdict, old, functions)

    def is_declared_elsewhere(self) -> bool:
        """For an object's key, whether a type says how it must be spelled."""
        occurrence = self._read(self._name)
        links = occurrence.links if occurrence else []
        declarers = [declarer_of(it) for it in links if key_of(it) != key_of(self._name)]
        is_typed = any(it is None or it.at.type != "object" for it in declarers)
        return is_typed or bool(occurrence and occurrence.is_a_librarys)

    @cached_property
    def _occurrences(self) -> dict[Key, _Occurrence]:
        names = (name for file in self._files_naming(self.spelling) for name in names_spelled(file, self.spelling))
        return {key_of(name): found for name in names if (found := self._read(name))}

    @cached_property
    def _verdicts(self) -> dict[Key, Verdict]:
        occurrences = self._occurrences
        links = ([key, *map(key_of, it.links)] for key, it in occurrences.items() if not it.doubt)
        groups = families([[key_of(self._name)], *links, *self._inherited_implementations()])
        ours = [occurrences[it] for it in groups[0] if it in occurrences]
        overrides_a_library = any(it.is_a_librarys and it.declarer for it in ours)
        reason = f"A library also has this {self.spelling}, and goes on using that name."
        verdicts = dict.fromkeys(groups[0], unsure(reason) if overrides_a_library else SURE)
        shapes = [self._shape_of(it) for it in _declarers(ours)]
        for group in groups[1:]:
            theirs = [occurrences[it] for it in group if it in occurrences]
            if verdict := self._as_a_stranger(theirs, shapes):
                verdicts |= dict.fromkeys(group, verdict)
        for key, it in occurrences.items():
            if it.doubt and any(key_of(link) in verdicts for link in it.links):
                verdicts[key] = unsure(it.doubt)
            elif it.doubt and it.is_open:
                verdicts[key] = self._unknown_receiver()
            if key in verdicts and it.is_a_librarys:
                verdicts[key] = manual(reason)
        return {key: verdict for key, verdict in verdicts.items() if key in occurrences}

    def _as_a_stranger(self, group: list[_Occurrence], shapes: list["_Shape"]) -> Verdict | None:
        if any(it.is_a_librarys for it in group):
            return None
        if declarers := _declarers(group):
            theirs = map(self._shape_of, declarers)
            if any(one.may_be(other) or other.may_be(one) for one in theirs for other in shapes):
                return unsure(f"Its type has the same shape as the one whose {self.spelling} was changed.")
            is_untyped = not shapes and declarers[0].at.type == "object"
            return self._unknown_receiver() if is_untyped else None
        return self._unknown_receiver() if any(it.is_open for it in group) else None

    def _read(self, name: Syntax) -> _Occurrence | None:
        self.check()
        inference = self._typed.inference
        declarer = declarer_of(name)
        if declarer and declarer.at.type == "object":
            return self._as_key(declarer)
        if declarer:
            return replace(self._linked((declarer,)), declarer=declarer)
        if name.text.startswith("#"):
            classes = (Instance(it) for it in name.ancestors() if it.type in CLASSES)
            return self._linked(tuple(value for it in classes for value in (it, Declared(it.at))))
        if name.type == "identifier" and (
            listed := next((it for it in name.ancestors() if it.type == "enum_body"), None)
        ):
            return self._linked((Declared(listed.parent),)) if self.is_bare(name) else None
        if not may_be_a_key(name):  # a template reaches its component's members by their bare names
            is_free = name.file.language.name == "vue" and self.is_bare(name) and not declarations_of(name, name.text)
            found = self._typed.resolve(name).names if is_free else ()
            return _Occurrence(list(found), is_open=not found) if is_free else None
        owners = owners_at(inference, name)
        occurrence = self._linked(owners)
        if name.parent.type == "jsx_attribute":
            occurrence.links += self._keys_in_patterns(name.parent.parent)
        receiver = name.parent.field("object")
        if receiver is None or receiver.text in _SURE_RECEIVERS:
            return occurrence
        tests = _tests_of(receiver)
        if not occurrence.links and not occurrence.is_a_librarys:
            tested = (inference.infer(it.field("right")) for it in tests if it.text_in("operator") == "instanceof")
            narrowed = self._linked(inference.constructed(union(tested), receiver, ()))
            return narrowed if narrowed.links else occurrence
        declarers = {key_of(it.links[0]) for it in map(self._linked, zip(owners)) if it.links} if tests else ()
        if len(declarers) > 1 or (is_javascript(name) and UNKNOWN[0] in owners and ".prototype" not in receiver.text):
            occurrence.doubt = f"This may be the {self.spelling} of another type."
            occurrence.is_open = UNKNOWN[0] in owners
        return occurrence

    def _as_key(self, literal: Declared | Instance) -> _Occurrence:
        inference = self._typed.inference
        places = _destinations(literal.at)
        wanted = union(expected_at(inference, it) for it in places or ())
        expected = self._linked(tuple(it for it in wanted if not self._is_another_case(it, literal.at)))
        occurrence = self._linked((literal,))
        occurrence.links += [*expected.links, *(key for it in places or () for key in self._keys_in_patterns(it))]
        occurrence.members += expected.members
        occurrence.is_a_librarys = expected.is_a_librarys
        occurrence.declarer = literal if places is None or UNKNOWN[0] in wanted else None
        return occurrence

    def _linked(self, owners: Values) -> _Occurrence:
        inference = self._typed.inference
        members = [names for owner in owners for _, names in supertypes(inference, owner)]
        found = [it for names in members for it in names.get(self.spelling, ())]
        links = [it for it in found if is_in_workspace(it.file.path) and not is_builtin(it)]
        is_open = not found and not inference.is_foreign(owners)
        return _Occurrence(links, members, is_open=is_open, is_a_librarys=len(links) < len(found))

    def _keys_in_patterns(self, passed: Syntax) -> Iterator[Syntax]:
        """Those that take the member out of an argument, as in `function Pool({ depth })`."""
        for parameter in receivers_of(self._typed.inference, passed):
            pattern = parameter.field("pattern", "left") or parameter
            keys = (it.field("key", "left") or it for it in pattern.children if pattern.type == "object_pattern")
            yield from (it for it in keys if it.text == self.spelling and is_in_workspace(it.file.path))

    def _is_another_case(self, expected: Value, literal: Syntax) -> bool:
        """Whether a key such as `kind: "square"` rules out this part of a union."""
        for pair in (it for it in literal.children if (value := it.field("value")) and value.type == "string"):
            for member in self._typed.inference.find_member(expected, pair.text_in("key")):
                tag = re.fullmatch(r""":\s*['"]([^'"]*)['"]""", member.name.parent.text_in("type"))
                if tag and tag[1] != pair.text_in("value")[1:-1]:
                    return True
        return False

    def _inherited_implementations(self) -> Iterator[list[Key]]:
        """In `class Pond extends Basin implements Pool {}`, Basin's members are Pool's, though it spells none."""
        declarers = (it.declarer.at for it in self._occurrences.values() if it.declarer)
        named = {it.text_in("name") for it in declarers if it.type != "object" and it.type not in CLASSES} - {""}
        for file in {file for name in named for file in self._files_naming(name)}:
            for match in _INHERITS_AND_IMPLEMENTS.finditer(file.source):
                if (declaration := file.node_at(match.start(1)).parent.parent.parent).type in CLASSES:
                    yield list(map(key_of, self._linked((Instance(declaration),)).links))

    def _shape_of(self, declarer: Declared | Instance) -> "_Shape":
        origins = list(self._typed.inference.origins(declarer))
        members = {name: found[0] for _, table in reversed(origins) for name, found in table.names.items()}
        required = {name for name, it in members.items() if not it.parent.child("?")}
        is_open = declarer.at.type == "object" and any(isinstance(it, Unknown) for it, _ in origins)
        return _Shape(declarer.at.type, set(members), required or set(members), is_open)


@dataclass(frozen=True)
class _Shape:
    """The names of a type's or an object's members."""

    kind: str  # of its node
    names: set[str]
    required: set[str]  # all of them, where all are optional
    is_open: bool  # something unknown is spread into it

    def may_be(self, other: "_Shape") -> bool:
        """Whether it can be passed as the other. An object may also be a part of it, as in a test or an update."""
        is_part = self.kind == "object" and self.names <= other.names
        takes_any = other.kind in ("interface_declaration", "object_type") or self.kind == "object"
        return is_part or (takes_any and other.required <= self.names and other.kind != "enum_declaration")


def _declarers(group: list[_Occurrence]) -> list[Declared | Instance]:
    """The types among them, or else the objects."""
    found = [it.declarer for it in group if it.declarer]
    return [it for it in found if it.at.type != "object"] or found


def _destinations(literal: Syntax) -> list[Syntax] | None:
    """Where an object is handed on: at its own place, or where its variable is used. None if that is exported."""
    holder = literal.parent.parent if literal.parent.text.endswith(" as const") else literal.parent
    name = holder.field("name") if holder.type == "variable_declarator" and not holder.field("type") else None
    if name is None or name.type != "identifier" or "@type" in holder.parent.parent.text[: holder.start][-200:]:
        return [literal]
    if is_exported(name):
        return None
    scope = scope_of(name)
    uses = (it for it in names_spelled(name.file, name.text) if it != name and scope.holds(it))
    return [it for it in uses if it.parent.type != "member_expression" and name in declarations_of(it, it.text)]


def _tests_of(receiver: Syntax) -> list[Syntax]:
    """The conditions above it, in its function, that may have narrowed its type."""
    function = next((it for it in receiver.ancestors() if it.type in FUNCTIONS and it.type != "arrow_function"), None)
    source = receiver.file.source
    spelled = re.escape(receiver.text.encode())
    test = re.compile(
        rb"\b%b (instanceof)\b|\b%b\.\w+ *(?:[=!]==?|\) *\{\s*case)|(?:\bis\w+\(| in )%b\b" % (3 * (spelled,))
    )
    found = test.finditer(source, function.start if function else 0, receiver.start)
    return [receiver.file.node_at(max(it.start(), it.start(1))).parent for it in found]
