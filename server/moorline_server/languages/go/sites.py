"""The sites of a change in Go."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Node

from moorline_indexer.languages.go.resolver import GoResolver
from moorline_indexer.languages.go.scopes import FUNCTIONS, SCOPES, package_of
from moorline_indexer.languages.parsed import ParsedFile, Syntax, TreePoint
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.typed import Declared
from moorline_indexer.memo import memoised_method
from moorline_indexer.words import whole_name
from moorline_server.languages.generic import calls, sites
from moorline_server.languages.generic.sites import (
    SURE,
    Key,
    Sites,
    Verdict,
    as_call,
    as_header,
    defined,
    key_of,
    manual,
    name_at,
    names_spelled,
    unsure,
)
from moorline_server.languages.go.interfaces import STANDARD_METHODS, Interfaces, owner_of
from moorline_server.languages.interface import (
    Check,
    Definition,
    Dependent,
    FunctionHeader,
    Reach,
    Reference,
    SiteState,
)

_METHODS = ("method_declaration", "method_elem")
_MEMBERS = (*_METHODS, "field_declaration")


def definition_at(resolver: Resolver, path: str, offset: int) -> Definition | None:
    name = name_at(resolver, path, offset)
    if "identifier" not in name.type or name.text == "_" or name not in resolver.get(GoResolver).resolve(name).names:
        return None
    if name.parent.type == "import_spec":
        return defined(GoSites(resolver, name), name, offset, Reach.IMPORT)
    is_local = name.type != "field_identifier" and _scope_of(name).type != "source_file"
    return defined(GoSites(resolver, name), name, offset, Reach.FILE if is_local else Reach.WORKSPACE)


def references_in(resolver: Resolver, definition: Definition, new: str, path: str, check: Check) -> list[Reference]:
    """With the name in a declaration's own comment, which by Go's custom starts with it."""
    found = sites.references_in(resolver, definition, new, path, check)
    file = resolver.sources.file(path)
    documented = re.compile(rf"(?m)(?:^[ \t]*//.*\n)++(?=[ \t]*(?:\w+ (?:\(.*?\) )?)?({re.escape(definition.name)})\b)")
    sure = {it.start for it in found if it.state is SiteState.SURE}
    for comment in documented.finditer(file.text) if definition.reach is Reach.WORKSPACE else ():
        name = name_at(resolver, path, comment.start(1))
        if comment.start(1) in sure and name in name.parent.fields("name"):
            words = [Reference(*it.span()) for it in whole_name(name.text).finditer(file.text, *comment.span())]
            found += words[:1] if name.text.islower() else words  # it may also be a plain word
    return found


def called_by(function: Node) -> Node | None:
    """A function that is a value or a type has the name of its variable, field or type."""
    if function.type not in ("func_literal", "function_type") or not (holder := function.parent):
        return calls.called_by(function)
    if holder.type == "expression_list" and holder.named_child_count == 1 and holder.parent:
        left = holder.parent.child_by_field_name("left")
        return left.named_children[0] if left else holder.parent.child_by_field_name("name")
    return holder.child_by_field_name("name") if holder.type not in FUNCTIONS else None


class GoSites(Sites):
    """A method's family is each interface that it serves, and each other type that implements one of those."""

    def __init__(self, resolver: Resolver, name: Syntax) -> None:
        super().__init__(resolver, name)
        self._typed = resolver.get(GoResolver)
        self._is_member = name.type == "field_identifier"

    def judge(self, name: Syntax, new: str) -> Verdict | None:
        verdict = self._judge(name, is_changing=False)
        if verdict is None or name.type.endswith("literal_content"):
            return verdict
        if name.parent.type in _MEMBERS and name.type == "field_identifier":
            if name.text in STANDARD_METHODS and name.parent.type in _METHODS and key_of(name) == key_of(self._name):
                return manual(f"A library may call {name.text} by that name, through one of its interfaces.")
        if self._is_member and any(self._has_member(it, new) for it in self._typed.resolve(name).names):
            return manual(f"This type already has a member {new}.")
        if self._identity(name.file.root) != self._identity(self._name.file.root) and not new[:1].isupper():
            return manual(f"{new} is not exported, so this package cannot reach it.")
        return verdict

    def dependents(self, file: ParsedFile, old: FunctionHeader, aliases: Iterable[str]) -> Iterator[Dependent]:
        for name in names_spelled(file, self.spelling):
            self.check()
            verdict = self._judge(name, is_changing=True) if "identifier" in name.type else None
            parent = name.parent
            if verdict is None or key_of(name) == key_of(self._name):
                continue
            if parent.type in FUNCTIONS and name == parent.field("name"):
                yield as_header(name, verdict, calls.header_of(file.text, parent.node, name.node))
                continue
            if self._name.parent.type == "parameter_declaration":
                verdict = unsure(f"The functions that are passed as {name.text} must change alike.")
            is_selected = parent.type == "selector_expression" and name != parent.first
            whole = parent if is_selected else name
            whole = whole.parent if whole.parent.type == "index_expression" and whole.parent.first == whole else whole
            owner = self._typed.inference.infer(parent.first) if is_selected and self._is_member else None
            if whole.parent.type == "call_expression" and whole == whole.parent.first:
                yield as_call(name, verdict, whole.parent.field("arguments"), int(isinstance(owner, Declared)))
            elif whole.parent.text_in("operator") not in ("==", "!="):
                yield as_call(name, verdict)

    def scope_at(self, place: Syntax, name: str) -> Syntax | None:
        found = self._typed.resolve_at(TreePoint(place, place.start), name).names
        found = self._typed.resolve(place).names if name == place.text else found
        return next((_scope_of(it) if it.file is place.file else place.file.root for it in found), None)

    def is_bare(self, name: Syntax) -> bool:
        parent = name.parent
        is_key = parent.parent.type == "keyed_element" and parent == parent.parent.first
        is_qualified = parent.type == "qualified_type" and name != parent.first
        return name.type in ("identifier", "type_identifier", "package_identifier") and not is_key and not is_qualified

    def _judge(self, name: Syntax, *, is_changing: bool) -> Verdict | None:
        if "identifier" not in name.type:
            is_argument = name.parent.parent.type == "argument_list" and "ByName" in name.parent.parent.parent.text
            return unsure("Reflection may find it by this name.") if self._is_member and is_argument else None
        found = self._typed.resolve(name)
        family = self._family(is_changing)
        if found.names:
            return next((family[key] for it in found.names if (key := self._identity(it)) in family), None)
        if self.is_bare(name):
            return None
        is_key = name.type == "identifier"  # of a literal whose type is not read, and may be a map
        if is_key and any(self._identity(it) in family for it in self._typed.inference.targets(name).names):
            return unsure(f"This is {name.text} if the literal is a map, and a field if it is a struct.")
        may_be_embedded = self._name.type == "type_identifier" and name.type != "type_identifier"
        return self._unknown_receiver() if (self._is_member or may_be_embedded) and not found.is_foreign else None

    @memoised_method(4_000_000, result_bytes=100_000)
    def _family(self, is_changing: bool) -> dict[Key, Verdict]:
        family = {self._identity(self._name): SURE}
        if self._name.parent.type not in _METHODS:
            return family
        interfaces = Interfaces(self._typed.inference, self._files_naming, is_changing=is_changing)
        others = {self._identity(it): it for it in self._methods}
        reached = [it for key, it in others.items() if key in family]
        for method in reached:
            for key, other in others.items():
                if family.get(key) == SURE or key == self._identity(method):
                    continue
                self.check()
                links = [interfaces.implements(other, method), interfaces.implements(method, other)]
                if link := SURE if SURE in links else next(filter(None, links), None):
                    verdict = link if family[self._identity(method)].is_sure else family[self._identity(method)]
                    reached += [other] if key not in family or verdict.is_sure else []
                    family[key] = verdict
        if self.spelling in STANDARD_METHODS:
            doubt = unsure(f"Its {self.spelling} may also implement an interface of a library.")
            family = dict.fromkeys(family, doubt) | {self._identity(self._name): SURE}
        return family

    @cached_property
    def _methods(self) -> list[Syntax]:
        names = (name for file in self._files_naming(self.spelling) for name in names_spelled(file, self.spelling))
        return [it for it in names if it.parent.type in _METHODS and it == it.parent.field("name")]

    def _has_member(self, member: Syntax, name: str) -> bool:
        inference = self._typed.inference
        owner = owner_of(inference, member) if member.type == "field_identifier" else None
        return bool(owner and inference.member(owner, name, member.file))

    def _identity(self, declared: Syntax) -> Key:
        """What is declared once for each platform is one thing. So are an embedded field and its type."""
        package = posixpath.dirname(declared.file.path), package_of(declared.file.root)
        parent = declared.parent
        if (declared.type == "type_identifier" and declared != parent.field("name")) or parent.type == "qualified_type":
            found = self._typed.resolve(declared).names
            return self._identity(found[0]) if found and found[0] != declared else key_of(declared)
        if declared.type == "field_identifier" and (owner := owner_of(self._typed.inference, declared)):
            is_at_the_top = owner.at.type == "type_spec" and _scope_of(owner.at).type == "source_file"
            return (
                *package,
                owner.at.text_in("name") if is_at_the_top else "".join(owner.at.text.split()),
                declared.text,
            )
        if declared.type == "source_file":
            return package
        scope = _scope_of(declared)
        if scope.type == "source_file":
            return key_of(declared) if parent.type == "import_spec" else (*package, declared.text)
        return declared.file.path, scope.start, scope.end, declared.text


def _scope_of(declared: Syntax) -> Syntax:
    """A function's parameters and the variables of its body's own block share one."""
    start = declared.parent.parent if declared.parent.type in (*FUNCTIONS, "type_spec") else declared.parent
    scope = next((it for it in start.ancestors() if it.type in SCOPES), declared.file.root)
    return scope.parent if scope.type == "block" and scope.parent.type in FUNCTIONS else scope
