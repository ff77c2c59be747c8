"""`Semantics` for Python."""

import re
from functools import cached_property

from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding, Module
from moorline_indexer.languages.python.values import Class, Instance, Super
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.store.catalog import StoredChunk
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import indentation, lex
from moorline_indexer.syntax.parsing import last_row
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Scope, Signature
from moorline_server.analysis.slots import Slot
from moorline_server.languages.generic.semantics import chunk_of, without_the_line
from moorline_server.languages.python.slots import slot_after
from moorline_server.languages.python.verifier import NameVerifier

# The start of a block's header, as far as that tells what the block is.
_HEADER = re.compile(r"(?:async +)?(?:def|class) +\w+|(?:elif|else|try|except|finally|match|case)\b")
_REST_OF_HEADER = {"def": "()", "async": "()", "elif": " 0", "match": " 0", "case": " 0", "if": " 0"}


def with_placeholder_line(context: CursorContext) -> str:
    """The buffer with a stand-in for the cursor's line, which then parses, and parses the same after each key."""
    return context.text_above + _placeholder(context) + context.suffix[len(context.line_suffix) :]


def _placeholder(context: CursorContext) -> str:
    """The line itself, if other lines need its brackets or its quotes."""
    line = context.line_prefix + context.line_suffix
    indent = indentation(context.line_prefix)
    below = context.next_line
    if context.statement != context.line_prefix:
        is_needed = '"""' in line or context.text_above.endswith("\\\n")
        is_spare = not is_needed and (_is_balanced(line) or _is_balanced(without_the_line(context)))
        return indent if is_spare else line
    if len(indentation(below)) > len(indent):
        if not line.strip() or context.closers_below or line.count('"""') % 2 or line.endswith("\\"):
            return line
        header = found[0] if (found := _HEADER.match(line.lstrip())) else "if"
        return f"{indentation(line)}{header}{_REST_OF_HEADER.get(header.split()[0], '')}:"
    is_before_a_clause = below.startswith((f"{indent}el", f"{indent}except", f"{indent}finally"))
    return line if is_before_a_clause or below.lstrip().startswith(tuple(")]}")) else indent + "pass"


def _is_balanced(text: str) -> bool:
    code = lex(text, PYTHON).code
    return sum(map(code.count, "([{")) == sum(map(code.count, ")]}"))


class PythonSemantics(NameVerifier):
    """Answers from scopes, imports and inferred types. The resolver must hold `with_placeholder_line`'s text."""

    def __init__(self, resolver: Resolver, context: CursorContext) -> None:
        self._resolver = resolver.get(PythonResolver)
        super().__init__(self._resolver, context)

    @cached_property
    def scope(self) -> Scope:
        facts = self._facts
        return Scope(facts.local_names, facts.global_names, facts.unused_locals, facts.unused_globals)

    def slot_after(self, before: str) -> Slot:
        return slot_after(before)

    def members(self, slot: Slot) -> frozenset[str]:
        return self._facts.members(slot.role, slot.owner).defined

    def signature(self, callee: str) -> Signature:
        return self._facts.signature(callee)

    def kinds(self, expression: str) -> frozenset[str]:
        return self._facts.kinds(expression)

    def definitions(self, expression: str) -> list[StoredChunk]:
        return [_code_of(binding) for binding in self._facts.bindings(expression)]

    def member_definitions(self, receiver: str, prefix: str, limit: int) -> list[StoredChunk]:
        found = []
        for owner in self._facts.values(receiver):
            if isinstance(owner, Class | Instance | Super | Module):
                names = [name for name in self._resolver.members((owner,)).defined if name.startswith(prefix)]
                for name in sorted(names, key=lambda name: (name.startswith("_"), name))[:limit]:
                    targets = self._resolver.inference.member_targets(owner, name)[:1]
                    found += [_code_of(target) for target in targets if isinstance(target, Binding)]
        return found


def _code_of(binding: Binding) -> StoredChunk:
    module = binding.scope.module
    owner = binding.scope.binding if binding.scope.is_class else None
    symbol = f"{owner.name}.{binding.name}" if owner else binding.name
    last = last_row(binding.source or binding.node)
    return chunk_of(module.path, module.text, binding.node.start_point[0], last, symbol)
