"""Whether a member of an untyped receiver must be ours, because nothing else that the program can hold has its name."""

import re
from functools import cached_property

from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding
from moorline_indexer.syntax.parsing import text_of
from moorline_indexer.words import split_name
from moorline_server.languages.python.sites.classes import paths_naming
from moorline_server.languages.python.sites.family import Family
from moorline_server.languages.python.sites.headers import call_site_of, header_of
from moorline_server.languages.python.sites.libraries import Libraries
from moorline_server.languages.python.sites.words import Word, is_field

_UNKNOWN = "The type of its receiver is unknown"


class Namesakes:
    """For one member. Valid until the sources change."""

    def __init__(self, python: PythonResolver, family: Family, binding: Binding) -> None:
        self._python = python
        self._family = family
        self._name = binding.name
        self._is_method = binding.kind == "function" and not any("property" in it for it in binding.decorators)
        self._is_method &= not {"setter", "deleter"}.intersection(binding.decorators)
        self._libraries = Libraries(python)

    def doubt_about(self, word: Word, *, is_often_ours: bool) -> str:
        """Empty if there is none. `is_often_ours` says that the receiver is known to be ours on some paths."""
        name = self._name
        if others := self._family.others:
            return f"{_UNKNOWN}, and {others[0].binding.name} also has a member {name}."
        if is_often_ours:
            return ""
        if self._is_in_a_module:
            return f"{_UNKNOWN}, and a module also has a {name}."
        if not name.startswith("_") and self._libraries.may_have(name, word.module):
            return f"{_UNKNOWN}, and an object of a library may also have a member {name}."
        if self._is_delegated or not self._suits(word):
            return f"{_UNKNOWN}, and it may be an object that gets its members as the program runs."
        return ""

    def _suits(self, word: Word) -> bool:
        """A method must be called as it can be. Any object may be given data, as parsed options and rows are."""
        call = word.parent.parent if is_field(word.parent, "call", "function") else None
        if not self._is_method or call is None:
            is_telling = self._name.startswith("_") or len(split_name(self._name)) > 1 or self._is_method
            return is_telling and not self._is_spelled_as_data
        site = call_site_of(word.module, call)
        headers = (header_of(it) for it in self._family.bindings if it.kind == "function")
        return site is None or any(it and it.accepts(site) for it in headers)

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
