"""From a site to a suggestion, and the work during pauses that makes the next one quick. For one thread."""

import re
import time
from dataclasses import dataclass, replace

from moorline_server.completion.decoding import MAX_LINE_TOKENS, Decoder, Predictions
from moorline_server.completion.lexing import indentation
from moorline_server.completion.options import Remembering, Steering, Unsteered
from moorline_server.completion.prompt import Layout, Prompt, Prompter
from moorline_server.completion.site import Site
from moorline_server.completion.steering import WorkspaceSteering
from moorline_server.completion.suggestion import Choice, Request, Suggestion
from moorline_server.completion.surroundings import Surroundings, Surveyor
from moorline_server.completion.worth import Worth
from moorline_server.completion.writing import Writer, Written
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

# Seconds of writing: for an automatic request and for an explicit one.
_AUTOMATIC_SECONDS, _EXPLICIT_SECONDS = 1.0, 6.0
# Alternatives are written only until an explicit request is this old.
_ALTERNATIVES_SECONDS = 0.7
_PLACES = 3
# The rich prompt is made again once the cursor is this many lines from where it was made.
_STALE_ROWS = 4
_FIRST_SLICE = 16


@dataclass(frozen=True)
class _Shown:
    request: Request
    suggestion: Suggestion
    next_text: str  # what the user will most likely have typed by the next request


class Engine:
    """Without a surveyor, the model gets the open file alone, on the same budget."""

    def __init__(self, loaded: LoadedModel, surveyor: Surveyor | None, repository: str) -> None:
        self.loaded, self._surveyor = loaded, surveyor
        self._model = loaded.model
        self._prompter = Prompter(self._model.tokenizer, self._model.template, repository)
        self._predictions = Predictions(self._model)
        self._layouts: list[Layout] = []  # of recent places, the latest first
        self._replacement: Layout | None = None
        self._shown: _Shown | None = None
        self._steered: tuple[Site, Surroundings | None, Steering] | None = None
        self._limit = max(self._model.context_size // 2, self._model.context_size - 2 * MAX_LINE_TOKENS)

    def suggest(self, request: Request, stop: Stop) -> Suggestion:
        if not request.is_explicit:
            if typed_along := self._typed_along(request.site):
                return typed_along
            if reason := _reason_for_silence(request.site):
                self._shown = _Shown(request, Suggestion(), "")
                return Suggestion(reason=reason)
        self._shown = None
        suggestion, written = self._write(request, stop)
        self._shown = _Shown(request, suggestion, _likely_next(request.site, written))
        return suggestion

    def prepare(self, stop: Stop, *, sparingly: bool = False) -> None:
        """Work out the next suggestion, then read a richer prompt. It all ends by itself, or at `stop`."""
        if (shown := self._shown) is None:
            return
        request = replace(shown.request, is_explicit=False)
        ahead = replace(request, site=request.site.after_typing(shown.next_text))
        if shown.next_text and not _reason_for_silence(ahead.site) and self._layout_for(ahead.site):
            self._write(ahead, stop)
        while self._layout_for(request.site) and self._read_replacement(request, stop, sparingly=sparingly):
            pass

    def _write(self, request: Request, stop: Stop) -> tuple[Suggestion, Written]:
        site, started = request.site, time.monotonic()
        found = self._survey(request, stop, thoroughly=request.is_explicit)
        layout = self._lay_out(request, found)
        prompt = self._prompter.render(layout, site, self._limit)
        unread, gathered = self._model.uncached(prompt.tokens), time.monotonic()
        self._read(prompt, stop, is_explicit=request.is_explicit)
        read = time.monotonic()
        decoder = Decoder(self._predictions, prompt, site.statement, self._kept_steering(site, found), stop)
        judge = found.judge if found else None
        writer = Writer(decoder, site, judge)
        if request.is_explicit:
            written = writer.best_guess(read + _EXPLICIT_SECONDS)
            others = writer.alternatives(written.text, started + _ALTERNATIVES_SECONDS) if written.text else []
            texts = [written.text, *others]
        else:
            worth = Worth.of(self.loaded.calibration.floor, request.eagerness)
            written = writer.likely_part(worth, read + _AUTOMATIC_SECONDS)
            texts = [written.text]
        imports = (tuple(judge.imports_for(site.statement, text)) if judge else () for text in texts)
        choices = tuple(choice for choice in map(Choice, texts, imports) if choice.text)
        stages = {"context": gathered - started, "reading": read - gathered, "writing": time.monotonic() - read}
        suggestion = Suggestion(
            choices=choices,
            reason="" if choices else _reason_for_nothing(written, is_explicit=request.is_explicit),
            written=written.raw,
            confidence=written.confidence,
            changes=written.changes,
            pieces=layout.pieces,
            prompt=self._spelled(prompt),
            prompt_tokens=len(prompt.tokens),
            tokens_read=unread,
            milliseconds={stage: round(1_000 * seconds, 1) for stage, seconds in stages.items()},
        )
        return suggestion, written

    def _survey(self, request: Request, stop: Stop, *, thoroughly: bool) -> Surroundings | None:
        surveyor = self._surveyor
        return surveyor.survey(request.site, request.buffers, stop, thoroughly=thoroughly) if surveyor else None

    def _kept_steering(self, site: Site, found: Surroundings | None) -> Steering:
        if not (self._steered and self._steered[0] == site and self._steered[1] is found):
            self._steered = site, found, Remembering(self._steering(site, found))
        return self._steered[2]

    def _steering(self, site: Site, found: Surroundings | None) -> Steering:
        if found is None:
            return Unsteered(self._model.tokenizer, site.comment)
        trust = self.loaded.calibration.trust
        return WorkspaceSteering(self._model.tokenizer, found.grounds, found.judge, found.echoes, site, trust)

    def _layout_for(self, site: Site) -> Layout | None:
        is_current = self._surveyor.still_holds if self._surveyor else lambda _piece: True
        suitable = (layout for layout in self._layouts if layout.suits(site))
        return next((layout for layout in suitable if all(map(is_current, layout.pieces_from_elsewhere))), None)

    def _lay_out(self, request: Request, found: Surroundings | None) -> Layout:
        """An explicit request gets context chosen for its own line. An automatic one takes what has been read."""
        site, pace = request.site, self.loaded.pace
        layout = self._layout_for(site)
        if request.is_explicit:
            layout = self._fresh_layout(site, found, pace.asked)
        elif (
            layout is None
            or self._model.uncached(self._prompter.render(layout, site, self._limit).tokens) > 2 * pace.quick
        ):
            layout = self._fresh_layout(site, found, pace.quick)
        self._remember(layout, site)
        return layout

    def _fresh_layout(self, site: Site, found: Surroundings | None, budget: int) -> Layout:
        return self._prompter.lay_out(site, found.ranking if found else None, min(budget, self._limit * 3 // 4))

    def _remember(self, layout: Layout, site: Site) -> None:
        self._layouts = [layout, *(other for other in self._layouts if not other.suits(site))][:_PLACES]

    def _read(self, prompt: Prompt, stop: Stop, *, is_explicit: bool) -> None:
        """A stopped batch is lost. So while keys come, slices are finished, and the next request goes on from them."""
        size = len(prompt.tokens) if is_explicit else self.loaded.pace.slice
        while self._model.uncached(prompt.tokens) > _FIRST_SLICE:
            stop.check()
            self._model.prefill(prompt.tokens[:-1], size, stop if is_explicit else Stop())

    def _read_replacement(self, request: Request, stop: Stop, *, sparingly: bool) -> bool:
        """Read a richer or fresher prompt beside the one in use, and swap it in. False if none is called for."""
        site, pace = request.site, self.loaded.pace
        if not (self._replacement and self._replacement.suits(site)):
            current, most = self._layouts[0], min(pace.asked if sparingly else pace.rich, self._limit * 3 // 4)
            if current.budget >= most and (sparingly or abs(site.row - current.site.row) < _STALE_ROWS):
                return False
            budget = pace.asked if current.budget < min(most, pace.asked) else most
            self._replacement = self._fresh_layout(site, self._survey(request, stop, thoroughly=True), budget)
        tokens, size = self._prompter.render(self._replacement, site, self._limit).tokens, _FIRST_SLICE
        while self._model.uncached(tokens):
            stop.check()
            self._model.prefill(tokens, size, stop)
            size += size // 4
        self._remember(self._replacement, site)
        self._replacement = None
        return True

    def _typed_along(self, site: Site) -> Suggestion | None:
        """What is left of the last suggestion, if the user has only typed the start of it."""
        if (shown := self._shown) is None or not shown.suggestion.choices:
            return None
        old, choice = shown.request.site, shown.suggestion.choices[0]
        typed = site.before[len(old.before) :]
        is_same_place = (site.path, site.after) == (old.path, old.after) and site.before.startswith(old.before)
        if not (is_same_place and typed and choice.text.startswith(typed) and choice.text[len(typed) :].strip()):
            return None
        rest = replace(choice, text=choice.text[len(typed) :])
        return replace(shown.suggestion, choices=(rest,), tokens_read=0, milliseconds={})

    def _spelled(self, prompt: Prompt) -> str:
        pieces, spellings = self._model.tokenizer.pieces, self._model.spellings
        parts = (pieces[token] or spellings.get(token, "").encode() for token in prompt.tokens)
        return (b"".join(parts) + prompt.pending).decode(errors="replace")


def _reason_for_silence(site: Site) -> str:
    lexed = site.lexed
    if lexed.is_in_comment:
        return "The cursor is in a comment, where Moorline waits to be asked."
    if lexed.inside and site.statement[lexed.inside_from + len(lexed.inside) :].strip():
        return "The cursor is in the middle of a string, where Moorline waits to be asked."
    if not site.ends_its_line:
        return "Code follows the cursor on its line, where Moorline waits to be asked."
    return "" if site.before.strip() else "Nothing stands before the cursor yet."


def _reason_for_nothing(written: Written, *, is_explicit: bool) -> str:
    if written.changes:
        return f"The checks left nothing of what the model wrote ({', '.join(written.changes)})."
    if is_explicit or not written.raw.partition("\n")[0].strip():
        return "The model had nothing to add."
    return "The model was not sure enough. Ask explicitly for its best guess, or raise `eagerness`."


def _likely_next(site: Site, written: Written) -> str:
    """The suggestion, or without one the model's best next word; then the next line's start, if the line ends there."""
    line, line_end, _ = written.raw.partition("\n")
    word = re.match(r" *(?:\w+|\S)?", line)
    text = written.text or (word[0] if word else "")
    if site.rest.strip() or "\n" in text or not line_end or text.strip() != line.strip():
        return text
    is_deeper = site.opens_a_block(site.statement + text) or text.endswith(tuple("([{"))
    return f"{text}\n{indentation(site.typed)}{site.indent_unit * is_deeper}"
