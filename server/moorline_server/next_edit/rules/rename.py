"""The plan of a rename: the user changed a name where it is defined, and its references must follow.

References are resolved with the old name put back wherever the new one has been written since. So the workspace makes
sense however far the rename has got, and taking an offer changes nothing that must be resolved again.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from moorline_indexer.documents.kinds import family_of
from moorline_indexer.memo import memoised
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.words import IDENTIFIER, names_in, split_name, whole_name
from moorline_server.analysis.edits import Edit, Replacement, carry_word, diff_of, replaced_words, touches_secret
from moorline_server.languages.interface import Definition, Reach, Reference, SiteState
from moorline_server.languages.words import BEFORE_AN_ALIAS, KEYWORDS
from moorline_server.next_edit.change import Site
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.mentions import mentions_in
from moorline_server.next_edit.offer import Rule
from moorline_server.next_edit.plan import Plan


@dataclass(frozen=True)
class Rename:
    """A definition whose name an edit replaced."""

    edit: Edit
    definition: Definition
    new: str
    start: int  # of the new name, after the edit


def plans_begun_by(context: RuleContext, edit: Edit) -> list[Plan]:
    return [RenamePlan(it) for it in renames_in(context, edit) if not _imports_something_else(it)]


def renames_in(context: RuleContext, edit: Edit) -> Iterator[Rename]:
    for old_start, new_start, new in _replaced_names(edit):
        if definition := context.definition_before(edit, old_start):
            yield Rename(edit, definition, new, new_start)


@dataclass(frozen=True)
class _Reverted:
    """A file with the old name put back in some places."""

    source: str
    old: str
    spans: tuple[tuple[int, int], ...]  # of the names in `source` that give way to it, in order

    @cached_property
    def text(self) -> str:
        edges = [0, *(edge for span in self.spans for edge in span), len(self.source)]
        return self.old.join(self.source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))

    @cached_property
    def starts(self) -> list[int]:
        """Of those places in `text`."""
        return [start - shift for (start, _), shift in zip(self.spans, self._shifts, strict=False)]

    def to_source(self, offset: int) -> int:
        return offset + self._shifts[bisect_left(self.starts, offset)]

    def from_source(self, offset: int) -> int:
        return offset - self._shifts[bisect_left(self.spans, (offset, 0))]

    @cached_property
    def _shifts(self) -> list[int]:
        return list(accumulate((end - start - len(self.old) for start, end in self.spans), initial=0))


class RenamePlan(Plan):
    """`start` is that of the definition's present name."""

    rule = Rule.RENAME

    def __init__(self, rename: Rename) -> None:
        super().__init__(rename.edit, rename.edit.after, rename.start, rename.definition)
        self._old = rename.definition.name
        self._new = rename.new
        self._names = [rename.new]  # each that it has been given, and that a reference may have, the latest last
        self._settled = 1  # so many of them are known to have reached a reference, or to be the first
        self._references: dict[str, tuple[str, dict[str, Reference]]] = {}  # each file's by id, with its view
        self._is_defined_again = False

    def follow(self, text: str) -> bool:
        start = diff_of(self.text, text).carry(self.start, self.start + len(self._new))
        replaced = _replaced_names(Edit(0, self.edit.path, self.text, text)) if start is None else ()
        if again := next((it for it in replaced if it[0] == self.start), None):
            _, start, self._new = again
            self._names = [*(it for it in self._names if it != self._new), self._new]
            self._settled = 0
            self._forget_sites()
        elif (start := carry_word(self.text, text, self.start, self.start + len(self._new))) is None:
            return False
        self.text = text
        self.start = start
        return True

    def covers(self, context: RuleContext, other: Plan) -> bool:
        names = self._spellings
        if not isinstance(other, RenamePlan) or other._old not in names or other._new not in (self._old, self._new):
            return False
        path = other.edit.path
        if self.follow(context.text_of(self.edit.path)) and self._find_sites(context, ()) and path in self._references:
            start = context.carry(path, other.text, other.start, other.start + len(other._new))
            reverted = self._reverted(path, context.text_of(path))
            references = self._references[path][1].values()
            return any(it.state is SiteState.SURE and reverted.to_source(it.start) == start for it in references)
        return False

    @property
    def _spellings(self) -> set[str]:
        return {self._old, *self._names}

    @property
    def _source(self) -> str:
        return self._old

    @property
    def _target(self) -> str:
        return self._new

    @property
    def _was(self) -> str:
        """The first name, unless the user has gone back to that."""
        return self._names[-2:][0] if self._new == self._old else self._old

    @property
    def _label(self) -> str:
        return f"Rename {self._was} to {self._new}"

    @property
    def _cause(self) -> str:
        line = self.text.count("\n", 0, self.start) + 1
        return f"You renamed {self._was} to {self._new} at {self.edit.path}:{line}, and this refers to it."

    def _paths(self, context: RuleContext) -> set[str]:
        reach = self._definition.reach
        if reach in (Reach.FILE, Reach.IMPORT):
            return {self.edit.path}
        family = family_of(self.edit.path, self.text)
        names = {self._old, *(self._definition.aliases if reach is Reach.KEYWORD else ())}
        if language_of(self.edit.path).template:  # markup spells the prop `maxSize` as `max-size`
            names.add("-".join(split_name(self._old)).lower() or self._old)
        paths = {path for name in names for path in context.paths_naming(name)}
        has_mentions = context.prose_naming(self._old) if reach is Reach.WORKSPACE else ()
        return {self.edit.path, *has_mentions, *(it for it in paths if family_of(it) == family)}

    def _find_sites(self, context: RuleContext, afresh: Collection[str] | None) -> list[Site]:
        if not self._settled:
            self._drop_unused_names(context)
        sites = super()._find_sites(context, afresh)
        if not self._is_defined_again:
            return sites
        reason = f"You have defined {self._old} again, and this may mean that one."
        doubted = (replace(it, state=SiteState.UNSURE, reason=reason) if it.is_offered else it for it in sites)
        return list(doubted) if self._definition.reach is Reach.WORKSPACE else []

    def _drop_unused_names(self, context: RuleContext) -> None:
        """A name that was only typed on the way to another is free to mean something else."""
        paths = {*self._paths(context), *self._origins}
        origins = {it: self._origins[it] if it in self._origins else context.text_before(self.edit, it) for it in paths}
        self._names = [
            name
            for name in self._names
            if name == self._new or any(_written_since(origins[it] or "", context.text_of(it), name) for it in paths)
        ]
        self._settled = len(self._names)

    def _view_of(self, path: str, text: str) -> str:
        return self._reverted(path, text).text

    def _reverted(self, path: str, text: str) -> _Reverted:
        own = self.start if path == self.edit.path and self._new != self._old else None
        return _revert(self._origins[path] or "", text, self._old, tuple(self._names), own)

    def _define(self, context: RuleContext, buffers: Mapping[str, str]) -> Definition | None:
        path = self.edit.path
        return context.workspace.definition_at(buffers, path, self._reverted(path, self.text).from_source(self.start))

    def _resolve(self, context: RuleContext, buffers: Mapping[str, str], path: str) -> None:
        reverted = self._reverted(path, context.text_of(path))
        found = self._references_in(context, buffers, path, reverted) if path in buffers else []
        if self._definition.reach is Reach.WORKSPACE:
            found = [*mentions_in(path, reverted.text, self._old), *found]
        references = sorted({it.start: it for it in found}.values(), key=lambda it: it.start)
        if path == self.edit.path and (written := self._old_names_written()):
            present = {**context.state.buffers, path: self.text}
            self._is_defined_again = any(context.workspace.definition_at(present, path, it) for it in written)
            self._definition = self._define(context, buffers) or self._definition
        elif path == self.edit.path:
            self._is_defined_again = False
        ids = self._ids_for(path, reverted.text, references)
        self._references[path] = reverted.text, dict(zip(ids, references, strict=True))

    def _references_in(
        self, context: RuleContext, buffers: Mapping[str, str], path: str, reverted: _Reverted
    ) -> list[Reference]:
        """A new name that turns out to be no reference is something else, so the file is read again with it."""
        workspace = context.workspace
        new = self._was if self._new == self._old else self._new
        found = workspace.references_in(self._definition, new, path, context.check)
        starts = {it.start for it in (*found, *mentions_in(path, reverted.text, self._old))} if reverted.spans else ()
        spans = tuple(span for span, start in zip(reverted.spans, reverted.starts, strict=True) if start in starts)
        if spans == reverted.spans:
            return found
        fewer = replace(reverted, spans=spans)
        start = (fewer if path == self.edit.path else self._reverted(self.edit.path, self.text)).from_source(self.start)
        if definition := workspace.definition_at({**buffers, path: fewer.text}, self.edit.path, start):
            found = []
            for it in workspace.references_in(definition, new, path, context.check):
                first, last = (reverted.from_source(fewer.to_source(offset)) for offset in (it.start, it.end))
                found.append(replace(it, start=first, end=last))
        self._definition = self._define(context, buffers) or self._definition
        return found

    def _old_names_written(self) -> list[int]:
        """Where the definition's file has the old name anew, if it has that more often than before."""
        origin = self.edit.before
        count = len(_starts_of(self._old, self._view_of(self.edit.path, self.text)))
        is_more = self._new != self._old and count > len(_starts_of(self._old, origin))
        return _written_since(self.edit.after, self.text, self._old) if is_more else []

    def _ids_for(self, path: str, view: str, references: list[Reference]) -> list[str]:
        earlier, known = self._references.get(path, ("", {}))
        if len(known) == len(references):
            return list(known)
        carried = {diff_of(earlier, view).carry(it.start, it.end): name for name, it in known.items()}
        return [carried.get(it.start) or self._new_id(path) for it in references]

    def _sites_in(self, path: str, text: str) -> list[Site]:
        reverted = self._reverted(path, text)
        sites = []
        for name, found in self._references[path][1].items():
            start = reverted.to_source(found.start)
            site = Site(name, path, text, start, reverted.to_source(found.end), found.state, reason=found.reason)
            is_own = (path, start) == (self.edit.path, self.start)
            if (self._new == self._old and site.old == self._old) or touches_secret(path, text, start, site.end):
                continue
            if found.state is SiteState.MANUAL:
                sites.append(site)
            elif site.old != self._new:
                label = f"Rename {site.old} to {self._new}"
                sites.append(replace(site, text=found.lead + self._new + found.trail, label=label))
            elif not is_own and (found.lead or found.trail):
                reason = f"This stood for two things, and only one of them has become {self._new}."
                sites.append(replace(site, state=SiteState.MANUAL, reason=reason))
            elif not is_own:
                sites.append(site.as_done())
        return sites


@memoised(8_000_000, growth=0.5)  # each file of a wide rename, at each request
def _revert(origin: str, text: str, old: str, names: tuple[str, ...], own: int | None) -> _Reverted:
    """`own` is where the definition has the last of the names."""
    spans = {(it, it + len(name)) for name in names if name != old for it in _written_since(origin, text, name)}
    return _Reverted(text, old, tuple(sorted(spans if own is None else {*spans, (own, own + len(names[-1]))})))


def _written_since(origin: str, text: str, name: str) -> list[int]:
    """Where a text has the name, but for the places at which an earlier version had it too."""
    starts = _starts_of(name, text)
    earlier = {carry_word(origin, text, it, it + len(name)) for it in _starts_of(name, origin)} if starts else ()
    return [it for it in starts if it not in earlier]


def _starts_of(name: str, text: str) -> list[int]:
    return [it.start() for it in whole_name(name).finditer(text)]


def _replaced_names(edit: Edit) -> list[tuple[int, int, str]]:
    """Each name that gave way to another, by its offsets before and after."""
    found = [
        (line.old_start + word.old_start, line.new_start + word.new_start, word.new)
        for line in edit.few_lines
        for word in (replaced_words(line.old, line.new) if line.old and line.new else ())
        if _is_rename(word, line.old or "", line.new or "")
    ]
    return found or [it for hunk in (edit.diff.hunks if edit.few_lines else ()) for it in _rewrapped_name(hunk)]


def _rewrapped_name(hunk: Replacement) -> Iterator[tuple[int, int, str]]:
    """The one name that differs, in lines that a formatter has broken anew."""
    was, now = (list(IDENTIFIER.finditer(text)) for text in (hunk.old, hunk.new))
    differing = [(one, other) for one, other in zip(was, now, strict=False) if one[0] != other[0]]
    if len(was) == len(now) > 1 and len(differing) == 1 and hunk.old.count("\n") != hunk.new.count("\n"):
        one, other = differing[0]
        if _is_rename(Replacement(one.start(), other.start(), one[0], other[0]), hunk.old, hunk.new):
            yield hunk.old_start + one.start(), hunk.new_start + other.start(), other[0]


def _is_rename(word: Replacement, old_line: str, new_line: str) -> bool:
    """Names that only moved do not count. Nor does an unrelated name, on a line that now says something else."""
    if not all(IDENTIFIER.fullmatch(it) and it not in KEYWORDS for it in (word.old, word.new)):
        return False
    was = names_in(old_line)
    now = names_in(new_line)
    is_moved = now.count(word.old) >= was.count(word.old) or was.count(word.new) >= now.count(word.new)
    is_related = _share_a_word(word.old, word.new)
    return not is_moved and (is_related or "(" in old_line[: word.old_start] or set(was) - set(now) <= {word.old})


def _share_a_word(name: str, other: str) -> bool:
    return not set(split_name(name)).isdisjoint(split_name(other))


def _imports_something_else(rename: Rename) -> bool:
    """Importing `Union` in place of `cast`, which still exists, renames nothing. A new alias does."""
    old = rename.definition
    is_alias = rename.edit.after.endswith(BEFORE_AN_ALIAS, 0, rename.start)
    return old.reach is Reach.IMPORT and bool(old.targets) and not is_alias and not _share_a_word(old.name, rename.new)
