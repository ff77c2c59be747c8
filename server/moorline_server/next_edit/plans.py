"""The plans of one project: which edits begin one, which of them is in progress, and which of its sites comes next."""

from collections.abc import Iterator
from weakref import WeakSet

from moorline_server.analysis.edits import Edit
from moorline_server.next_edit.change import Change, Choices, Site
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.offer import Offer, Rule
from moorline_server.next_edit.plan import Plan
from moorline_server.next_edit.rules import rename, signature

# If the editor has not asked for a while, this many of the last edits are still looked at.
_EDITS_READ = 20
# After this many other edits a plan is checked only while it is in progress, and one with nothing left is forgotten.
_RECENT_EDITS = 8
# Each holds the files of its sites.
_MAX_PLANS = 12


class Plans:
    """For one thread. Work that is stopped halfway is taken up by the next request."""

    def __init__(self) -> None:
        self._plans: list[Plan] = []  # the newest first
        self._read = WeakSet[Edit]()
        self._told_finished = WeakSet[Plan]()

    @property
    def changes(self) -> list[Change]:
        """As they were last checked."""
        return [plan.change for plan in self._plans if plan.change]

    def in_progress(self, context: RuleContext, *, is_thorough: bool = False) -> tuple[Change | None, Offer | None]:
        """The newest change that has an offer, with that. Or else the one that the user should hear of."""
        self._take_in(context)
        for plan in self._plans:
            if _is_recent(plan, context) or plan.is_finished or any(_open_sites(plan.change)):
                if offer := _next_offer(plan, context, is_thorough=is_thorough):
                    return plan.change, offer
                if plan.change and plan.change.is_paused and not plan.is_finished and _is_recent(plan, context):
                    return plan.change, None  # it is the one to resume, whatever older ones have left
        self._plans = [it for it in self._plans if _is_recent(it, context) or (it.change and not it.is_finished)]
        if finished := self._newly_finished():
            return finished.change, None
        for plan in sorted(self._plans, key=lambda it: (not _is_recent(it, context), it.is_finished, -it.last_serial)):
            offer = None if _is_recent(plan, context) else _next_offer(plan, context, is_thorough=is_thorough)
            if plan.change:
                return plan.change, offer
        return None, None

    def _newly_finished(self) -> Plan | None:
        """The user hears of its end once, even if older plans have sites left. What one edit began ends together."""
        finished = [it for it in self._plans if it.change and it.is_finished]
        new = [it for it in finished if it not in self._told_finished]
        self._told_finished = WeakSet(finished)
        left = {it.edit.serial for it in self._plans if it.change and not it.is_finished}
        return next((it for it in new if it.edit.serial > max(left, default=0)), None)

    def _take_in(self, context: RuleContext) -> None:
        edits = [it for it in context.state.edits if it.rule not in (Rule.RENAME, Rule.SIGNATURE)][-_EDITS_READ:]
        for edit in (it for it in edits if it not in self._read):
            self._plans = [it for it in self._plans if it.edit.serial != edit.serial]  # its typing has gone on
            begun = [*rename.plans_begun_by(context, edit), *signature.plans_begun_by(context, edit)]
            for plan in (it for it in self._plans if it.edit.path == edit.path):
                plan.follow(edit.before)
                plan.follow(edit.after)
            for plan in reversed(begun):
                self._add(context, plan)
            self._read.add(edit)
        kept = (it for it in self._plans if not context.state.choices.get(it.id, Choices()).is_ended)
        self._plans = list(kept)[:_MAX_PLANS]

    def _add(self, context: RuleContext, new: Plan) -> None:
        """Unless an unfinished plan takes it in: its definition was changed again, or a site mended or put back."""
        serial = new.edit.serial
        for plan in [it for it in self._plans if it.rule is new.rule]:
            is_same = (plan.edit.path, plan.text, plan.start) == (new.edit.path, new.text, new.start)
            was_finished = plan.is_finished and serial not in plan.serials and (is_same or not plan.is_reversed_by(new))
            if is_same or plan.covers(context, new):
                self._plans.remove(plan)
                if not was_finished:
                    plan.serials.add(serial)
                    plan.last_serial = serial
                    self._plans.insert(0, plan)
                    return
        self._plans.insert(0, new)


def _is_recent(plan: Plan, context: RuleContext) -> bool:
    return sum(not it.rule and it.serial > plan.last_serial for it in context.state.edits) < _RECENT_EDITS


def _open_sites(change: Change | None) -> Iterator[Site]:
    return (it for it in change.sites if it.is_offered) if change and not change.is_paused else iter(())


def _next_offer(plan: Plan, context: RuleContext, *, is_thorough: bool) -> Offer | None:
    """A site's file is resolved afresh before it is offered, and all are before a change is said to have no more."""
    follows_it = any(it.rule or it.serial <= plan.last_serial for it in context.state.edits[-1:])
    if not (is_thorough or follows_it or any(_open_sites(plan.change))) and plan.is_as_checked(context):
        return None
    afresh = set[str]()
    passed_over = context.state.choices.get(plan.id, Choices()).passed_over
    while change := plan.check(context, None if is_thorough else afresh):
        site = min(
            _open_sites(change),
            key=lambda it: (it.id in passed_over, context.order_of_file(it.path), context.order_of(it.path, it.start)),
            default=None,
        )
        if site and (is_thorough or site.path in afresh):
            return change.offer_at(site)
        if site:
            afresh.add(site.path)
        elif is_thorough or not follows_it:
            break
        else:
            is_thorough = True
    return None
