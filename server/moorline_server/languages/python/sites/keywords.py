"""A parameter: its uses in its function and in overrides, and the keywords by which calls pass it."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from moorline_indexer.languages.python.fixtures import fixture_for
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding, Module
from moorline_indexer.languages.python.values import BuiltinFunction, Class, Unknown, Value
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.memo import memoised_method
from moorline_indexer.syntax.parsing import text_of
from moorline_server.languages.interface import Check, Reference
from moorline_server.languages.python.sites.callees import Callee
from moorline_server.languages.python.sites.classes import classes_with, own_bindings, paths_naming
from moorline_server.languages.python.sites.headers import PLAIN_DECORATORS
from moorline_server.languages.python.sites.libraries import Libraries
from moorline_server.languages.python.sites.scoping import home_of, is_variable, key_of, with_collisions
from moorline_server.languages.python.sites.words import (
    SURE,
    Verdict,
    Word,
    arguments_of,
    either,
    last_name_of,
    manual,
    span_of,
    unsure,
    word_at,
    words_in,
)
from moorline_server.languages.trees import outwards

_SPREAD = re.compile(r"(?<=[(,\s])\*\*(?=[\w{(])")
# How a docstring marks a parameter's name: as a field, as the head of an entry, or as code.
_FIELD_BEFORE = re.compile(r"(?:[:@](?:param|type|arg|keyword)\b[^:\n]* |[`*])\Z")
_ENTRY_AFTER = re.compile(r" ?(?:\(.*\))?:|=")
# Real chains of functions that pass their keywords on are this short, and a longer one is a cycle.
_MAX_FORWARDS = 4


class Keyword:
    """Valid until the sources change."""

    def __init__(self, python: PythonResolver, function: Binding, binding: Binding) -> None:
        self.callee = Callee(python, function)
        self.name = binding.name
        self._binding = binding
        self._python = python

    def references(self, module: Module, new: str, check: Check) -> Iterator[Reference]:
        found = []
        for word in words_in(module, self.name):
            check()
            if verdict := self._warning(word, new) or self._verdict(word):
                found.append((word, verdict))
        yield from with_collisions(module, found, new, lambda it: key_of(it) == key_of(self._binding.scope))
        for call, spread in self._spreads_in(module):
            callee = call.child_by_field_name("function")
            if callee and not _is_own_gatherer(spread) and self.callee.verdict(module, callee):
                name = callee.child_by_field_name("attribute") or callee
                reason = f"It spreads a mapping, which may have the key {self.name}."
                yield Word(module, name, *span_of(module, name)).reference(manual(reason))

    def _verdict(self, word: Word) -> Verdict | None:
        if call := word.call_with_keyword:
            return self._of_call(word.module, call, 0)
        if word.string:
            return self._of_string(word)
        return SURE if is_variable(word) and key_of(home_of(word)) in self._scopes else None

    def _warning(self, word: Word, new: str) -> Verdict | None:
        """What may pass the parameter, or read it, without spelling its name here."""
        binding = self._binding
        if (word.module.path, word.node.start_byte) != (binding.scope.module.path, binding.node.start_byte):
            return None
        function = self.callee.binding
        member = self.callee.member
        outer = function.body.node.parent
        decorators = text_of(outer)[: -len(text_of(function.body.node))] if function.decorators else ""
        if fixture_for(binding, self._python.names) or function.name.startswith("test_"):
            return manual(f"pytest fills this parameter by its name, and may have no {new}.")
        if member and not function.name.startswith("__") and (base := member.family.library_base):
            return manual(f"{base} of a library may pass {self.name} by name.")
        if "(" in decorators and not PLAIN_DECORATORS.issuperset(function.decorators):
            return manual("A decorator may fill this parameter by its name.")
        if re.search(rb"\b(?:locals|vars)\(\)", function.body.node.text or b""):
            return manual("Its function reads its variables by name, with locals().")
        return None

    @cached_property
    def _scopes(self) -> set[object]:
        having = (it.body for it in self.callee.functions if any(own.name == self.name for own in it.body.parameters))
        return set(map(key_of, having))

    def _of_call(self, module: Module, call: Node, forwards: int) -> Verdict | None:
        """Whether a keyword of our name in this call arrives at our parameter."""
        callee = call.child_by_field_name("function")
        arguments = arguments_of(call)
        if last_name_of(callee) in ("partial", "partialmethod") and arguments[0].type != "keyword_argument":
            callee = arguments[0]
        if callee is None or forwards > _MAX_FORWARDS:
            return None
        values = self.callee.values_of(module, callee)
        functions = [it for value in values for it in self.callee.run_by(value) if it in self.callee]
        if verdict := self.callee.verdict(module, callee):
            is_gathered = functions and all(key_of(it.body) not in self._scopes for it in functions)
            return self._of_function(functions[0], forwards) if is_gathered else verdict
        if self.callee.is_passed_to(module, call):
            return unsure(f"{last_name_of(callee)} may pass it on to {self.callee.binding.name}.")
        verdicts = (self._of_value(module, callee, it, forwards) for it in values)
        return either(verdicts, f"It may call something else that takes {self.name}.")

    def _of_value(self, module: Module, callee: Node, value: Value, forwards: int) -> Verdict | None:
        name = last_name_of(callee)
        may_be_ours = unsure(f"It is not known what this calls, and it may be {self.callee.binding.name}.")
        if value == BuiltinFunction("dict") or (isinstance(value, BuiltinFunction) and name == "update"):
            return self._as_a_key
        if name.startswith("assert_") and self.callee.names.intersection(re.findall(r"\w+", module.text)):
            return unsure(f"It may check a call of {self.callee.binding.name}.")
        if value != Unknown():
            functions = list(self.callee.run_by(value))
            return either((self._of_function(it, forwards) for it in functions), may_be_ours.reason)
        if callee.type != "attribute":
            return may_be_ours
        if (bindings := self._members_named(name)) is None:
            return None
        reached = (self._of_function(it, forwards) if it.kind == "function" else SURE for it in bindings)
        return may_be_ours if any(reached) or not bindings else None

    @memoised_method()
    def _members_named(self, name: str) -> list[Binding] | None:
        """The workspace's. None if only the standard library has any."""
        bindings = [it for cls in classes_with(self._python, name) for it in own_bindings(cls, name)]
        return None if not bindings and Libraries(self._python, name).is_standard else bindings

    def _of_function(self, function: Binding, forwards: int) -> Verdict | None:
        """For one that lacks our parameter. It is sure if it only passes its keywords on to ours."""
        module = function.scope.module
        parameters = function.body.parameters
        gatherer = next((it for it in parameters[-1:] if _gathers_keywords(it.node)), None)
        if not gatherer or not is_in_workspace(module.path) or any(it.name == self.name for it in parameters):
            return None
        words = (it for it in words_in(module, gatherer.name) if is_variable(it) and it.node != gatherer.node)
        uses = [it.parent for it in words if home_of(it) is function.body]
        calls = [it.parent.parent for it in uses if it.type == "dictionary_splat" and it.parent and it.parent.parent]
        verdicts = [self._of_call(module, it, forwards + 1) for it in calls if it.type == "call"]
        doubt = unsure(f"{function.name} gathers its keywords, and may pass this one on to {self.callee.binding.name}.")
        if len(verdicts) < len(uses):
            return doubt if any(verdicts) or self._as_a_key else None
        return SURE if verdicts and all(it == SURE for it in verdicts) else doubt if any(verdicts) else None

    def _of_string(self, word: Word) -> Verdict | None:
        if not word.is_in_docstring:
            return self._as_a_key if word.is_whole_string else None
        scope = word.module.scope_of(word.node)
        owner: Class | None = self.callee.owner if self.callee.is_constructor else None
        if key_of(scope) not in self._scopes and not (owner and key_of(scope) == key_of(owner.binding.body)):
            return None
        text = word.module.text
        before = text[text.rfind("\n", 0, word.start) + 1 : word.start]
        is_marked = _FIELD_BEFORE.search(before) or (not before.strip() and _ENTRY_AFTER.match(text, word.end))
        return unsure("It is in the docstring.") if is_marked or "_" in self.name else None

    @cached_property
    def _as_a_key(self) -> Verdict | None:
        """For a key of our name in some mapping. That matters only if a mapping may be spread into our function."""
        sources = self._python.sources
        paths = {path for name in self.callee.names for path in paths_naming(sources, name)}
        for module in (self._python.module(path) for path in sorted(paths) if "**" in sources.text_of(path)):
            for call, _ in self._spreads_in(module):
                callee = call.child_by_field_name("function")
                is_unknown = callee and Unknown() in self.callee.values_of(module, callee)
                is_named_otherwise = callee and callee.type == "attribute" and not self.callee.is_constructor
                if callee and (self.callee.verdict(module, callee) or (is_unknown and not is_named_otherwise)):
                    return unsure(f"It may be a key of a mapping that is spread into {self.callee.binding.name}.")
        return None

    def _spreads_in(self, module: Module) -> Iterator[tuple[Node, Node]]:
        """Each `**mapping` among a call's arguments, with that call."""
        for match in _SPREAD.finditer(module.text):
            spread = word_at(module, *match.span()).node
            call = spread.parent.parent if spread.type == "dictionary_splat" and spread.parent else None
            if call and call.type == "call":
                yield call, spread


def _gathers_keywords(name: Node) -> bool:
    return name.parent is not None and name.parent.type == "dictionary_splat_pattern"


def _is_own_gatherer(spread: Node) -> bool:
    """Whether it passes on the keywords of a function around it, whose callers are judged instead."""
    functions = (it for it in outwards(spread) if it.type in ("function_definition", "lambda"))
    return any(text_of(spread) in text_of(it.child_by_field_name("parameters")) for it in functions)
