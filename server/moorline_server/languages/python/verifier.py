"""Decide whether a Python name that the model writes exists. Only what can be proved wrong is called invented."""

import asyncio
import collections
import datetime
import io
import keyword
import logging
import pathlib
import re
from collections.abc import Iterator

from moorline_indexer.languages.python.members import Members
from moorline_indexer.languages.python.parsing import statement_of
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.memo import memoised_method
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import WORD_CHARACTER, names_in
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.name_set import NameSet, name_set
from moorline_server.analysis.semantics import Verdict
from moorline_server.analysis.slots import Role, Slot
from moorline_server.languages.python.facts import Facts
from moorline_server.languages.python.slots import (
    comprehension_starts,
    may_be_a_later_target,
    names_bound_in,
    slot_after,
    starts_an_item,
)

# A receiver whose type is unknown is most often one of these.
_EVERYDAY_TYPES = (
    str, bytes, int, float, list, dict, set, type, BaseException, pathlib.Path, re.Match, re.Pattern, io.TextIOWrapper,
    logging.Logger, asyncio.Event, collections.deque, datetime.datetime,
)  # fmt: skip
_EVERYDAY_MEMBERS = NameSet(name for kind in _EVERYDAY_TYPES for name in dir(kind))
# Python itself, in some version, or a class decorator of its standard library may give an object these.
_SPECIAL = NameSet([
    *dir(type), *dir(io), "__class_getitem__", "__orig_class__", "__orig_bases__", "__parameters__", "__type_params__",
    "__weakref__", "__slots__", "__wrapped__", "__match_args__", "__dataclass_fields__", "__dataclass_params__",
    "__replace__", "__static_attributes__", "__firstlineno__", "__annotate__", "__notes__", "__version__", "__next__",
])  # fmt: skip
_STRING_PREFIXES = frozenset({"r", "b", "f", "u", "t", "rb", "br", "rf", "fr", "rt", "tr"})
_WORD = re.compile(f"{WORD_CHARACTER}+")
_ASSIGNS = re.compile(r" *(?:=(?!=)|:|,|[)\]]+ *[=,])")
_DEFINES = re.compile(r"[\w ,.*()\[\]]*(?::[^=\n]*)?=(?!=)| *:")
_IS_USED = re.compile(r" *[(\[.]")
# Enough of the workspace's uses of a word to show whether it is ever a member.
_CHUNKS_LOOKED_AT = 40


class NameVerifier:
    """Decides whether a name that the model wrote exists at the cursor. `Semantics` describes each method."""

    def __init__(self, resolver: PythonResolver, context: CursorContext) -> None:
        self._facts = Facts(resolver, context)
        self._catalog = resolver.sources.catalog

    @memoised_method(1_000_000)  # asked for each of the model's likeliest tokens, and again after the next key
    def verify_prefix(self, before: str, prefix: str) -> Verdict:
        slot = slot_after(before)
        verify = self._bare_prefix if slot.role is Role.BARE else self._member_prefix
        return Verdict.EXISTS if slot.role is Role.FREE or prefix[0].isdigit() else verify(slot, before, prefix)

    def verify(self, before: str, name: str, after: str) -> Verdict:
        slot = slot_after(before)
        opens_a_string = name.lower() in _STRING_PREFIXES and after.startswith(("'", '"'))
        if slot.role is Role.FREE or name[0].isdigit() or keyword.iskeyword(name) or opens_a_string:
            return Verdict.EXISTS
        is_target = slot.may_be_target and bool(_ASSIGNS.match(after) or not after.strip(" "))
        is_target |= may_be_a_later_target(before) and bool(re.match(r" *(?:=(?!=)|,[\w ,.]*=(?!=)|$)(?!\n)", after))
        verify = self._bare if slot.role is Role.BARE else self._member
        return verify(slot, before, name, after, is_target=is_target)

    def importable(self, before: str, prefix: str, limit: int) -> list[str]:
        is_wanted = prefix and self.verify_prefix(before, prefix) is Verdict.IMPORTABLE
        return self._facts.importer.names_starting(prefix, limit) if is_wanted else []

    def first_invented(self, statement: str, text: str) -> int | None:
        whole = statement + text
        bound = names_bound_in(whole)
        for before, name, after in _names_of(whole, len(statement)):
            if name not in bound or slot_after(before).role is not Role.BARE:
                verdict = self.verify(before, name, after)
                is_unbound = verdict is Verdict.UNVERIFIED and slot_after(before).role is Role.BARE
                is_pending = verdict is Verdict.UNDECIDED or (is_unbound and self._facts.knows_all_globals)
                if verdict is Verdict.INVENTED or (is_pending and not _may_define(before, after)):
                    return max(0, len(before) - len(statement))
        return None

    def imports_for(self, statement: str, text: str) -> list[str]:
        """Also for what the user typed or took from the editor's list, earlier in the statement."""
        whole = statement + text
        found = dict[str, Import]()
        bound = names_bound_in(whole + "\n")
        for before, name, after in _names_of(whole, -1):
            if name not in bound and self.verify(before, name, after) is Verdict.IMPORTABLE:
                if imported := self._import_for(before, name, after):
                    found.setdefault(name if imported.name else imported.module, imported)
        return [statement_of(it) for it in found.values()]

    def _bare_prefix(self, slot: Slot, before: str, prefix: str) -> Verdict:
        facts = self._facts
        near = (facts.in_scope, name_set(names_bound_in(before)), NameSet(facts.signature(slot.callee).keywords))
        if any(names.starting(prefix) for names in near) or prefix.lower() in _STRING_PREFIXES:
            return Verdict.EXISTS
        if facts.may_import and facts.importer.names_starting(prefix, 1):
            return Verdict.IMPORTABLE
        if facts.occurrences.uses_undefined(prefix, whole=False):
            return Verdict.ELSEWHERE
        may_be_new = slot.may_be_target or slot.in_brackets or before.rstrip().endswith(("if", "while"))
        if may_be_new or not facts.knows_all_globals:
            return Verdict.UNDECIDED
        is_possible = may_be_a_later_target(before) or facts.importer.is_in_some_library(prefix)
        return Verdict.UNVERIFIED if is_possible else Verdict.INVENTED

    def _bare(self, slot: Slot, before: str, name: str, after: str, *, is_target: bool) -> Verdict:
        facts = self._facts
        is_assigned = re.match(r" *=(?!=)", after) is not None
        if is_assigned and slot.in_brackets and starts_an_item(before):
            signature = facts.signature(slot.callee if not self._is_in_doubt(slot.callee, before) else "")
            is_unknown = signature.is_closed and name not in signature.keywords and not _is_a_class_header(before)
            return Verdict.INVENTED if name in slot.keywords or is_unknown else Verdict.EXISTS
        if name in facts.in_scope or name in names_bound_in(before):
            return Verdict.EXISTS
        if is_target or after.lstrip(" ").startswith(":="):
            return Verdict.UNDECIDED
        if self._import_for(before, name, after):
            return Verdict.IMPORTABLE
        if facts.occurrences.uses_undefined(name, whole=True):
            return Verdict.ELSEWHERE
        if not facts.knows_all_globals:
            return Verdict.ELSEWHERE if facts.occurrences.spells(name, whole=True) else Verdict.UNVERIFIED
        if not after.strip(" "):
            return Verdict.UNDECIDED
        if not comprehension_starts(before):
            return Verdict.INVENTED
        is_likely = not _IS_USED.match(after) or (not after.startswith("(") and (len(name) < 3 or self._is_seen(name)))
        return Verdict.UNDECIDED if is_likely else Verdict.UNVERIFIED

    def _member_prefix(self, slot: Slot, before: str, prefix: str) -> Verdict:
        members = self._members(slot, before)
        occurrences = self._facts.occurrences
        if name_set(members.defined).starting(prefix) or name_set(members.implied).starting(prefix):
            return Verdict.EXISTS
        if name_set(members.possible).starting(prefix):
            return Verdict.ELSEWHERE
        if self._may_have_others(members, slot, before, prefix, whole=False):
            is_seen = _EVERYDAY_MEMBERS.starting(prefix) or self._catalog.spells_prefix(prefix)
            if is_seen or occurrences.spells(prefix, whole=False):
                return Verdict.ELSEWHERE
            return Verdict.UNDECIDED if slot.may_be_target else Verdict.UNVERIFIED
        if self._is_expected(slot, prefix, whole=False):
            return Verdict.ELSEWHERE
        if slot.may_be_target:
            return Verdict.UNDECIDED
        return Verdict.UNVERIFIED if may_be_a_later_target(before) else Verdict.INVENTED

    def _member(self, slot: Slot, before: str, name: str, after: str, *, is_target: bool) -> Verdict:
        members = self._members(slot, before)
        if name in members.defined or name in members.implied:
            return Verdict.EXISTS
        if slot.role is Role.ATTRIBUTE and (is_target or re.search(rf"\.{name} *=(?!=)", before)):
            return Verdict.UNDECIDED if is_target else Verdict.ELSEWHERE
        if name in members.possible:
            return Verdict.ELSEWHERE
        if self._may_have_others(members, slot, before, name, whole=True):
            return Verdict.ELSEWHERE if self._is_seen(name) else Verdict.UNVERIFIED
        return Verdict.ELSEWHERE if self._is_expected(slot, name, whole=True) else Verdict.INVENTED

    def _may_have_others(self, members: Members, slot: Slot, before: str, start: str, *, whole: bool) -> bool:
        """Whether the owner may have such a name although it does not list it."""
        if slot.role is Role.MODULE and not slot.owner:
            return self._facts.may_be_installed_later(start, before, whole=whole)
        if start.startswith("__"):
            return not members.is_closed or _SPECIAL.has(start, whole=whole)
        if members.is_closed:
            return re.match(r"_[A-Z]\w*__" if whole else r"_$|_[A-Z]", start) is not None  # `_Cart__total` is `__total`
        return not members.is_publicly_closed or start.startswith("_") or start.isupper()

    def _members(self, slot: Slot, before: str) -> Members:
        members = self._facts.members(slot.role, slot.owner)
        is_closed = members.is_closed or members.is_publicly_closed
        if is_closed and slot.role is Role.ATTRIBUTE and self._is_in_doubt(slot.owner, before):
            return Members(members.defined, members.implied, possible=members.possible)
        return members

    def _is_in_doubt(self, expression: str, before: str) -> bool:
        """Whether the expression may not be what was inferred: `before` binds it anew, or its type is tested."""
        root = "".join(names_in(expression)[:1])
        # In `[path.name for path in ...]`, the first `path` is not one that could be imported.
        is_rebound = root in names_bound_in(before) or (
            root.islower() and root not in self._facts.in_scope and bool(comprehension_starts(before))
        )
        return is_rebound or (bool(expression) and self._facts.is_tested(expression, before))

    def _is_expected(self, slot: Slot, start: str, *, whole: bool) -> bool:
        """Whether the workspace treats such a member as existing, though the owner does not define it."""
        if slot.role is not Role.ATTRIBUTE:
            return False
        occurrences = self._facts.occurrences
        known = self._facts.members_used_elsewhere(slot.owner), occurrences.given_attributes
        is_known = any(names.has(start, whole=whole) for names in known)
        return is_known or occurrences.uses_attribute(slot.owner, start, whole=whole)

    def _import_for(self, before: str, name: str, after: str) -> Import | None:
        is_decorator = before.rpartition("\n")[2].strip() == "@"
        facts = self._facts
        return facts.importer.import_for(name, after, is_decorator=is_decorator) if facts.may_import else None

    @memoised_method()
    def _is_seen(self, name: str) -> bool:
        if name in _EVERYDAY_MEMBERS or self._facts.occurrences.spells(name, whole=True):
            return True
        chunks = self._catalog.chunks_with_run([name], _CHUNKS_LOOKED_AT)
        uses = (re.search(rf"\.{name}\b|\b{name}=", chunk.text) for chunk in chunks)
        return bool(chunks) and (any(uses) or bool(self._catalog.symbols_named(name, 1)))


def _names_of(text: str, start: int) -> Iterator[tuple[str, str, str]]:
    """Each name of the code that ends after `start`, with the text before it and the text after it."""
    for match in _WORD.finditer(lex(text, PYTHON).code):
        if match.end() > start:
            yield text[: match.start()], match[0], text[match.end() :] + "\n"


def _may_define(before: str, after: str) -> bool:
    """Whether the text defines the name that stands between these two, or a line that is not written yet still may."""
    slot = slot_after(before)
    if not slot.in_brackets or slot.may_be_target:
        if _DEFINES.match(after):
            return True
    elif after.lstrip(" ").startswith(":="):
        return True
    # In a comprehension of several lines, the `for` comes on a later one.
    still_open = comprehension_starts(before + after)
    return any(offset in still_open and "\n" in (before + after)[offset:-1] for offset in comprehension_starts(before))


def _is_a_class_header(before: str) -> bool:
    """Its keywords go to the metaclass."""
    lexed = lex(before, PYTHON)
    return lexed.code[lexed.statement :].lstrip().startswith("class ")
