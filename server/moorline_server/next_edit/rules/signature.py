"""The plan of a new signature: a function's parameters were removed, reordered or added to, and its calls must follow.

Nothing in `f(a, b)` says which order it is written for. So each site remembers the texts that it has had and has been
offered, each with the header that it suits, and one that has none of them is never sure.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

from moorline_indexer.documents.kinds import family_of
from moorline_indexer.memo import memoised
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.lexer import lex
from moorline_server.analysis.edits import TOKEN, Edit, carry_word, diff_of, replaced_words, shared_ends, touches_secret
from moorline_server.languages.interface import Definition, Dependent, FunctionHeader, Reach, SiteState
from moorline_server.languages.registry import support_of_file
from moorline_server.next_edit.arguments import Mended, NoSafeEditError, mend_call
from moorline_server.next_edit.change import Site
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.offer import Rule
from moorline_server.next_edit.overrides import mend_override
from moorline_server.next_edit.parameters import ParameterChange
from moorline_server.next_edit.plan import Plan

# A call may have been mended by hand within this many edits before its function was.
_EARLIER_EDITS = 8
# A string on one line, or else what a formatter may add or remove.
_STRING_OR_LAYOUT = re.compile(r"""(["'])((?:\\.|(?!\1)[^\\\n])*)\1|\s+|,(?=\s*(?:[)\]}]|\Z))""")
_NAME_BEFORE = re.compile(r"\w*\W{0,2}\Z")
_NAME_CHARACTERS = 80
# A change to parameters comes at the latest after one to the name and its modifiers. Each look takes the lexer.
_WORDS_READ = 4


def plans_begun_by(context: RuleContext, edit: Edit) -> list[Plan]:
    """A change that came from the disk, with a pull or a checkout, has brought its calls along."""
    hunks = edit.diff.hunks if edit.few_lines else ()
    offsets = (it.old_start + word.old_start for it in hunks for word in replaced_words(it.old, it.new)[:_WORDS_READ])
    plans = list[Plan]()
    for old in dict.fromkeys(filter(None, (context.function_before(edit, offset) for offset in offsets))):
        if not context.came_from_disk(edit) and (definition := context.definition_before(edit, old.start)):
            plan = SignaturePlan(edit, old, definition)
            if not plan.follow(edit.after) or not ParameterChange(old, plan.new).keeps_the_shape:
                plans.append(plan)
    return plans


@dataclass(frozen=True)
class _Brackets:
    """A dependent in its file's text, with the span between its brackets. That is empty if it has no edit."""

    dependent: Dependent
    text: str
    start: int
    end: int
    plain: str  # the text, with the arguments of this function's calls inside these brackets blanked

    @property
    def key(self) -> str:
        return _without_layout(self.plain[self.start : self.end])


@dataclass(frozen=True)
class _Record:
    """What is remembered of one site."""

    id: str
    key: str = ""  # of its last text
    headers: Mapping[str, FunctionHeader | None] = field(default_factory=dict)  # what each text suits, if that is known
    blank: str = ""  # the text that was offered with room for a new argument, from its name's end
    was_listed: bool = False


class SignaturePlan(Plan):
    """`start` is that of the bracket before the function's parameters."""

    rule = Rule.SIGNATURE

    def __init__(self, edit: Edit, old: FunctionHeader, definition: Definition) -> None:
        super().__init__(edit, edit.before, old.opening, definition)
        self.new = old
        self._old = old
        self._is_whole = True
        self._support = support_of_file(edit.path)
        self._records: dict[str, list[_Record]] = {}
        self._found: dict[str, list[Site]] = {}
        self._dependents_names = set[str]()  # such as `cls`
        self._headers: dict[str, set[int]] = {}  # where the parameters of each file's overrides open

    def follow(self, text: str) -> bool:
        if text != self.text:
            name = _NAME_BEFORE.search(self.text, max(0, self.start - _NAME_CHARACTERS), self.start)
            lead = len(name[0]) if name else 0
            start = carry_word(self.text, text, self.start - lead, self.start + 1)
            start = diff_of(self.text, text).carry(self.start, self.start + 1) if start is None else start + lead
            if start is None:
                return False
            self.text = text
            self.start = start
            new = self._support.function_at(self.edit.path, text, start + 1)
            # A parameter that is moved by copying stands there twice for a while.
            self._is_whole = new is not None and len(set(new.names)) == len(new.names)
            if new and self._is_whole:
                if replace(new, start=0, opening=0) != replace(self.new, start=0, opening=0):
                    self._forget_sites()
                self.new = new
        return self._is_whole

    def covers(self, context: RuleContext, other: Plan) -> bool:
        if not isinstance(other, SignaturePlan) or not self.follow(context.text_of(self.edit.path)):
            return False
        path = other.edit.path
        start = context.carry(path, other.text, other.start, other.start + 1)
        return bool(self._find_sites(context, ())) and start in self._headers.get(path, ())

    @property
    def _spellings(self) -> set[str]:
        return {self.new.name, *self._definition.aliases, *self._dependents_names}

    @property
    def _source(self) -> str:
        return ",".join(self._old.names)

    @property
    def _target(self) -> str:
        return ",".join(self.new.names)

    @property
    def _label(self) -> str:
        return f"Change the parameters of {self.new.name}"

    @property
    def _cause(self) -> str:
        return f"You changed the parameters of {self.new.name} in {self.edit.path}, and this still has the old ones."

    def _paths(self, context: RuleContext) -> set[str]:
        names = {self.new.name, *self._definition.aliases} if self._definition.reach is Reach.WORKSPACE else ()
        family = family_of(self.edit.path, self.text)
        return {self.edit.path, *(it for name in names for it in context.paths_naming(name) if family_of(it) == family)}

    def _define(self, context: RuleContext, buffers: Mapping[str, str]) -> Definition | None:
        return context.workspace.definition_at(buffers, self.edit.path, self.new.start)

    def _resolve(self, context: RuleContext, buffers: Mapping[str, str], path: str) -> None:
        text = context.text_of(path)
        found = context.workspace.dependents_in(self._definition, self._old, path, context.check) if text else []
        is_own = path == self.edit.path
        found = [it for it in found if not (is_own and it.header and it.header.opening == self.start)]
        places = _brackets_of(path, text, found)
        records = self._matched(path, places)
        judged = [self._judge(context, path, *pair) for pair in zip(places, records, strict=True)]
        self._records[path] = [record for record, _ in judged]
        self._found[path] = _without_overlaps([site for _, site in judged if site])
        self._dependents_names.update(text[it.start : it.end] for it in found)
        self._headers[path] = {it.header.opening for it in found if it.header}

    def _sites_in(self, path: str, _text: str) -> list[Site]:
        return self._found[path]

    def _matched(self, path: str, places: list[_Brackets]) -> list[_Record]:
        """The record of each place: by their order if none has come or gone, and otherwise by their texts."""
        records = self._records.get(path, [])
        keys = [it.key for it in places]
        pairs = enumerate(zip(keys, records, strict=True)) if len(keys) == len(records) else ()
        found = {index: record for index, (key, record) in pairs if key in record.headers}
        free = {it.id: it for index, it in enumerate(records) if index not in found}
        for index, key in enumerate(keys):
            alike = [] if index in found else [it for it in free.values() if key in it.headers]
            if len({(header := it.headers[key]) and header.parameters for it in alike}) == 1:
                found[index] = free.pop(min(alike, key=lambda it: it.key != key).id)
        others = [index for index in range(len(keys)) if index not in found]
        if len(others) == len(free):
            found |= dict(zip(others, free.values(), strict=True))
        return [found.get(index) or _Record(self._new_id(path)) for index in range(len(keys))]

    def _judge(self, context: RuleContext, path: str, at: _Brackets, record: _Record) -> tuple[_Record, Site | None]:
        dependent = at.dependent
        site = Site(record.id, path, at.text, dependent.start, dependent.end, SiteState.MANUAL)
        if record.blank and at.text.startswith(record.blank, dependent.end):
            record = replace(record, key=record.blank, headers={**record.headers, record.blank: self.new})
            return record, replace(site, reason="The new argument has no value yet.")
        if not (dependent.call or dependent.header):
            is_affected = not ParameterChange(self._old, self.new).leaves_calls_alone
            return record, replace(site, reason=dependent.reason) if is_affected else None
        header = record.headers[at.key] if at.key in record.headers else self._header_of(context, path, at, record)
        headers = {**record.headers, at.key: header}
        record = replace(record, key=at.key, headers=headers)
        try:
            mended = self._mend(path, at, at.text, header or self._old)
            plain = mended if at.plain is at.text else self._mend(path, at, at.plain, header or self._old)
        except NoSafeEditError as error:
            return replace(record, was_listed=True), replace(site, reason=str(error))
        key = _without_layout(plain.inside)
        if key == at.key and not mended.needs_value:
            if mended.doubt:  # as in `f(read(), read())`, which looks the same in either order
                return replace(record, was_listed=True), replace(site, reason=mended.doubt)
            is_done = record.was_listed or (header is not None and header.parameters != self._old.parameters)
            return record, site.as_done() if is_done else None
        if mended.needs_value:
            record = replace(record, blank=at.text[dependent.end : at.start] + mended.inside + at.text[at.end])
        else:
            record = replace(record, headers={**headers, key: self.new})
        doubt = dependent.reason or mended.doubt
        doubt = doubt or ("" if header else "It has changed since, and may be written for either signature.")
        first, last, text = _difference(at, mended)
        if dependent.state is SiteState.MANUAL:
            site = replace(site, reason=dependent.reason)
        elif touches_secret(path, at.text, at.start + first, at.start + last):
            site = replace(site, reason="Its edit would move what looks like a secret.")
        else:
            site = replace(site, start=at.start + first, end=at.start + last, text=text, label=mended.label)
            needs_value = mended.needs_value and header is not None and dependent.state is SiteState.SURE
            site = replace(site, state=SiteState.UNSURE if doubt else SiteState.SURE, reason=doubt)
            site = replace(site, needs_value=needs_value)
        return replace(record, was_listed=True), site

    def _mend(self, path: str, at: _Brackets, text: str, old: FunctionHeader) -> Mended:
        change = ParameterChange(old, self.new)
        if call := at.dependent.call:
            is_right = change.leaves_calls_alone
            return Mended(text[at.start : at.end]) if is_right else mend_call(text, call, change, self._support)
        added = (it.span for it in self.new.parameters if it.span and it.name in change.added)
        if any(touches_secret(self.edit.path, self.text, *span) for span in added):
            raise NoSafeEditError("Its edit would copy what looks like a secret.")
        assert at.dependent.header
        return mend_override(text, at.end, at.dependent.header, change, self.text, support_of_file(path))

    def _header_of(self, context: RuleContext, path: str, at: _Brackets, record: _Record) -> FunctionHeader | None:
        """What a text that the site has not had before is written for, if anything shows that."""
        if (fitting := _the_one_that_fits(at.dependent, self._old, self.new)) is not None:
            return fitting
        last = record.headers.get(record.key)
        if last and last.parameters == self.new.parameters and record.was_listed:
            is_filled_in = record.key == record.blank
            return last if is_filled_in or len(replaced_words(record.key, at.key)) == 1 else None
        origin = self._origins[path] or ""
        name = at.text[at.dependent.start : at.start]
        written = _without_layout(name + at.text[at.start : at.end + 1])
        unmended = _without_layout(name + self._unmended(at) + at.text[at.end])
        earlier = [it for it in context.state.edits if it.serial < self.edit.serial and not it.rule][-_EARLIER_EDITS:]
        lines = (line for edit in earlier if edit.path == path for line in edit.few_lines if line.old and line.new)
        if unmended != written and any(
            unmended in _without_layout(it.old or "") and written in _without_layout(it.new or "") for it in lines
        ):
            return None
        if origin == at.text:
            return self._old
        was_there = written in _without_layout(origin)
        was_unmended = unmended != written and unmended in _without_layout(origin)
        if was_there == was_unmended:
            is_untouched = diff_of(at.text, origin).carry(at.start - 1, at.end + 1) is not None
            return self._old if is_untouched and (not was_there or _calls_kept(origin, at.text, written)) else None
        return self._old if was_there else self.new

    def _unmended(self, at: _Brackets) -> str:
        """What a call would have held before the change, if it is written for the new header."""
        try:
            if call := at.dependent.call:
                return mend_call(at.text, call, ParameterChange(self.new, self._old), self._support).inside
        except NoSafeEditError:
            pass
        return at.text[at.start : at.end]


def _the_one_that_fits(dependent: Dependent, old: FunctionHeader, new: FunctionHeader) -> FunctionHeader | None:
    if dependent.call:
        fitting = [it for it in (old, new) if it.accepts(dependent.call)]
    else:
        names = dependent.header.names if dependent.header else []
        fitting = [it for it in (old, new) if it.names == names]
    return fitting[0] if len(fitting) == 1 else None


def _calls_kept(origin: str, text: str, written: str) -> bool:
    """Where a file has a call in both orders, one that stands as before may still have been swapped with the other."""
    return _without_layout(origin).count(written) == _without_layout(text).count(written) and not any(
        written in _without_layout(hunk.old + hunk.new) for hunk in diff_of(text, origin).hunks
    )


def _brackets_of(path: str, text: str, dependents: list[Dependent]) -> list[_Brackets]:
    spans = [(it, *_span_of(path, text, it)) for it in sorted(dependents, key=lambda it: it.start)]
    places = []
    for index, (dependent, start, end) in enumerate(spans):
        plain = text
        for _, first, last in spans[index + 1 :]:
            if first >= end:
                break
            plain = plain[:first] + " " * (last - first) + plain[last:] if start <= first else plain
        places.append(_Brackets(dependent, text, start, end, plain))
    return places


def _span_of(path: str, text: str, dependent: Dependent) -> tuple[int, int]:
    if dependent.call:
        return dependent.call.start, dependent.call.end
    if dependent.header:
        start = dependent.header.opening + 1
        return start, next(_closers(lex(text, language_of(path)).code, start), len(text) - 1)
    return dependent.end, dependent.end


def _closers(code: str, start: int) -> Iterator[int]:
    """The offsets at which a bracket that is open at `start` closes."""
    depth = 1
    for bracket in re.compile(r"[()]").finditer(code, start):
        if not (depth := depth + (1 if bracket[0] == "(" else -1)):
            yield bracket.start()


def _without_overlaps(sites: list[Site]) -> list[Site]:
    """A sure site that holds another waits until that one is done."""
    sure = sorted((it for it in sites if it.state is SiteState.SURE), key=lambda it: (it.start, -it.end))
    waiting = {one.id for one, other in pairwise(sure) if other.start < one.end}
    reason = "It holds another call that must be mended first."
    return [replace(it, state=SiteState.UNSURE, reason=reason) if it.id in waiting else it for it in sites]


@memoised(2_000_000)
def _without_layout(text: str) -> str:
    """Code as it is before and after a formatter."""
    return _STRING_OR_LAYOUT.sub(lambda it: f'"{it[2]}"' if it[1] else "", text)


def _difference(at: _Brackets, mended: Mended) -> tuple[int, int, str]:
    """The span between the brackets that differs, and its new text. A replacement is of whole arguments.

    Ends are matched first, so an insertion stops where a value belongs.
    """
    old = at.text[at.start : at.end]
    was = TOKEN.findall(old)
    now = TOKEN.findall(mended.inside)
    tail, head = shared_ends(was[::-1], now[::-1])
    lead = len("".join(was[:head]))
    trail = len("".join(was[len(was) - tail :]))
    is_replacement = head + tail < min(len(was), len(now)) and not mended.needs_value
    for argument in at.dependent.call.arguments if at.dependent.call and is_replacement else ():
        lead = argument.start - at.start if argument.start < at.start + lead < argument.end else lead
        trail = at.end - argument.end if argument.start < at.end - trail < argument.end else trail
    return lead, len(old) - trail, mended.inside[lead : len(mended.inside) - trail]
