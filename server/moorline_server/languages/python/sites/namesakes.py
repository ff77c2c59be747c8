"""Whether a member of an untyped receiver must be ours, because nothing else that the program can hold has its name."""

import re
from functools import cached_property

from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding
from moorline_indexer.syntax.parsing import text_of
from moorline_indexer.words import split_name
from moorline_server.languages.interface import CallSite, FunctionHeader
from moorline_server.languages.python.sites.classes import own_bindings, paths_naming
from moorline_server.languages.python.sites.family import Family
from moorline_server.languages.python.sites.headers import PLAIN_DECORATORS, call_site_of, header_of, spreads_a_mapping
from moorline_server.languages.python.sites.libraries import Libraries
from moorline_server.languages.python.sites.words import SURE, Verdict, Word, is_field, unsure

_PLAIN_METHODS = frozenset(it for it in PLAIN_DECORATORS if "property" not in it) - {"setter"}
_UNKNOWN = "The type of its receiver is unknown"


class Namesakes:
    """For one member. Valid until the sources change."""

    def __init__(self, python: PythonResolver, family: Family, binding: Binding) -> None:
        self._python = python
        self._family = family
        self._name = binding.name
        self._is_method = binding.kind == "function" and not any("property" in it for it in binding.decorators)
        self._is_method &= not {"setter", "deleter"}.intersection(binding.decorators)
        self._libraries = Libraries(python, binding.name)
        self.earlier: FunctionHeader | None = None  # the method's header before a change, which calls may still suit

    def verdict(self, word: Word, *, is_often_ours: bool) -> Verdict | None:
        """`is_often_ours` says that the receiver is known to be ours on some paths."""
        name = self._name
        call = word.parent.parent if is_field(word.parent, "call", "function") and self._is_method else None
        site = call and call_site_of(word.module, call)
        site = None if site and spreads_a_mapping(site) else site
        suits = not site or _takes(self._family.bindings, site) or bool(self.earlier and self.earlier.accepts(site))
        others = [it for it in self._family.others if not site or _takes(own_bindings(it, name), site)]
        if others:
            return (
                unsure(f"{_UNKNOWN}, and {others[0].binding.name} also has a member {name}.")
                if suits or is_often_ours
                else None
            )
        if is_often_ours:
            return SURE
        if self._is_in_a_module:
            return unsure(f"{_UNKNOWN}, and a module also has a {name}.")
        if not name.startswith("_") and self._libraries.may_have_it(word.module):
            is_theirs = not suits and self._libraries.is_standard
            return None if is_theirs else unsure(f"{_UNKNOWN}, and an object of a library may also have {name}.")
        if self._is_delegated or not suits or not (call or self._cannot_be_data):
            return unsure(f"{_UNKNOWN}, and it may be an object that gets its members as the program runs.")
        return SURE

    @property
    def _cannot_be_data(self) -> bool:
        """Any object may be given data under any name, as parsed options and rows are."""
        is_telling = self._name.startswith("_") or len(split_name(self._name)) > 1 or self._is_method
        return is_telling and not self._is_spelled_as_data

    @cached_property
    def _is_in_a_module(self) -> bool:
        definition = re.compile(rf"(?m)^(?:(?:async )?def |class )?{self._name}\b *[(:=]")
        return any(map(definition.search, self._texts))

    @cached_property
    def _is_spelled_as_data(self) -> bool:
        """As a key, a keyword or a command's option."""
        data = re.compile(rf"""["'-]{self._name}["']|\b{self._name}=""")
        dashed = self._name.strip("_").replace("_", "-")
        options = paths_naming(self._python.sources, dashed) if "-" in dashed else []
        return any(map(data.search, self._texts)) or any(
            "--" + dashed in self._python.sources.text_of(it) for it in options
        )

    @cached_property
    def _is_delegated(self) -> bool:
        """Whether the member hands its work to one of the same name, as a wrapper of a library's client does."""
        inner = re.compile(rf"self\.\w+\.{self._name}\b")
        return any(it.kind == "function" and inner.search(text_of(it.source)) for it in self._family.bindings)

    @cached_property
    def _texts(self) -> list[str]:
        return [self._python.sources.text_of(it) for it in paths_naming(self._python.sources, self._name)]


def _takes(members: list[Binding], call: CallSite) -> bool:
    """Unless they are all plain methods, and none of them can be called so."""
    are_plain = all(it.kind == "function" and _PLAIN_METHODS.issuperset(it.decorators) for it in members)
    headers = map(header_of, members) if members and are_plain else [None]
    return any(it is None or it.accepts(call) for it in headers)
