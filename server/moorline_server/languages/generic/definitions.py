"""Tell a definition from a use in a language that is known only by name, and judge the sites of a local name."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from moorline_indexer.languages.generic.resolver import SCOPE, local_named, qualifier_of
from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.resolver import Resolver
from moorline_server.analysis.edits import position_of
from moorline_server.languages.generic import sites
from moorline_server.languages.generic.calls import arguments_after
from moorline_server.languages.generic.sites import SURE, Key, Sites, Verdict, defined, key_of, span_of, unsure
from moorline_server.languages.generic.symbols import SymbolSites, is_a_label, may_be_a_variable, symbol_at
from moorline_server.languages.interface import (
    Check,
    Definition,
    Dependent,
    FunctionHeader,
    Reach,
    Reference,
    SiteState,
)

_IMPORT = re.compile(r"import|use_declaration")  # in any grammar's node types
_AFTER_A_MODULE = re.compile(rb" *(?:\.|::|as\b)")
_CALLEE = re.compile(rb"(\w+?)(?:\.new|<.*>)?\s*\Z")
_CALLEE_BYTES = 200  # it is looked for this far before its arguments
_PASSES_BY_NAME = ("csharp", "kotlin", "php", "ruby", "swift")
_DECLARES_BY_ASSIGNING = ("php", "ruby", "shell")  # so a function's variables of one name are one


def definition_at(resolver: Resolver, path: str, offset: int) -> Definition | None:
    file = resolver.sources.file(path)
    row, column = position_of(file.text, offset)
    if (name := file.name_at(row + 1, column)) is None:
        return None
    found = resolver.at(path).definitions(name).exact
    if any(_IMPORT.search(it.type) for it in islice(name.ancestors(), 1, 5)):
        definition = defined(LocalSites(resolver, name), name, offset, Reach.IMPORT)
        is_bound = not _AFTER_A_MODULE.match(file.source, name.end)
        return replace(definition, targets=frozenset(found)) if definition and is_bound else None
    if Location.of_name(name) not in found:
        return None
    symbol = symbol_at(resolver, name)
    if symbol and not (symbol.is_local and local_named(name, name.text) == name):
        return defined(SymbolSites(resolver, name, symbol), name, offset, Reach.WORKSPACE)
    is_parameter = any("parameter" in it.type for it in islice(name.ancestors(), 3))
    reach = Reach.KEYWORD if is_parameter and file.language.name in _PASSES_BY_NAME else Reach.FILE
    return defined(LocalSites(resolver, name), name, offset, reach)


def references_in(resolver: Resolver, definition: Definition, new: str, path: str, check: Check) -> list[Reference]:
    """With a local name that a string takes in, as Rust's `"{amount}"` does, where the grammar does not show that."""
    found = sites.references_in(resolver, definition, new, path, check)
    file = resolver.sources.file(path)
    for name in filter(None, (file.name_at(it.line, it.column) for it in definition.targets if it.path == path)):
        if definition.reach in (Reach.FILE, Reach.KEYWORD) and (scope := _scope_of(name)):
            taken_in = re.compile(rf"(?<=\{{){re.escape(name.text)}(?=[}}:])|(?<=\$){re.escape(name.text)}\b")
            spans = {it.span() for it in taken_in.finditer(file.text, span_of(name)[1], span_of(scope)[1])}
            spans -= {(it.start, it.end) for it in found}
            found += [Reference(*it, SiteState.UNSURE, f"A string may take in {name.text} here.") for it in spans]
    return found


class LocalSites(Sites):
    """Of a parameter, a local variable, or a name that an import binds."""

    def judge(self, name: Syntax, new: str) -> Verdict | None:
        if is_a_label(name):
            return self._as_a_label(name)
        if name.file.path != self._name.file.path or not (self.is_bare(name) or key_of(name) == key_of(self._name)):
            return None
        if self._identity(name) != self._identity(self._name):
            return None
        return replace(SURE, lead=f"{name.text}: ") if name.parent.type == "shorthand_field_initializer" else SURE

    def dependents(self, file: ParsedFile, old: FunctionHeader, aliases: Iterable[str]) -> Iterator[Dependent]:
        names = (it for it in sites.names_spelled(file, self.spelling) if key_of(it) != key_of(self._name))
        return (sites.as_call(it, SURE) for it in names if self.judge(it, "") and arguments_after(it))

    def scope_at(self, place: Syntax, name: str) -> Syntax | None:
        return (local := local_named(place, name)) and _scope_of(local)

    def is_bare(self, name: Syntax) -> bool:
        is_imported = local_named(self._name, self.spelling) is None
        return qualifier_of(name) is None and not is_a_label(name) and (is_imported or may_be_a_variable(name))

    def _as_a_label(self, name: Syntax) -> Verdict | None:
        """In a call of something that has the name of the parameter's function, or of its class."""
        holders = (it for it in self._name.parent.parent.ancestors() if "parameter" not in it.type)
        owners = [it.text_in("name") for it in holders if it.field("name")]
        listed = next((it for it in name.ancestors() if it.type.endswith(("arguments", "argument_list"))), name)
        callee = _CALLEE.search(name.file.source, max(0, listed.start - _CALLEE_BYTES), listed.start)
        is_ours = callee and callee[1].decode() in owners
        return unsure(f"This may name the parameter of {owners[0]}.") if is_ours else None

    def _identity(self, name: Syntax) -> Key | None:
        if (local := local_named(name, name.text)) is None:
            return None
        scope = _scope_of(local)
        return key_of(scope if scope and name.file.language.name in _DECLARES_BY_ASSIGNING else local)


def _scope_of(local: Syntax) -> Syntax | None:
    scopes = [it for it in local.parent.ancestors() if SCOPE.search(it.type) and "parameter" not in it.type]
    return next(iter(scopes[::-1] if local.file.language.name in _DECLARES_BY_ASSIGNING else scopes), None)
