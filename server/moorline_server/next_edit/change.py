"""A rename or a change of signature as it stands at one moment: its sites, and what the user has chosen for them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from moorline_indexer.words import names_in
from moorline_server.analysis.edits import line_around
from moorline_server.languages.interface import SiteState
from moorline_server.next_edit.offer import MAX_REFUSALS, Offer, Rule


class Action(StrEnum):
    """What the user can ask of a change."""

    SKIP = "skip"
    KEEP = "keep"
    PAUSE = "pause"
    RESUME = "resume"
    END = "end"


@dataclass(frozen=True)
class Site:
    """A place that a change affects, with the edit that would put `text` in place of `source[start:end]`."""

    id: str
    path: str
    source: str  # the whole file
    start: int
    end: int
    state: SiteState
    text: str | None = None  # None if it is manual
    reason: str = ""  # why it is unsure or manual
    label: str = ""  # for a hint, such as "Rename amount to cents"
    needs_value: bool = False  # its edit only makes room for a new argument, which the user must type
    is_skipped: bool = False

    @property
    def old(self) -> str:
        return self.source[self.start : self.end]

    @property
    def is_offered(self) -> bool:
        return (self.state is SiteState.SURE or self.needs_value) and not self.is_skipped

    def as_done(self) -> Self:
        return replace(self, state=SiteState.DONE, text=self.old, reason="", needs_value=False, is_skipped=False)


@dataclass(frozen=True)
class Choices:
    """What the user has said to one change. The sets hold the ids of sites."""

    skipped: frozenset[str] = frozenset()
    kept: frozenset[str] = frozenset()
    passed_over: tuple[str, ...] = ()  # since an offer was last taken
    is_paused: bool = False
    is_ended: bool = False

    def after(self, action: Action, sites: Iterable[str] = ()) -> Self:
        match action:
            case Action.SKIP:
                return replace(self, skipped=self.skipped.union(sites))
            case Action.KEEP:
                return replace(self, kept=self.kept.union(sites))
            case Action.PAUSE:
                return replace(self, is_paused=True)
            case Action.RESUME:
                return replace(self, skipped=frozenset(), passed_over=(), is_paused=False)
            case Action.END:
                return replace(self, is_ended=True)

    def after_passing_over(self, site: str) -> Self:
        passed_over = (*self.passed_over, site)
        return replace(self, passed_over=passed_over, is_paused=self.is_paused or len(passed_over) >= MAX_REFUSALS)

    def applied_to(self, site: Site) -> Site:
        if site.id in self.kept:
            return site.as_done()
        return replace(site, is_skipped=True) if site.id in self.skipped and site.state is not SiteState.DONE else site


@dataclass(frozen=True)
class Change:
    """What a plan found when it was last checked. The ranges of its sure sites never overlap."""

    id: str
    rule: Rule
    label: str
    cause: str  # what the user did, as a sentence for Explain
    is_paused: bool
    sites: tuple[Site, ...]  # by file and position

    @property
    def is_finished(self) -> bool:
        return all(site.state is SiteState.DONE for site in self.sites)

    @property
    def counts(self) -> dict[str, int]:
        """By state. A sure site that is skipped counts as `skipped` alone."""
        counts = Counter("skipped" if it.is_skipped and it.state is SiteState.SURE else it.state for it in self.sites)
        return {"total": len(self.sites)} | {str(name): counts[name] for name in (*SiteState, "skipped")}

    def offer_at(self, site: Site) -> Offer:
        span = site.path, site.source, site.start, site.end
        return Offer(self.rule, self.id, *span, site.text or "", site.label, self.cause, site.id, site.needs_value)

    def rules_out(self, guess: Offer) -> bool:
        """Whether a repeated change would do at a site what is the plan's to judge, or would mend a call twice."""
        own = ((it, *line_around(it.source, it.start)) for it in self.sites if it.path == guess.path)
        sites = [(site, site.start - start) for site, start, line in own if line == guess.line]
        if self.rule is Rule.SIGNATURE:
            only_moves = guess.old and guess.text and sorted(names_in(guess.old)) == sorted(names_in(guess.text))
            return bool(only_moves and sites)
        column = guess.start - line_around(guess.source, guess.start)[0]
        left = (at for site, at in sites if site.state is not SiteState.DONE)
        return any(column <= at < column + len(guess.old) for at in left)

    def accounts_for(self, path: str, before: str, after: str) -> bool:
        """Whether a change to a file only applies some of the sure sites, or takes some back."""
        sites = [it for it in self.sites if it.path == path and it.state is SiteState.SURE]
        return bool(sites) and _is_made_of(sites, after) and _is_made_of(sites, before)


def _is_made_of(sites: list[Site], text: str) -> bool:
    """Whether a text is that of the sites' file, with any of them applied."""
    source = sites[0].source
    ends = {sites[0].start} if text.startswith(source[: sites[0].start]) else set()
    for site, following in zip(sites, [*(it.start for it in sites[1:]), None], strict=True):
        forms = [(form or "") + source[site.end : following] for form in (site.old, site.text)]
        if not (ends := {end + len(form) for end in ends for form in forms if text.startswith(form, end)}):
            return False
    return len(text) in ends
