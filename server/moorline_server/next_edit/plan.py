"""What the plans of renames and of signatures share: sites that are found again whenever their files change.

A plan is never told that a site was edited. It reads that from the text, so a pull, a formatter or Undo is no special
case.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from itertools import count

from moorline_indexer.memo import memoised
from moorline_indexer.syntax.languages import parsed_language_of
from moorline_indexer.words import whole_name
from moorline_server.analysis.edits import Edit
from moorline_server.languages.interface import Definition, Reach, SiteState
from moorline_server.next_edit.change import Change, Choices, Site
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.offer import Rule

# Even a call that takes several lines seldom has more.
_CALL_CHARACTERS = 400


class Plan(ABC):
    """Follows one changed definition, and the places that depend on it. For one thread.

    A file's *view* is the text in which its sites are resolved. They are resolved again when that changes, and on
    request when any other file has.
    """

    rule: Rule

    def __init__(self, edit: Edit, text: str, start: int, definition: Definition) -> None:
        self.edit = edit  # the one that began it
        self.text = text  # of the definition's file, when the definition was last found
        self.start = start  # of what is followed there
        self.serials = {edit.serial}  # of the user's edits that were part of it
        self.last_serial = edit.serial  # of the last edit that moved it on
        self.change: Change | None = None  # as last checked. None while the change is not there, or has no sites
        self.is_finished = False  # when it was last checked
        self._definition = definition
        self._key = f"{edit.serial}.{start}"
        self._origins: dict[str, str | None] = {}
        self._views: dict[str, str] = {}  # as last resolved
        self._sites: dict[str, tuple[str, list[Site]]] = {}  # each file's, with the text that they are in
        self._stale = set[str]()  # the files that were resolved before another one changed
        self._world: object = None
        self._looked_at: object = None  # what `is_as_checked` last saw, until a check has taken that in
        self._checked: object = None
        self._numbers: dict[str, count[int]] = {}

    @property
    def id(self) -> str:
        """It differs once the user has changed the definition again, so that earlier choices do not hold."""
        return f"{self._key}.{self._target}"

    def check(self, context: RuleContext, afresh: Collection[str] | None = ()) -> Change | None:
        """Against the present text. The files in `afresh`, or with None all, are resolved as the others are now."""
        choices = context.state.choices.get(self.id, Choices())
        is_there = self.follow(context.text_of(self.edit.path))
        sites = [choices.applied_to(it) for it in self._find_sites(context, afresh)] if is_there else []
        if is_there and context.state.is_indexing and self._definition.reach in (Reach.WORKSPACE, Reach.KEYWORD):
            reason = "The workspace is still being indexed, so there may be more sites."
            sites.append(
                Site("index", self.edit.path, self.text, self.start, self.start, SiteState.MANUAL, reason=reason)
            )
            sites.sort(key=lambda it: (it.path, it.start))
        change = Change(self.id, self.rule, self._label, self._cause, choices.is_paused, tuple(sites))
        if self.change and self.change.counts[SiteState.DONE] != change.counts[SiteState.DONE]:
            self.last_serial = max([self.last_serial, *(it.serial for it in context.state.edits[-1:])])
        self.change = change if sites else None
        self.is_finished = is_there and change.is_finished
        self._checked = self._looked_at
        self._looked_at = None
        return self.change

    def is_as_checked(self, context: RuleContext) -> bool:
        """Whether nothing has changed near a place that spells its name, since it was checked. Parses nothing."""
        self.follow(context.text_of(self.edit.path))
        paths = sorted({*self._paths(context), *self._origins})
        near = [_stretches_naming(context.text_of(path), name) for path in paths for name in sorted(self._spellings)]
        self._looked_at = near, context.state.choices.get(self.id), context.state.is_indexing
        return self._looked_at == self._checked

    def is_reversed_by(self, other: "Plan") -> bool:
        return other._target == self._source

    @abstractmethod
    def follow(self, text: str) -> bool:
        """Find the definition in another version of its file. False if it is gone, or is half written."""

    @abstractmethod
    def covers(self, context: RuleContext, other: "Plan") -> bool:
        """Whether what began another plan, at another definition, is only one of this plan's sites being mended."""

    @property
    @abstractmethod
    def _spellings(self) -> set[str]:
        """Each of its sites spells one of these."""

    @property
    @abstractmethod
    def _source(self) -> str:
        """What the definition was changed from."""

    @property
    @abstractmethod
    def _target(self) -> str:
        """What the definition has been changed to."""

    @property
    @abstractmethod
    def _label(self) -> str: ...

    @property
    @abstractmethod
    def _cause(self) -> str: ...

    @abstractmethod
    def _paths(self, context: RuleContext) -> set[str]:
        """The files that may hold a site. Those that once did are added."""

    def _view_of(self, _path: str, text: str) -> str:
        return text

    @abstractmethod
    def _define(self, context: RuleContext, buffers: Mapping[str, str]) -> Definition | None:
        """Lay the buffers over the index, and resolve the definition there."""

    @abstractmethod
    def _resolve(self, context: RuleContext, buffers: Mapping[str, str], path: str) -> None:
        """Find one file's sites in its view. `_define` has been called with these buffers."""

    @abstractmethod
    def _sites_in(self, path: str, text: str) -> list[Site]:
        """What was last resolved in a file, as it stands in the present text."""

    def _new_id(self, path: str) -> str:
        return f"{path}#{next(self._numbers.setdefault(path, count(1)))}"

    def _forget_sites(self) -> None:
        self._views.clear()

    def _find_sites(self, context: RuleContext, afresh: Collection[str] | None) -> list[Site]:
        texts = {path: context.text_of(path) for path in sorted({*self._paths(context), *self._origins})}
        self._origins |= {path: context.text_before(self.edit, path) for path in texts if path not in self._origins}
        views = {path: self._view_of(path, text) for path, text in texts.items()}
        buffers = {**context.state.buffers, **views}
        buffers = {path: text for path, text in buffers.items() if text and parsed_language_of(path, text)}
        if (world := (buffers, context.workspace.catalog.version())) != self._world:
            self._world = world
            self._stale = set(views)
        is_defined = False
        for path, view in views.items():
            if self._views.get(path) != view or (path in self._stale and (afresh is None or path in afresh)):
                context.check()
                if not is_defined:
                    if (definition := self._define(context, buffers)) is None:
                        return []
                    self._definition = definition
                    is_defined = True
                self._resolve(context, buffers, path)
                self._views[path] = view
                self._stale.discard(path)
                self._sites.pop(path, None)
            if path not in self._sites or self._sites[path][0] != texts[path]:
                self._sites[path] = texts[path], sorted(self._sites_in(path, texts[path]), key=lambda it: it.start)
        self._definition = self._definition.plain
        return [site for path in texts for site in self._sites[path][1]]


@memoised(4_000_000, growth=0.2)
def _stretches_naming(text: str, name: str) -> int:
    """A hash of each line that spells the name, with what follows it."""
    starts = (text.rfind("\n", 0, it.start()) + 1 for it in whole_name(name).finditer(text))
    return hash(tuple(text[start : start + _CALL_CHARACTERS] for start in starts))
