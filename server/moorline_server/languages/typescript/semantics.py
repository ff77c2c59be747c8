"""`Semantics` for TypeScript and JavaScript."""

import re
from functools import cached_property

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.typed import MemberList
from moorline_indexer.languages.typescript.resolver import TypeScriptResolver
from moorline_indexer.languages.typescript.scopes import names_bound_by
from moorline_indexer.memo import memoised, memoised_method
from moorline_indexer.syntax.languages import TEMPLATE, Language
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import is_word_character
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.name_set import name_set
from moorline_server.analysis.semantics import Verdict
from moorline_server.analysis.slots import SLOT_MEMO_BYTES, Role, Slot, expression_slot
from moorline_server.languages.generic.typed import TypedSemantics, declares_any
from moorline_server.languages.typescript.homes import Homes
from moorline_server.languages.words import NOT_CALLEES

_ASSIGNS = re.compile(r" *(?:(?:\|\||\?\?)?=(?![=>])|$)")
_DECLARES = re.compile(r"\b(?:const|let|var|function|class|interface|type|enum|namespace|import)\s*$")
_CALLEE = re.compile(r"(?!(?:if|while|for|switch|return|async|await|function|catch)\b)[\w$\[]")
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)<(?:[^<>()=&]|<[^<>()]*>)*>\Z")
_FLAGS_OF_A_PATTERN = re.compile(r"(?<=/)[dgimsuvy]+(?![\w$])")
# A chain of calls that is longer is not followed.
_MAX_CHAIN_CHARACTERS = 2_000
_USES = ("identifier", "type_identifier", "shorthand_property_identifier")


class TypeScriptSemantics(TypedSemantics):
    """Answers from scopes, imports and declared types. The resolver must hold the buffer without the cursor's line."""

    def __init__(self, resolver: Resolver, context: CursorContext) -> None:
        super().__init__(resolver, context, resolver.get(TypeScriptResolver))
        self._typescript = resolver.get(TypeScriptResolver)
        self._homes = Homes(resolver, self._file)

    def slot_after(self, before: str) -> Slot:
        return _slot_after(self._continued(before), self._context.language)

    def verify_prefix(self, before: str, prefix: str) -> Verdict:
        verdict = super().verify_prefix(before, prefix)
        is_bare = verdict is Verdict.ELSEWHERE and self.slot_after(before).role is Role.BARE
        return Verdict.IMPORTABLE if is_bare and self._catalog.exports_starting(prefix, 1) else verdict

    def importable(self, before: str, prefix: str, limit: int) -> list[str]:
        is_wanted = prefix and self.verify_prefix(before, prefix) is Verdict.IMPORTABLE
        names = self._catalog.exports_starting(prefix, limit) if is_wanted else []
        return [name for name in names if self._import_for(name, "")]

    def _import_for(self, name: str, after: str) -> str:
        return self._homes.statement_for(name)

    def _is_use(self, name: Syntax) -> bool:
        """In code that does not parse, a name is surely a use only if it is called or has a member."""
        source = name.file.source
        parent = name.parent
        if name.type not in _USES or any(it.type == "import_statement" for it in name.ancestors()):
            return False
        if parent.type == "ERROR":
            before = source[max(0, name.start - 20) : name.start].decode(errors="ignore")
            return source.startswith((b"(", b"."), name.end) and not _DECLARES.search(before)
        if parent.type.startswith("jsx_") and name == parent.field("name"):
            return name.text[0].isupper()
        return name != parent.field("name") or parent.type == "generic_type"

    @cached_property
    def _imported(self) -> frozenset[str]:
        return frozenset(self._file.root.derived(names_bound_by))

    @memoised_method()
    def _members_in(self, slot: Slot) -> MemberList:
        if not slot.lead:
            return self._members_of(slot.owner)
        return self._typescript.members_inside(self._place, slot.lead, slot.owner, self._context.lex(slot.lead).closers)

    def _continued(self, before: str) -> str:
        return self._chain + before if before.lstrip().startswith((".", "?.")) else before

    @cached_property
    def _chain(self) -> str:
        """The lines above the statement, from where the expression starts that they end in."""
        context = self._context
        above = context.prefix[: len(context.prefix) - len(context.statement)]
        code = context.lex(above).code[-_MAX_CHAIN_CHARACTERS:]
        start = code.rfind("\n", 0, _start_of_receiver(code))
        return above[len(above) - len(code) + start + 1 :] if start >= 0 else ""

    @cached_property
    def _is_unchecked(self) -> bool:
        """Whether the author has told the compiler to let the line pass, as for a library's undeclared member."""
        above = "".join(self._context.lines_above[-1:])
        return "@ts-ignore" in above or "@ts-expect-error" in above or "@ts-nocheck" in self._context.text_above

    def _member_slot(self, before: str) -> tuple[Slot, str]:
        lead = before[len(before.rstrip("#$")) :]
        return self.slot_after(before.removesuffix(lead)), lead

    def _may_be_member(self, slot: Slot, name: str, after: str | None) -> bool:
        """JavaScript lets any file add a member, and a field of `this` is often assigned before it is declared."""
        is_begun = after is None or not after.strip(" ") or after.startswith("$")
        if name_set(self._members_in(slot).implied).has(name, whole=not is_begun) or self._context.language is TEMPLATE:
            return True
        if self._is_unchecked or (is_begun and name_set(self.members(slot)).starting(name)):
            return True
        is_javascript = self._context.language.name == "javascript"
        if slot.may_be_target and (is_javascript or slot.owner == "this") and _ASSIGNS.match(after or ""):
            return True
        word = name.lstrip("#$")
        return is_javascript and (word in self.scope.global_names or self._catalog.spells_prefix(word))

    def _may_be_narrowed(self, receiver: str, code: str) -> bool:
        """By `instanceof`, by `in`, or by a call that it is passed to, if that may be a guard or an assertion."""
        parts = re.sub(r"[\s?!]", "", receiver).split(".")
        subject = "|".join(r"[?!]?\s*\.".join(map(re.escape, parts[: end + 1])) for end in range(len(parts)))
        if len(parts) > 1 and parts[0] == "this":
            subject = subject.partition("|")[2]
        if re.search(rf"\b(?:{subject}) instanceof\b|\bin (?:{subject})(?![\w$.])", code):
            return True
        passed = re.finditer(rf"[(,]\s*(?:{subject})(?=\s*[,)](?!\s*=>))", code)
        return any(self._may_narrow(_callee_around(code[: it.end()])) for it in passed)

    @memoised_method()
    def _may_narrow(self, callee: str) -> bool:
        return bool(callee) and callee not in NOT_CALLEES and self._typescript.may_narrow(self._place, callee)


@memoised(SLOT_MEMO_BYTES)
def _slot_after(before: str, language: Language) -> Slot:
    """As in any language, but `a?.b`, `a!.b`, `$a.b`, `a.#b.c` and `new A().b` have receivers too."""
    slot = expression_slot(before.removesuffix("#"), language, NOT_CALLEES)
    if slot.role is not Role.ATTRIBUTE:
        return slot
    code = lex(before, language).code.removesuffix("#")[:-1].removesuffix("?")
    start = _start_of_receiver(code)
    head = code[:start].rstrip(" \t")
    goes_on = head.endswith((">", "/", "`")) and not head.endswith("=>") and code[start : start + 1] in ("(", ".", "")
    if goes_on or _FLAGS_OF_A_PATTERN.match(code, start):
        start = len(code)
    elif re.search(r"\bnew$", head[-4:]):
        start = len(head) - 3
    is_first = not head.rpartition("\n")[2].strip()
    receiver = before[start : len(code)].strip()
    calls = (_start_of_receiver(code[:it]) for it in lex(code[:start], language).brackets if code[it] == "(")
    outermost = next((it for it in calls if _CALLEE.match(code, it)), start)
    lead = before[outermost:start] if declares_any(code[outermost:start], receiver) else ""
    return Slot(Role.ATTRIBUTE, receiver, may_be_target=is_first, lead=lead)


def _callee_around(code: str) -> str:
    """What is called with the argument that `code` ends in. Nothing for a constructor, and inside other brackets."""
    depth = 0
    for bracket in reversed([*re.finditer(r"[()\[\]{}]", code)]):
        depth += 1 if bracket[0] in ")]}" else -1
        if depth < 0:
            start = _start_of_receiver(code[: bracket.start()])
            is_call = bracket[0] == "(" and not code.endswith("new ", 0, start)
            return code[start : bracket.start()].strip() if is_call else ""
    return ""


def _start_of_receiver(code: str) -> int:
    start = len(code)
    depth = 0
    while start:
        character = code[start - 1]
        following = code[start : start + 1] or "."
        if character in ")]" or (depth and character == "}"):
            depth += 1
        elif depth:
            depth -= character in "([{"
        elif character.isspace() and (following == "." or code.startswith("?.", start)):
            start = len(code[:start].rstrip()) + 1
        elif following == "(" and (arguments := _TYPE_ARGUMENTS.search(code, max(0, start - 200), start)):
            start = arguments.start() + 1
        elif character in "\"'`":
            return len(code)
        elif code.endswith("...", 0, start) or not _may_precede(character, following):
            break
        start -= 1
    return start


def _may_precede(character: str, following: str) -> bool:
    return is_word_character(character) or character in ".#$" or character + following in ("?.", "!.")
