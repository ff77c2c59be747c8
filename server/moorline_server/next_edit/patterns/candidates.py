"""The places in a file that the user's recent changes fit, and how likely it is that each change belongs there."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import log2
from typing import Self

from moorline_server.analysis.edits import line_around
from moorline_server.languages.words import BEFORE_A_TYPE, IMPORT_STARTS
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.offer import Offer, Rule
from moorline_server.next_edit.patterns.history import RecentPattern
from moorline_server.next_edit.patterns.pattern import Closeness, Pattern
from moorline_server.next_edit.patterns.span import LineSpan, shared_words
from moorline_server.weights import load_weights, weighted_sum

# Of a logistic regression on real releases' changes.
_WEIGHTS = load_weights("moorline_server.next_edit", "repeat")
# Only the next few places of each pattern are weighed. The others get their turn as the user goes on.
_PLACES_WEIGHED = 12
# Beyond this many rows, a place is as far as one in another file.
_FAR_ROWS = 512


@dataclass(frozen=True)
class Candidate:
    """A place that a pattern fits, what it would put there, and what speaks for and against that."""

    pattern: Pattern
    span: LineSpan
    text: str
    features: dict[str, float]

    @property
    def log_odds(self) -> float:
        return weighted_sum(_WEIGHTS, self.features)

    def with_syntax(self) -> Self:
        """With the one feature that takes a parse."""
        differs = all(self.span.syntax != it.syntax for it in reversed(self.pattern.spans))
        return replace(self, features=self.features | {"differs_in_syntax": differs})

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


def candidates_in(context: RuleContext, path: str, patterns: list[RecentPattern]) -> Iterator[Candidate]:
    """Among the features, counts weigh by their logarithm, up to a limit."""
    source = context.text_of(path)
    is_elsewhere = path != context.state.path
    cursor_line = -1 if is_elsewhere else line_around(source, context.state.cursor)[0]
    written = {line.new for edit in context.state.edits if edit.path == path for line in edit.few_lines}
    for recent in patterns:
        context.check()
        pattern = recent.pattern
        passed = Counter[Closeness]()  # the places in this file that the user has left as they were
        ahead = []
        for line, match in pattern.matches_in(source):
            if context.is_passed(path, line) or (recent.changes_since and line < cursor_line):
                passed[match.closeness] += 1
            else:
                ahead.append((line, match))
        other_files = (text for other, text in recent.texts_left.items() if ahead and other != path)
        passed_elsewhere = Counter(match.closeness for text in other_files for _, match in pattern.matches_in(text))
        for line, match in sorted(ahead, key=lambda it: it[0] < cursor_line)[:_PLACES_WEIGHED]:
            span = LineSpan(path, source, line + match.start, line + match.end)
            rows = rows_away(context, span)
            features = {
                # Of the change.
                "files": log2(min(len(pattern.paths), 8)),
                "changes_since": log2(1 + recent.changes_since),
                "only_inserts": not "".join(pattern.rewrite.old).strip(),
                "respells": pattern.respells,
                "was_part_of_more": recent.was_part_of_more,
                "refusals": recent.refusals,
                # Of the place, beside the example that it is most like.
                "agreeing": log2(1 + min(match.agreeing, 64)),
                "has_shared_context": match.has_shared_context,
                "like_line": match.like_line,
                "like_line_above": max(shared_words(span.line_above, it.line_above) for it in pattern.spans),
                # Of the place in its file.
                "rows_away": log2(1 + min(rows, _FAR_ROWS)),
                "is_next_line": rows == 1,
                "is_elsewhere": is_elsewhere,
                "places_ahead": log2(len(ahead)),  # what fits many is seldom meant for all
                "left_here": log2(1 + min(match.count_as_close(passed), 7)),
                "left_elsewhere": log2(1 + min(match.count_as_close(passed_elsewhere), 15)),
                "was_edited": span.line in written,  # the user wrote or changed its line, and left it so
                "brings_unseen_name": not all(map(span.may_see, pattern.brought_variables)),
                "is_in_import": span.line.lstrip().startswith(IMPORT_STARTS),  # those follow from their own file
                "is_in_annotation": bool(BEFORE_A_TYPE.fullmatch(span.around[0])),  # types are respelled throughout
                "bias": 1,
            }
            yield Candidate(pattern, span, match.text, features)


def rows_away(context: RuleContext, span: LineSpan) -> int:
    """From the cursor. The line that the user has just typed counts as far, since they have seen it and left it so."""
    state = context.state
    if span.path != state.path:
        return _FAR_ROWS
    rows = span.source.count("\n", *sorted((state.cursor, span.start)))
    return rows if rows or state.edits[-1].rule else _FAR_ROWS
