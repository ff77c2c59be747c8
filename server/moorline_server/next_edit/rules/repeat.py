"""Repeat a change within a line, at the next place that is like those where the user has made it."""

from collections.abc import Iterator
from dataclasses import replace

from moorline_indexer.words import IDENTIFIER, is_word_character
from moorline_server.languages.interface import Reach
from moorline_server.languages.registry import support_of_file
from moorline_server.languages.trees import breaks_its_statement
from moorline_server.languages.words import ASSIGNS_ITSELF
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.offer import MAX_REFUSALS, Offer
from moorline_server.next_edit.patterns.candidates import Candidate, candidates_in, rows_away
from moorline_server.next_edit.patterns.history import PatternHistory
from moorline_server.next_edit.patterns.pattern import Pattern
from moorline_server.next_edit.patterns.rewrite import Rewrite
from moorline_server.next_edit.patterns.span import LineSpan
from moorline_server.next_edit.rules.rename import renames_in

# Silence beats a wrong offer. On the releases of the fit, four in five of the places that pass this are right.
LEAST_LOG_ODDS = 0.6


def offers(history: PatternHistory, context: RuleContext) -> Iterator[Offer]:
    """Any recent change is repeated further down the open file. The latest also goes back up, and to other files."""
    return (it.offer for it in likely_candidates(history, context, LEAST_LOG_ODDS))


def likely_candidates(history: PatternHistory, context: RuleContext, least_log_odds: float) -> Iterator[Candidate]:
    """In the order of their places. What takes a parse is looked at last, for those that the text speaks for."""
    patterns = [it for it in history.recent(context) if it.refusals < MAX_REFUSALS]
    latest = [it for it in patterns if not it.changes_since]
    for path in context.files_naming(names for it in latest for names in it.pattern.words):
        found = candidates_in(context, path, patterns if path == context.state.path else latest)
        likely = [it for it in found if it.log_odds >= least_log_odds]
        for candidate in sorted(likely, key=lambda it: (_order(context, it.span), -it.log_odds)):
            context.check()
            for keyed in _with_its_key(candidate):
                if _is_sound(keyed) and not _is_one_rename(context, keyed.pattern):
                    if (parsed := keyed.with_syntax()).log_odds >= least_log_odds:
                        yield parsed


def _with_its_key(candidate: Candidate) -> Iterator[Candidate]:
    """A shorthand is both a key and a value. A change to values leaves the key, and one to keys cannot be told."""
    span = candidate.span
    key_at = support_of_file(span.path).key_of_shorthand
    key = key_at(span.path, span.source, span.start) or key_at(span.path, span.source, max(0, span.end - 1))
    examples = candidate.pattern.spans
    if not key or all(key_at(it.path, it.source, it.start) for it in examples):
        yield candidate
    elif name := IDENTIFIER.match(key):
        is_whole = span.source.startswith(name[0], span.start) and not is_word_character(span.around[0][-1:] or " ")
        if is_whole and not any(it.around[0].endswith(".") or it.around[1].startswith(":") for it in examples):
            yield replace(candidate, text=key + candidate.text)


def _is_one_rename(context: RuleContext, pattern: Pattern) -> bool:
    """One rename says nothing of namesakes. The same rename at a second definition is a pattern."""
    if not all(piece.isidentifier() for piece in (*pattern.rewrite.old, *pattern.rewrite.new)):
        return False
    serials = {example.serial for example in pattern.examples}
    edits = (edit for edit in reversed(context.state.edits) if edit.serial in serials and not edit.rule)
    renames = (it for edit in edits for it in renames_in(context, edit))
    reaches = [it.definition.reach for it in renames if Rewrite((it.definition.name,), (it.new,)) == pattern.rewrite]
    return len([it for it in reaches if it is not Reach.IMPORT] or reaches) == 1  # its imports only follow it


def _order(context: RuleContext, span: LineSpan) -> tuple[bool, bool, int]:
    """The cursor's line is finished before another is begun."""
    is_on_another_line = span.path != context.state.path or rows_away(context, span) > 0
    return is_on_another_line, *context.order_of(span.path, span.start)


def _is_sound(candidate: Candidate) -> bool:
    """A change to code is not one to comments, nor the other way round. And code that parsed must still parse."""
    span = candidate.span
    line = candidate.text.join(span.around)
    is_like = any(span.is_prose == it.is_prose for it in reversed(candidate.pattern.spans))
    is_idle = ASSIGNS_ITSELF.fullmatch(line)  # as the line that defines the new name would become
    return is_like and not is_idle and not breaks_its_statement(span.path, span.source, span.start, line)
