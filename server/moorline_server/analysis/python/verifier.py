"""Decide whether a Python name that the model writes exists. A name that is being defined is not an invented one."""

import asyncio
import collections
import datetime
import io
import keyword
import logging
import pathlib
import re
import sys

from moorline_indexer.lookup.resolver import Resolver
from moorline_indexer.lookup.sources import is_in_workspace
from moorline_indexer.lookup.symbols import symbols_named
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.languages import PYTHON, language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import IDENTIFIER, WORD_CHARACTER, names_in
from moorline_server.analysis.name_set import NameSet, name_set
from moorline_server.analysis.python.facts import PYTHON_NAMES, Facts
from moorline_server.analysis.python.slots import names_bound_in, slot_after
from moorline_server.analysis.semantics import Verdict
from moorline_server.analysis.slots import Role, Slot

_EVERYDAY_TYPES = (
    str, bytes, int, float, list, dict, set, type, BaseException, pathlib.Path, re.Match, re.Pattern, io.TextIOWrapper,
    logging.Logger, asyncio.Event, collections.deque, datetime.datetime,
)  # fmt: skip
_STRING_PREFIX = re.compile(r"(?i)[rbfut]{1,2}[\"']")
_ASSIGNS = re.compile(r" *(?:=(?!=)|:|,)")
_IS_USED = re.compile(r" *[(\[.]")


_EVERYDAY_MEMBERS = NameSet(name for kind in _EVERYDAY_TYPES for name in dir(kind))
_STANDARD_MODULES = NameSet(name for name in sys.stdlib_module_names if name[0] != "_" and name != "this")


class NameVerifier:
    """Decides whether a name that the model wrote exists at the cursor. `Semantics` describes each method."""

    def __init__(self, resolver: Resolver, facts: Facts) -> None:
        self._resolver, self._facts = resolver, facts
        self._catalog = resolver.sources.catalog
        self._in_scope = NameSet(facts.local_names | facts.global_names | PYTHON_NAMES)
        self._spelled = NameSet(names_in(facts.module.text))
        self._seen: dict[str, bool] = {}
        self._imports: dict[str, Import | None] = {}

    def verify_prefix(self, before: str, prefix: str) -> Verdict:
        """For the start of a name, right after `before`."""
        slot = slot_after(before)
        if slot.role is Role.FREE or prefix[0].isdigit():
            return Verdict.EXISTS
        if slot.role is Role.BARE:
            near = (
                self._in_scope,
                name_set(names_bound_in(before)),
                NameSet(self._facts.signature(slot.callee).keywords),
            )
            if any(names.starting(prefix) for names in near) or prefix.lower() in ("f", "r", "b", "rf", "fr", "rb"):
                return Verdict.EXISTS
            if self._catalog.exports_starting(prefix, 1) or _STANDARD_MODULES.starting(prefix):
                return Verdict.IMPORTABLE
            may_be_new = slot.may_be_target or slot.in_brackets or before.rstrip().endswith(("if", "while"))
            return Verdict.UNDECIDED if may_be_new or not self._facts.knows_all_globals else Verdict.INVENTED
        members = self._facts.members(slot)
        if name_set(members.defined).starting(prefix) or name_set(members.implied).starting(prefix):
            return Verdict.EXISTS
        if slot.role is Role.ATTRIBUTE and name_set(self._facts.assigned_attributes).starting(prefix):
            return Verdict.ELSEWHERE
        if members.is_closed:
            return Verdict.UNDECIDED if slot.may_be_target else Verdict.INVENTED
        is_seen = (
            _EVERYDAY_MEMBERS.starting(prefix) or self._spelled.starting(prefix) or self._catalog.spells_prefix(prefix)
        )
        return Verdict.ELSEWHERE if is_seen else Verdict.UNDECIDED if slot.may_be_target else Verdict.UNVERIFIED

    def verify(self, before: str, name: str, after: str) -> Verdict:
        """For a whole name, with as much of what follows it as has been written."""
        slot = slot_after(before)
        if slot.role is Role.FREE or name[0].isdigit() or keyword.iskeyword(name) or _STRING_PREFIX.match(name + after):
            return Verdict.EXISTS
        is_target = slot.may_be_target and bool(_ASSIGNS.match(after) or not after.strip(" "))
        if slot.role is Role.BARE:
            return self._bare(slot, before, name, after, is_target=is_target)
        members = self._facts.members(slot)
        if name in members.defined or name in members.implied:
            return Verdict.EXISTS
        if slot.role is Role.ATTRIBUTE and (is_target or re.search(rf"\.{name} *=(?!=)", before)):
            return Verdict.UNDECIDED
        if slot.role is Role.ATTRIBUTE and name in self._facts.assigned_attributes and not after.startswith("("):
            return Verdict.ELSEWHERE
        if members.is_closed:
            return Verdict.INVENTED
        return Verdict.ELSEWHERE if self._is_seen(name) else Verdict.UNVERIFIED

    def importable(self, before: str, prefix: str, limit: int) -> list[str]:
        """Other modules' names that a begun name can be, if it can be none in scope."""
        is_wanted = prefix and self.verify_prefix(before, prefix) is Verdict.IMPORTABLE
        return self._catalog.exports_starting(prefix, limit) if is_wanted else []

    def first_invented(self, statement: str, written: str) -> int | None:
        """The offset in `written` of the first name that it uses and that does not exist."""
        text = statement + written
        bound = names_bound_in(text) if " for " in written or ":=" in written else frozenset[str]()
        for match in re.finditer(f"{WORD_CHARACTER}+", lex(text, PYTHON).code):
            before, after = text[: match.start()], text[match.end() :]
            if match.end() > len(statement) and not (match[0] in bound and slot_after(before).role is Role.BARE):
                verdict = self.verify(before, match[0], after + "\n")
                if verdict is Verdict.INVENTED or (
                    verdict is Verdict.UNDECIDED and not self._is_defined(before, after)
                ):
                    return max(0, match.start() - len(statement))
        return None

    def imports_for(self, statement: str, written: str) -> list[Import]:
        text = statement + written
        used = (match for match in IDENTIFIER.finditer(lex(text, PYTHON).code) if match.end() > len(statement))
        names = [
            it[0]
            for it in used
            if self.verify(text[: it.start()], it[0], text[it.end() :] + "\n") is Verdict.IMPORTABLE
        ]
        bound = names_bound_in(text + "\n")
        return [found for name in dict.fromkeys(names) if name not in bound and (found := self._import_of(name))]

    def _bare(self, slot: Slot, before: str, name: str, after: str, *, is_target: bool) -> Verdict:
        if slot.callee and re.match(r" *=(?!=)", after):
            signature = self._facts.signature(slot.callee)
            if name in slot.keywords or (signature.is_closed and name not in signature.keywords):
                return Verdict.INVENTED
            return Verdict.EXISTS
        if name in self._in_scope or name in names_bound_in(before):
            return Verdict.EXISTS
        if is_target or after.lstrip(" ").startswith(":="):
            return Verdict.UNDECIDED
        is_module = name in _STANDARD_MODULES
        if (after.startswith(".") if is_module else not after.startswith("=")) and self._import_of(name):
            return Verdict.IMPORTABLE
        if not self._facts.knows_all_globals:
            return Verdict.ELSEWHERE if name in self._spelled else Verdict.UNVERIFIED
        may_be_bound_later = (
            slot.in_brackets and not after.startswith("(") and (self._is_seen(name) or not _IS_USED.match(after))
        )
        return Verdict.UNDECIDED if may_be_bound_later or not after.strip(" ") else Verdict.INVENTED

    def _is_defined(self, before: str, after: str) -> bool:
        """Whether the rest of the text does define the name that stands between these two."""
        is_assigned = re.match(r"[\w ,.*)\]]*(?::[^=\n]*)?=(?!=)| *:", after) is not None
        return is_assigned or (slot_after(before).role is Role.ATTRIBUTE and not slot_after(before).may_be_target)

    def _is_seen(self, name: str) -> bool:
        if name not in self._seen:
            self._seen[name] = name in _EVERYDAY_MEMBERS or name in self._spelled or self._is_in_the_index(name)
        return self._seen[name]

    def _is_in_the_index(self, name: str) -> bool:
        use = re.compile(rf"\.{name}\b|\b{name}=")
        chunks = self._catalog.chunks_with_run([name], 40)
        return bool(chunks) and (
            any(use.search(chunk.text) for chunk in chunks) or bool(self._catalog.symbols_named(name, 1))
        )

    def _import_of(self, name: str) -> Import | None:
        """The import that would bring a name into scope, if there is just one."""
        if name not in self._imports:
            resolver, here = self._resolver, self._facts.module
            others = {path: text for path, text in resolver.sources.buffers.items() if path != here.path}
            stored = (it for it in symbols_named(self._catalog, others, name) if it.symbol.qualified == name)
            paths = {it.path for it in stored if language_of(it.path) is PYTHON and not it.path.startswith("../")}
            found = Import(name, "", "", 0) if name in _STANDARD_MODULES else None
            if not found and len(paths) == 1 and is_in_workspace(here.path) and (path := paths.pop()) != here.path:
                module = resolver.modules.dotted_name(path, here)
                found = Import(module, name, "", 0) if module else None
            self._imports[name] = found
        return self._imports[name]
