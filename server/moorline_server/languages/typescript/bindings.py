"""The sites of a variable, a function, a class, a type or an export: through scopes, imports and re-exports."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.typed import Values
from moorline_indexer.languages.typescript.names import QUALIFIED
from moorline_indexer.languages.typescript.resolver import TypeScriptResolver
from moorline_indexer.languages.typescript.scopes import (
    FUNCTIONS,
    NAMESPACES,
    ONLY_TYPES,
    TYPES,
    bindings_of,
    names_bound_by,
)
from moorline_indexer.syntax.languages import module_path_of
from moorline_server.languages.generic.sites import SURE, Key, Sites, Verdict, key_of, manual, names_spelled, unsure
from moorline_server.languages.interface import Dependent, FunctionHeader
from moorline_server.languages.typescript.calls import constructions, dependent_at, function_named, reaches
from moorline_server.languages.typescript.owners import SHORTHAND, SHORTHAND_PATTERN, may_be_a_key, owners_at

SPECIFIERS = ("import_specifier", "export_specifier")
_BARE = ("identifier", "type_identifier", SHORTHAND, SHORTHAND_PATTERN)
_MODULE_SIGN = re.compile(r"(?m)^(?:import|export)\b|\brequire\(|\bexports\b")


class ScopedSites(Sites):
    """What the judges of TypeScript and JavaScript share."""

    hoists = True

    def __init__(self, resolver: Resolver, name: Syntax) -> None:
        super().__init__(resolver, name)
        self._typed = resolver.get(TypeScriptResolver)

    def scope_at(self, place: Syntax, name: str) -> Syntax | None:
        return next(map(scope_of, declarations_of(place, name)), None)

    def is_bare(self, name: Syntax) -> bool:
        parent = name.parent
        if parent.type in SPECIFIERS:
            is_local = (
                name == parent.field("alias", "name") if parent.type == "import_specifier" else name == parent.first
            )
            return is_local and (parent.type == "import_specifier" or not _source_of(parent))
        is_html = parent.type.startswith("jsx_") and name == parent.field("name") and name.text[0].islower()
        return name.type in _BARE and not is_html and (parent.type not in QUALIFIED or name == parent.first)


class BindingSites(ScopedSites):
    """An import or an export that has no alias takes the new name, and passes it on. One that has an alias keeps it."""

    def __init__(self, resolver: Resolver, name: Syntax, *, is_exported: bool) -> None:
        super().__init__(resolver, name)
        bound = declarations_of(name, name.text) if self.is_bare(name) else []
        self._declarations = bound or [name]
        self._own = set(map(key_of, self._declarations))
        self._is_exported = is_exported
        self._verdicts: dict[tuple[Key, str], Verdict | None] = {}

    def judge(self, name: Syntax, new: str) -> Verdict | None:
        if (key := (key_of(name), new)) not in self._verdicts:
            self._verdicts[key] = None  # files may export from one another in a circle
            self._verdicts[key] = self._judge(name, new)
        return self._verdicts[key]

    def dependents(self, file: ParsedFile, old: FunctionHeader, aliases: Iterable[str]) -> Iterator[Dependent]:
        functions = [it for it in map(function_named, self._declarations) if it]
        callees = functions or [self._name.parent]
        if not functions:
            yield from constructions(self._typed.inference, file, self._name.parent)
        for name in (it for spelling in {self.spelling, *aliases} for it in names_spelled(file, spelling)):
            self.check()
            verdict = self.judge(name, "") if name.text == self.spelling else None
            verdict = SURE if reaches(self._typed.inference, name, callees) else verdict
            if verdict and key_of(name) != key_of(self._name) and not _is_exported_there(name):
                yield from dependent_at(name, verdict, old, functions)

    def _judge(self, name: Syntax, new: str) -> Verdict | None:
        old = self.spelling
        parent = name.parent
        if key_of(name) in self._own:
            return SURE
        if parent.type in SPECIFIERS and name != parent.first:
            return None
        if parent.type in SPECIFIERS and (source := _source_of(parent)):
            verdict = self._as_member(name, self._typed.inference.module(source), new)
            return verdict if parent.field("alias") else self._passed_on(name, verdict, new, f" as {old}")
        if name.type == SHORTHAND_PATTERN and name in declarations_of(name, old):
            verdict = self._as_member(name, owners_at(self._typed.inference, name), new)
            return self._passed_on(name, verdict, new, f": {old}")
        if not self.is_bare(name):
            return self._as_key(name, new)
        if not (verdict := self._in_scope(name, new)):
            return self._as_key(name, new) if name.type == SHORTHAND else None
        if parent.type.startswith("jsx_") and name == parent.field("name") and new[:1].islower():
            return manual(f"A tag in lower case is HTML's, so <{new}> would not be this component.")
        if _is_exported_there(name) and self._is_exported:
            return verdict
        if parent.type == "export_specifier" and not parent.field("alias"):
            return replace(verdict, trail=f" as {old}")
        return replace(verdict, lead=f"{old}: ") if name.type in (SHORTHAND, SHORTHAND_PATTERN) else verdict

    def _in_scope(self, name: Syntax, new: str) -> Verdict | None:
        declarations = declarations_of(name, self.spelling)
        if not declarations:  # a script's top level is global
            found = self._typed.resolve(name)
            if found.names or found.is_foreign:
                return SURE if self._own.intersection(map(key_of, found.names)) else None
            return unsure(f"Nothing in this file says where {name.text} comes from.") if self._is_exported else None
        for declared in declarations:
            is_imported = declared.parent.type == "import_specifier" or declared.type == SHORTHAND_PATTERN
            if key_of(declared) in self._own or (is_imported and self.judge(declared, new) == SURE):
                return SURE
        return None

    def _passed_on(self, name: Syntax, verdict: Verdict | None, new: str, alias: str) -> Verdict | None:
        """Where the new name is taken or the import is in doubt, the old one stays as an alias."""
        is_taken = new and self.is_bare(name) and any(map(self.is_bare, names_spelled(name.file, new)))
        return replace(verdict, trail=alias) if verdict and (is_taken or not verdict.is_sure) else verdict

    def _as_key(self, name: Syntax, new: str) -> Verdict | None:
        if not self._is_exported:
            return None
        if name.parent.type in ("pair", "object", "method_definition"):
            callees = (it.text_in("function") for it in name.ancestors() if it.type == "call_expression")
            is_mock = any(it.lower().endswith("mock") for it in callees) and self._stem in name.file.text
            trail = f": {name.text}" if name.type == SHORTHAND else ""
            return replace(unsure(f"This may stand in for {name.text} in a mock."), trail=trail) if is_mock else None
        return self._as_member(name, owners_at(self._typed.inference, name), new) if may_be_a_key(name) else None

    def _as_member(self, name: Syntax, owners: Values, new: str) -> Verdict | None:
        inference = self._typed.inference
        found = [[it.name for it in inference.find_member(owner, self.spelling)] for owner in owners]
        are_ours = [any(self._exports_it(it, new) for it in some) for some in found if some]
        if any(are_ours):
            return SURE if all(are_ours) else unsure(f"This may also be another {self.spelling}.")
        if are_ours or inference.is_foreign(owners) or not self._is_exported:
            return None
        if name.parent.type in SPECIFIERS:
            return unsure(f"The module that this takes {self.spelling} from was not found.")
        return self._unknown_receiver() if self._stem in name.file.text or not self._is_also_a_member else None

    def _exports_it(self, name: Syntax, new: str) -> bool:
        is_passed_on = _is_exported_there(name) or name.type == SHORTHAND_PATTERN
        return key_of(name) in self._own or (is_passed_on and self.judge(name, new) == SURE)

    @cached_property
    def _stem(self) -> str:
        """What an import of the definition's file spells."""
        return "/" + posixpath.basename(module_path_of(self._name.file.path))

    @cached_property
    def _is_also_a_member(self) -> bool:
        return any(it.symbol.owner for it in self._sources.symbols_named(self.spelling))


def declarations_of(place: Syntax, name: str) -> list[Syntax]:
    """All in the nearest scope that binds the name. A value hides no type, and a type no value."""
    is_type = place.type == "type_identifier" and place.parent.type not in TYPES
    for found in bindings_of(name, place):
        kinds = {it.parent.type for it in found}
        may_be_type = any(it in TYPES or "import" in it for it in kinds)
        may_be_value = not kinds <= ONLY_TYPES or place.type == "type_identifier" or place.parent.type in SPECIFIERS
        if may_be_type if is_type else may_be_value or place.parent.type == "export_statement":
            return scope_of(found[0]).derived(names_bound_by)[name]
    return []


def scope_of(declared: Syntax) -> Syntax:
    """A `var` is bound by its block and by its function, and belongs to the outer one."""
    scopes = [it for it in declared.ancestors() if declared in it.derived(names_bound_by).get(declared.text, ())]
    return scopes[-1] if scopes else declared.file.root


def is_exported(name: Syntax) -> bool:
    """Whether another file may reach what a scope binds."""
    scope = scope_of(name)
    if scope.type != "program":
        return scope.parent.type in NAMESPACES or bool(scope.parent.child("global"))
    for use in names_spelled(name.file, name.text):
        around = [*takewhile(lambda it: it.type not in ("statement_block", "class_body"), use.ancestors())]
        is_in_a_function = any(it.type in FUNCTIONS and it.field("name") != use for it in around)
        if around[-1] == scope and not is_in_a_function and around[-2].text.startswith(("export", "module.exports")):
            return True
    return not _MODULE_SIGN.search(name.file.text)


def is_commonjs_export(name: Syntax) -> bool:
    """For the `a` of `exports.a = 1` or of `module.exports = { a: 1 }`."""
    parent = name.parent
    if parent.type == "member_expression":
        return parent.text_in("object") in ("exports", "module.exports") and parent.parent.field("left") == parent
    literal = parent if name.type == SHORTHAND else parent.parent if name == parent.field("key", "name") else name
    return literal.type == "object" and literal.parent.text_in("left") == "module.exports"


def _is_exported_there(name: Syntax) -> bool:
    """Whether it is both the name of an export, and a use of what is exported."""
    if name.parent.type == "export_specifier":
        return not name.parent.field("alias")
    return name.type == SHORTHAND and is_commonjs_export(name)


def _source_of(specifier: Syntax) -> Syntax | None:
    return next(filter(None, (it.field("source") for it in specifier.ancestors())), None)
