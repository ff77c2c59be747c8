"""Find the next edit: a site of a plan, or else the first guess that the user has neither refused nor just undone."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from moorline_server.analysis.edits import Edit, likeness, line_around, touches_secret
from moorline_server.languages.interface import Check
from moorline_server.languages.workspace import Workspace
from moorline_server.next_edit.change import Change
from moorline_server.next_edit.context import EditorState, RuleContext, new_lookups
from moorline_server.next_edit.offer import Offer
from moorline_server.next_edit.patterns.history import PatternHistory
from moorline_server.next_edit.plans import Plans
from moorline_server.next_edit.rules import imports, repeat, repeat_line

_Rule = Callable[[RuleContext], Iterator[Offer]]


class NextEditEngine:
    """The rules for one project, the most certain first. For one thread."""

    def __init__(self, workspace: Workspace, root: Path, may_read: Callable[[str], bool], plans: Plans) -> None:
        lookups = new_lookups()
        self._context = partial(RuleContext, workspace=workspace, root=root, lookups=lookups, may_read=may_read)
        self._plans = plans
        self._rules: Sequence[_Rule] = partial(repeat.offers, PatternHistory()), repeat_line.offers, imports.offers

    def next_edit(self, state: EditorState, check: Check) -> tuple[Change | None, Offer | None]:
        """With the change in progress, to which it need not belong. `check` may raise, to stop the work."""
        context = self._context(state, check=check)
        change, offer = self._plans.in_progress(context)
        return change, offer or self._guess(context)

    def change(self, state: EditorState, check: Check) -> Change | None:
        """The one in progress, with every site resolved afresh."""
        return self._plans.in_progress(self._context(state, check=check), is_thorough=True)[0]

    def _guess(self, context: RuleContext) -> Offer | None:
        state = context.state
        for rule in self._rules if state.edits else ():
            passed_over = None  # it waits until the rule has nothing else
            offers = (it for it in rule(context) if _is_welcome(it, state) and not _touches_secret(it))
            for offer in (it for it in offers if not any(plan.rules_out(it) for plan in self._plans.changes)):
                if not any(offer.repeats(refusal.offer) for refusal in state.refusals):
                    return offer
                passed_over = passed_over or offer
            if passed_over:
                return passed_over
        return None


def _is_welcome(offer: Offer, state: EditorState) -> bool:
    is_refused = any(refusal.forbids(offer) for refusal in state.refusals)
    return not is_refused and not any(_undoes(offer, edit) for edit in state.edits if edit.path == offer.path)


def _touches_secret(offer: Offer) -> bool:
    """In what it replaces, or in what it writes."""
    sides = (offer.source, offer.end), (offer.result, offer.start + len(offer.text))
    return any(touches_secret(offer.path, text, offer.start, end) for text, end in sides)


def _undoes(offer: Offer, edit: Edit) -> bool:
    """Whether the offer takes a line back towards what it was before the edit."""
    if not offer.old and offer.text.endswith("\n"):
        return any(it.new is None and it.old == offer.text.strip("\n") for it in edit.diff.lines)
    if not offer.text and offer.old == offer.line + "\n":
        return any(it.old is None and it.new == offer.line for it in edit.diff.lines)
    earlier = (it.old for it in edit.diff.lines if it.old and it.new == offer.line)
    return any(likeness(it, line_around(offer.result, offer.start)[1]) > likeness(it, offer.line) for it in earlier)
