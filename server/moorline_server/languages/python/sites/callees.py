"""A function with its overloads and overrides, and which calls reach them."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from moorline_indexer.languages.python.fixtures import fixture_for
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding, Module
from moorline_indexer.languages.python.values import Class, Function, Instance, Unknown, Value, Values
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.syntax.parsing import text_of
from moorline_server.languages.python.sites.classes import derived_from, paths_naming
from moorline_server.languages.python.sites.headers import CONSTRUCTORS, PLAIN_DECORATORS
from moorline_server.languages.python.sites.members import Member
from moorline_server.languages.python.sites.scoping import key_of, point_at
from moorline_server.languages.python.sites.variables import Variable
from moorline_server.languages.python.sites.words import (
    SURE,
    Verdict,
    Word,
    arguments_of,
    either,
    last_name_of,
    span_of,
    unsure,
)

_OWN_CLASS = re.compile(r"type\((?:self|cls)\)|self\.__class__")
# People alias a name once or twice. The limit keeps a common one from spreading.
_MAX_ALIASES = 20


class Callee:
    """Valid until the sources change."""

    def __init__(self, python: PythonResolver, function: Binding) -> None:
        self.binding = function
        self.owner = Class(function.scope.binding) if function.scope.is_class and function.scope.binding else None
        self.is_constructor = self.owner is not None and function.name in CONSTRUCTORS
        self.member = Member(python, self.owner, function) if self.owner and not self.is_constructor else None
        self._variable = None if self.owner else Variable(python, function)
        self._python = python

    def __contains__(self, function: Binding) -> bool:
        return function.kind == "function" and key_of(function.body) in self._keys

    @cached_property
    def functions(self) -> list[Binding]:
        """Itself, and all whose parameters must match its own."""
        function = self.binding
        stub = self._python.modules.stub_of(function.scope.module) if function.scope.parent is None else None
        scopes = [function.scope, *([stub.scope] if stub else [])]
        namesakes = (it for scope in scopes for it in scope.contents.names.get(function.name, ()))
        return [it for it in (self.member.family.bindings if self.member else namesakes) if it.kind == "function"]

    @cached_property
    def names(self) -> frozenset[str]:
        """Those by which a file may call it: its own or its class's, its subclasses', and aliases of these."""
        sources = self._python.sources
        names = [self.owner.binding.name if self.owner and self.is_constructor else self.binding.name]
        below = [name for _, name, _ in derived_from(sources, names)] if self.is_constructor else []
        for name in names:
            alias = re.compile(rf"(?m)\b{name} as (\w+)|^[ \t]*(?:self\.)?(\w+)(?::.*)? = (?:[\w.]+\.)?{name}$")
            texts = (sources.text_of(path) for path in paths_naming(sources, name))
            found = {one or other for text in texts for one, other in alias.findall(text)}
            names += sorted(found.difference(names))[: max(0, _MAX_ALIASES - len(names))]
        return frozenset([*names, *below])

    def verdict(self, module: Module, callee: Node) -> Verdict | None:
        """On an expression that is called, or is used as a value. None also if nothing is known of it."""
        name = callee.child_by_field_name("attribute") or callee
        word = Word(module, name, *span_of(module, name))
        if name.type == "identifier" and word.text == self.binding.name and (named := self.member or self._variable):
            if (verdict := named.verdict(word)) or self.member:
                return verdict and verdict._replace(lead="", trail="")
        verdicts = [
            SURE if any(it in self for it in self.run_by(value)) else None for value in self.values_of(module, callee)
        ]
        return either(verdicts, f"It may call something other than {self.binding.name}.")

    def values_of(self, module: Module, callee: Node) -> Values:
        """What is called, also behind `functools.partial` and `type(self)`."""
        point = point_at(module, callee)
        if _OWN_CLASS.fullmatch(text_of(callee)) and (cls := point.enclosing_class()):
            return (cls,)
        if wrapped := self._wrapped_by(module, callee):
            return self._python.inference.infer(wrapped[1], point_at(*wrapped))
        values = self._python.inference.infer(callee, point)
        return tuple(Unknown() if _is_partial(it) else it for it in values) or (Unknown(),)

    def _wrapped_by(self, module: Module, callee: Node) -> tuple[Module, Node] | None:
        """What a variable's or a fixture's `partial` calls, if it has been given no argument by place."""
        names = self._python.names
        bindings = names.lookup(text_of(callee), module.scope_of(callee), callee) if callee.type == "identifier" else []
        if len(bindings) != 1:
            return None
        fixture = fixture_for(bindings[0], names) if bindings[0].kind == "parameter" else None
        binding = fixture or bindings[0]
        given = fixture.body.contents.returns if fixture else [binding.source] if binding.kind == "variable" else []
        call = given[0] if len(given) == 1 and not binding.steps else None
        if call is None or last_name_of(call.child_by_field_name("function")) != "partial":
            return None
        placed = [it for it in arguments_of(call) if it.type != "keyword_argument"]
        return (binding.scope.module, placed[0]) if len(placed) == 1 else None

    def run_by(self, value: Value) -> Iterator[Binding]:
        """The functions that get a call's arguments."""
        member = self._python.inference.classes.member
        if isinstance(value, Function):
            yield value.binding
        elif isinstance(value, Class | Instance):
            cls, names = (value, CONSTRUCTORS) if isinstance(value, Class) else (value.of, ("__call__",))
            yield from (it for name in names for it in member(cls, name) if it.kind == "function")

    def is_passed_to(self, module: Module, call: Node) -> bool:
        """Whether it is among a call's arguments, so that the callee may pass the others on to it."""
        values = (it.child_by_field_name("value") or it for it in arguments_of(call))
        named = (it for it in values if text_of(it).rpartition(".")[2] in self.names)
        return any(self.verdict(module, it) for it in named)

    @cached_property
    def doubt_about_decorators(self) -> Verdict | None:
        odd = [name for it in self.functions for name in it.decorators if name not in PLAIN_DECORATORS]
        return unsure(f"The decorator {odd[0]} may change what {self.binding.name} takes.") if odd else None

    @cached_property
    def _keys(self) -> set[object]:
        return {key_of(it.body) for it in self.functions}


def _is_partial(value: Value) -> bool:
    binding = value.of.binding if isinstance(value, Instance) else None
    return binding is not None and binding.name == "partial" and not is_in_workspace(binding.scope.module.path)
