"""What the semantics of TypeScript and Go share: members from a resolver, and imports for names that lack them."""

import re
from abc import ABC, abstractmethod
from functools import cached_property

from moorline_indexer.languages.parsed import ParsedFile, Syntax, TreePoint
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.typed import MemberList, TypedResolver, is_installed
from moorline_indexer.memo import memoised_method
from moorline_indexer.store.catalog import StoredChunk
from moorline_indexer.syntax.languages import TEMPLATE
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import IDENTIFIER, WORD_CHARACTER
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.name_set import NameSet, name_set
from moorline_server.analysis.semantics import Verdict
from moorline_server.analysis.slots import Role, Slot
from moorline_server.languages.generic.semantics import PlainSemantics, chunk_in, chunk_of

_NAME = re.compile(rf"(?<!{WORD_CHARACTER}){IDENTIFIER.pattern}")
_LOOKED_UP = re.compile(rf"(?<!{WORD_CHARACTER})(?<![^.]\.)(?!this\b){IDENTIFIER.pattern}")
# A name that is neither an owner nor an operand.
_ALONE = re.compile(
    rf"(?<!if \()(?<!!){_LOOKED_UP.pattern}(?!{WORD_CHARACTER}|[?!]?\.|\[| *(?:&&|\|\||\?[ ?]|[!=]==?))"
)
# A library's function may have dozens, which would fill a prompt.
_MAX_OVERLOADS = 4
_KINDS = {"method": "function", "constant": "variable", "attribute": "variable"}
# By a word in the node type of a declaration.
_DECLARED_KINDS = {
    "function": "function",
    "method": "function",
    "class": "class",
    "interface": "class",
    "type": "class",
}


def declares_any(code: str, expression: str) -> bool:
    """Whether some code may declare one of the names that an expression looks up in scope."""
    return not set(_ALONE.findall(code)).isdisjoint(_LOOKED_UP.findall(expression))


class TypedSemantics(PlainSemantics, ABC):
    """Rules out a member of a type that is wholly known. Bare names are known only by their spelling."""

    def __init__(self, resolver: Resolver, context: CursorContext, typed: TypedResolver) -> None:
        super().__init__(resolver, context)
        self._sources = resolver.sources
        self._typed = typed
        self._file = resolver.sources.file(context.path)

    def members(self, slot: Slot) -> frozenset[str]:
        return self._members_in(slot).names if slot.role is Role.ATTRIBUTE else frozenset()

    def kinds(self, expression: str) -> frozenset[str]:
        return frozenset(kind for name in self._names_of(expression) for kind in self._kinds_of(name))

    def definitions(self, expression: str) -> list[StoredChunk]:
        return [self._code_of(name) for name in self._names_of(expression)[:_MAX_OVERLOADS]] or super().definitions(
            expression
        )

    def member_definitions(self, receiver: str, prefix: str, limit: int) -> list[StoredChunk]:
        names = name_set(self._members_of(receiver).names).starting(prefix)
        names = sorted(names, key=lambda name: name.startswith(("_", "#")))[:limit]
        return [self._code_of(found) for name in names for found in self._names_of(f"{receiver}.{name}")[:1]]

    def verify_prefix(self, before: str, prefix: str) -> Verdict:
        return self._member_verdict(before, prefix, None) or super().verify_prefix(before, prefix)

    def verify(self, before: str, name: str, after: str) -> Verdict:
        is_bare = self._member_slot(before)[0].role is Role.BARE
        if is_bare and name not in self.scope.global_names and self._import_for(name, after):
            return Verdict.IMPORTABLE
        return self._member_verdict(before, name, after) or super().verify(before, name, after)

    def first_invented(self, statement: str, text: str) -> int | None:
        whole = statement + text
        for name in _NAME.finditer(self._context.lex(whole).code):
            before = whole[: name.start()]
            after = whole[name.end() :] + "\n"
            if name.end() > len(statement) and before.endswith((".", ".#")):
                if self.verify(before, name[0], after) is Verdict.INVENTED:
                    return max(0, name.start() - len(statement))
        return None

    def imports_for(self, statement: str, text: str) -> list[str]:
        """For the names in `statement` too, which may have come from the editor's own list."""
        whole = statement + text
        wanted = list[tuple[int, str]]()
        is_markup = self._context.language is TEMPLATE  # where code stands in quotes too
        for name in _NAME.finditer(whole if is_markup else self._context.lex(whole).code):
            is_bare = not whole.endswith((".", "#", "$"), 0, name.start()) or whole.endswith("...", 0, name.start())
            if is_bare and name[0] not in self._imported and (found := self._import_for(name[0], whole[name.end() :])):
                wanted.append((name.start(), found))
        if not wanted:
            return []
        file, start = self._with(whole)
        uses = [(file.node_at(start + len(whole[:offset].encode())), found) for offset, found in wanted]
        if file.root.node.has_error:  # its scopes may have lost a name that it does declare
            uses = [(use, found) for use, found in uses if use.text not in self.scope.global_names]
        return list(dict.fromkeys(found for use, found in uses if self._is_use(use) and not self._typed.is_bound(use)))

    @abstractmethod
    def _import_for(self, name: str, after: str) -> str:
        """The one import statement that would bring a name into scope, or nothing."""

    @abstractmethod
    def _is_use(self, name: Syntax) -> bool:
        """Whether a name is looked up in scope, and is not a key or a declaration."""

    @property
    @abstractmethod
    def _imported(self) -> frozenset[str]:
        """The names that the file's top level already has."""

    def _may_be_member(self, slot: Slot, name: str, after: str | None) -> bool:
        """Whether a wholly known type may have a name that it does not declare. Without `after`, it is only begun."""
        return False

    def _may_be_narrowed(self, receiver: str, code: str) -> bool:
        """Whether `code`, which runs up to the cursor, may have given the receiver another type than its own."""
        return False

    def _continued(self, before: str) -> str:
        """With the lines above that the statement goes on from, where the lexer takes it for a new one."""
        return before

    def _member_slot(self, before: str) -> tuple[Slot, str]:
        """The slot, and the part of the name that stands before its letters."""
        return self.slot_after(before), ""

    @cached_property
    def _place(self) -> TreePoint:
        return self._typed.place(self._file, self._context.row)

    @cached_property
    def _top_statement(self) -> Syntax:
        """The outermost method or statement that holds the cursor, or else the file."""
        around = [*self._place.inside.ancestors()][::-1]
        return next((it for it in around if it.type == "method_definition"), around[:2][-1])

    @cached_property
    def _is_sound(self) -> bool:
        """False where taking the cursor's line out has broken the code around it, so that its scopes are wrong."""
        code = lex(self._file.text, self._file.language).code
        return code.count("{") == code.count("}") and not self._top_statement.node.has_error

    def _member_verdict(self, before: str, name: str, after: str | None) -> Verdict | None:
        """None unless it is a member that surely exists, or that its type lacks. In broken code, which may have misled
        the resolver, that one is only doubted. Without `after`, it is only begun."""
        slot, lead = self._member_slot(before)
        if slot.role is not Role.ATTRIBUTE:
            return None
        name = lead + name
        if name_set(self.members(slot)).has(name, whole=after is not None):
            return Verdict.EXISTS
        if not self._is_wholly_known(slot, before) or self._may_be_member(slot, name, after):
            return None
        # A member that the file already uses on this receiver is one that its author is about to declare.
        if self._members_used_on(slot.owner).has(name, whole=after is not None):
            return None
        return Verdict.INVENTED if self._is_sound else Verdict.UNVERIFIED

    def _members_in(self, slot: Slot) -> MemberList:
        return self._members_of(slot.owner)

    @memoised_method()
    def _members_of(self, receiver: str) -> MemberList:
        return self._typed.members_at(self._place, receiver)

    @memoised_method()
    def _names_of(self, expression: str) -> tuple[Syntax, ...]:
        return self._typed.resolve_at(self._place, expression).names

    @memoised_method()
    def _members_used_on(self, receiver: str) -> NameSet:
        code = lex(self._file.text, self._file.language).code
        return NameSet(re.findall(rf"{re.escape(receiver)}[?!]?\.(#?{WORD_CHARACTER}+)", code))

    @memoised_method()
    def _is_wholly_known(self, slot: Slot, before: str) -> bool:
        if not self._members_in(slot).is_closed:
            return False
        # The resolver has not seen the cursor's line, where any name that stands alone may have been declared.
        whole = self._continued(before)
        earlier = self._context.lex(whole).code[: max(0, whole.rfind(slot.lead + slot.owner))]
        above = self._file.source[self._top_statement.start : self._place.offset].decode(errors="ignore")
        return not declares_any(earlier, slot.owner) and not self._may_be_narrowed(slot.owner, above + before)

    def _with(self, statement: str) -> tuple[ParsedFile, int]:
        """The file with the cursor's statement written and its brackets closed, and the offset of that statement."""
        context = self._context
        lines = self._file.lines
        rows_above = context.statement.count("\n")
        above = "\n".join([*lines[: context.row - rows_above], ""])
        line = statement.split("\n", rows_above)[-1]
        text = "\n".join([above + statement + context.lex(line).closers, *lines[context.row + 1 :]])
        return ParsedFile(context.path, text, self._file.language), len(above.encode())

    def _kinds_of(self, name: Syntax) -> list[str]:
        if is_installed(name):  # the index has no symbols of a library
            return [next((kind for word, kind in _DECLARED_KINDS.items() if word in name.parent.type), "variable")]
        symbols = self._sources.symbols_of(name.file.path)
        return [_KINDS.get(it.kind, it.kind) for it in symbols if (it.line, it.column) == name.position]

    def _code_of(self, name: Syntax) -> StoredChunk:
        whole = name.parent.parent if name.parent.type in ("member_expression", "expression_list") else name.parent
        whole = name if name.parent.type in ("object", "enum_body", "formal_parameters") else whole
        owner = next((it.text_in("name") for it in whole.parent.ancestors() if it.field("name")), "")
        symbol = "" if name.type == "program" else f"{owner}.{name.text}".lstrip(".")
        first = name.node.start_point[0]
        last = whole.node.end_point[0]
        if is_installed(name):  # it was masked as it was read, and a key has no time for a text of that size
            return chunk_in(name.file.path, name.file.lines, first, last, symbol)
        return chunk_of(name.file.path, name.file.text, first, last, symbol)
