"""`Semantics` for Python."""

from functools import cached_property

from moorline_indexer.languages.python.resolver import Resolver
from moorline_indexer.languages.python.scopes import Binding
from moorline_indexer.languages.python.values import Class, Instance, ModuleValue, Super
from moorline_indexer.store.catalog import StoredChunk
from moorline_indexer.syntax.lexer import indentation
from moorline_indexer.syntax.parsing import last_row
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Scope, Signature, Verdict
from moorline_server.analysis.slots import Slot
from moorline_server.languages.python.facts import Facts
from moorline_server.languages.python.slots import slot_after
from moorline_server.languages.python.verifier import NameVerifier

# The start of a long definition tells how it is used. The rest would only crowd a prompt.
_MAX_DEFINITION_LINES = 40


def with_placeholder_line(context: CursorContext) -> str:
    """The buffer with a stand-in for the cursor's line, which then parses, and parses the same after each key."""
    line = context.line_prefix + context.line_suffix
    indent = indentation(context.line_prefix)
    below = context.next_line
    goes_on_below = len(indentation(below)) > len(indent) or below.lstrip().startswith(tuple(")]}"))
    if context.statement != context.line_prefix:
        code = context.lex(line).code
        is_balanced = sum(map(code.count, "([{")) == sum(map(code.count, ")]}")) and '"""' not in line
        line = indent if is_balanced and not context.text_above.endswith("\\\n") else line
    elif not goes_on_below and not below.startswith((f"{indent}el", f"{indent}except", f"{indent}finally")):
        line = indent + "pass"
    return context.text_above + line + context.suffix[len(context.line_suffix) :]


class PythonSemantics:
    """Answers from scopes, imports and inferred types. The resolver must hold `with_placeholder_line`'s text."""

    def __init__(self, resolver: Resolver, context: CursorContext) -> None:
        self._resolver = resolver
        self._facts = Facts(resolver, context)
        self._verifier = NameVerifier(resolver, self._facts)

    @cached_property
    def scope(self) -> Scope:
        facts = self._facts
        return Scope(facts.local_names, facts.global_names, facts.unused_locals, facts.unused_globals)

    def slot_after(self, before: str) -> Slot:
        return slot_after(before)

    def members(self, slot: Slot) -> frozenset[str]:
        return self._facts.members(slot).defined

    def signature(self, callee: str) -> Signature:
        return self._facts.signature(callee)

    def kinds(self, expression: str) -> frozenset[str]:
        return self._facts.kinds(expression)

    def definitions(self, expression: str) -> list[StoredChunk]:
        return [_code_of(binding) for binding in self._facts.bindings(expression)]

    def member_definitions(self, receiver: str, prefix: str, limit: int) -> list[StoredChunk]:
        found = []
        for owner in self._facts.values(receiver):
            if isinstance(owner, Class | Instance | Super | ModuleValue):
                names = [name for name in self._resolver.members((owner,)).defined if name.startswith(prefix)]
                for name in sorted(names, key=lambda name: (name.startswith("_"), name))[:limit]:
                    targets = self._resolver.inference.member_targets(owner, name)[:1]
                    found += [_code_of(target) for target in targets if isinstance(target, Binding)]
        return found

    def verify_prefix(self, before: str, prefix: str) -> Verdict:
        return self._verifier.verify_prefix(before, prefix)

    def verify(self, before: str, name: str, after: str) -> Verdict:
        return self._verifier.verify(before, name, after)

    def first_invented(self, statement: str, text: str) -> int | None:
        return self._verifier.first_invented(statement, text)

    def importable(self, before: str, prefix: str, limit: int) -> list[str]:
        return self._verifier.importable(before, prefix, limit)

    def imports_for(self, statement: str, text: str) -> list[str]:
        return [found.statement for found in self._verifier.imports_for(statement, text)]


def _code_of(binding: Binding) -> StoredChunk:
    module = binding.scope.module
    first = binding.node.start_point[0]
    last = min(max(first, last_row(binding.source or binding.node)), first + _MAX_DEFINITION_LINES)
    owner = binding.scope.binding if binding.scope.is_class else None
    lines = mask_secrets(module.text, module.path).split("\n", last + 1)[first : last + 1]
    symbol = f"{owner.name}.{binding.name}" if owner else binding.name
    return StoredChunk(module.path, first + 1, last + 1, symbol, "\n".join(lines))
