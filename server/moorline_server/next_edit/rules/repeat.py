"""Repeat a change within a line, at the next place that is like those where the user has made it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from moorline_server.analysis.edits import line_around
from moorline_server.languages.interface import Reach
from moorline_server.languages.trees import breaks_its_statement
from moorline_server.languages.words import ASSIGNS_ITSELF, BEFORE_A_TYPE, IMPORT_STARTS
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.offer import MAX_REFUSALS, Offer, Rule
from moorline_server.next_edit.patterns.features import FAR_ROWS, LEAST_LOG_ODDS, RepeatFeatures
from moorline_server.next_edit.patterns.history import PatternHistory, RecentPattern
from moorline_server.next_edit.patterns.pattern import Closeness, Pattern
from moorline_server.next_edit.patterns.rewrite import Rewrite
from moorline_server.next_edit.patterns.span import LineSpan, shared_words
from moorline_server.next_edit.rules.rename import renames_in

# Only the next few places of each pattern are weighed. The others get their turn as the user goes on.
_PLACES_WEIGHED = 12


@dataclass(frozen=True)
class Candidate:
    """A place that a pattern fits, and what it would put there."""

    pattern: Pattern
    span: LineSpan
    text: str
    features: RepeatFeatures

    @property
    def offer(self) -> Offer:
        span = self.span
        last = self.pattern.spans[-1]
        count = len(self.pattern.examples)
        times = "once" if count == 1 else f"{count} times"
        line = last.source.count("\n", 0, last.start) + 1
        reason = f"You made this change {times}, last at {last.path}:{line}, and this place is like that one."
        rewrite = self.pattern.rewrite
        where = span.path, span.source, span.start, span.end
        return Offer(Rule.REPEAT, rewrite, *where, self.text, str(rewrite), reason)


@dataclass
class RepeatRule:
    """Any recent change is repeated further down the open file. The latest also goes back up, and to other files."""

    _history: PatternHistory = field(default_factory=PatternHistory)

    def offers(self, context: RuleContext) -> Iterator[Offer]:
        return (it.offer for it in self.candidates(context, LEAST_LOG_ODDS))

    def candidates(self, context: RuleContext, least_log_odds: float) -> Iterator[Candidate]:
        """In the order of their places. What takes a parse is looked at last, for those that the text speaks for."""
        patterns = [it for it in self._history.recent(context) if it.refusals < MAX_REFUSALS]
        latest = [it for it in patterns if not it.changes_since]
        for path in context.files_naming(names for it in latest for names in it.pattern.words):
            found = _candidates_in(context, path, patterns if path == context.state.path else latest)
            likely = [it for it in found if it.features.log_odds >= least_log_odds]
            for candidate in sorted(likely, key=lambda it: (_order(context, it.span), -it.features.log_odds)):
                context.check()
                if _is_sound(candidate) and not _is_one_rename(context, candidate.pattern):
                    differs = all(candidate.span.syntax != it.syntax for it in reversed(candidate.pattern.spans))
                    features = replace(candidate.features, differs_in_syntax=differs)
                    if features.log_odds >= least_log_odds:
                        yield replace(candidate, features=features)


def _is_one_rename(context: RuleContext, pattern: Pattern) -> bool:
    """One rename says nothing of namesakes. The same rename at a second definition is a pattern."""
    if not all(piece.isidentifier() for piece in (*pattern.rewrite.old, *pattern.rewrite.new)):
        return False
    serials = {example.serial for example in pattern.examples}
    edits = (edit for edit in reversed(context.state.edits) if edit.serial in serials and not edit.rule)
    renames = (it for edit in edits for it in renames_in(context, edit))
    reaches = [it.definition.reach for it in renames if Rewrite((it.definition.name,), (it.new,)) == pattern.rewrite]
    return len([it for it in reaches if it is not Reach.IMPORT] or reaches) == 1  # its imports only follow it


def _candidates_in(context: RuleContext, path: str, patterns: list[RecentPattern]) -> Iterator[Candidate]:
    source = context.text_of(path)
    is_elsewhere = path != context.state.path
    cursor_line = -1 if is_elsewhere else line_around(source, context.state.cursor)[0]
    written = {line.new for edit in context.state.edits if edit.path == path for line in edit.few_lines}
    for recent in patterns:
        context.check()
        pattern = recent.pattern
        passed = Counter[Closeness]()
        ahead = []
        for line, match in pattern.matches_in(source):
            if context.is_passed(path, line) or (recent.changes_since and line < cursor_line):
                passed[match.closeness] += 1
            else:
                ahead.append((line, match))
        left = recent.left_outside(path) if ahead else Counter[Closeness]()
        for line, match in sorted(ahead, key=lambda it: it[0] < cursor_line)[:_PLACES_WEIGHED]:
            span = LineSpan(path, source, line + match.start, line + match.end)
            features = RepeatFeatures(
                files=len(pattern.paths),
                changes_since=recent.changes_since,
                only_inserts=not "".join(pattern.rewrite.old).strip(),
                respells=pattern.respells,
                was_part_of_more=recent.was_part_of_more,
                refusals=recent.refusals,
                agreeing=match.agreeing,
                has_shared_context=match.has_shared_context,
                like_line=match.like_line,
                like_line_above=max(shared_words(span.line_above, it.line_above) for it in pattern.spans),
                rows_away=_rows_away(context, span),
                is_elsewhere=is_elsewhere,
                places_ahead=len(ahead),
                left_here=match.count_as_close(passed),
                left_elsewhere=match.count_as_close(left),
                was_edited=span.line in written,
                brings_unseen_name=not all(map(span.may_see, pattern.brought_variables)),
                is_in_import=span.line.lstrip().startswith(IMPORT_STARTS),
                is_in_annotation=bool(BEFORE_A_TYPE.fullmatch(span.around[0])),
            )
            yield Candidate(pattern, span, match.text, features)


def _rows_away(context: RuleContext, span: LineSpan) -> int:
    """The line that the user has just typed counts as far, since they have seen it and left it so."""
    state = context.state
    if span.path != state.path:
        return FAR_ROWS
    rows = span.source.count("\n", *sorted((state.cursor, span.start)))
    return rows if rows or state.edits[-1].rule else FAR_ROWS


def _order(context: RuleContext, span: LineSpan) -> tuple[bool, bool, int]:
    """The cursor's line is finished before another is begun."""
    is_on_another_line = span.path != context.state.path or _rows_away(context, span) > 0
    return is_on_another_line, *context.order_of(span.path, span.start)


def _is_sound(candidate: Candidate) -> bool:
    """A change to code is not one to comments, nor the other way round. And code that parsed must still parse."""
    span = candidate.span
    line = candidate.text.join(span.around)
    is_like = any(span.is_prose == it.is_prose for it in reversed(candidate.pattern.spans))
    is_idle = ASSIGNS_ITSELF.fullmatch(line)  # as the line that defines the new name would become
    return is_like and not is_idle and not breaks_its_statement(span.path, span.source, span.start, line)
