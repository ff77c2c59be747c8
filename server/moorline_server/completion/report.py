"""Turn what was decoded into a `Suggestion`: with its imports, its trace, and the true reason if empty."""

import time
from dataclasses import replace

from moorline_server.analysis.semantics import Semantics
from moorline_server.completion.cache import Shown
from moorline_server.completion.decoding.best_guess import BestGuess
from moorline_server.completion.decoding.stream import DOUBT, Stream
from moorline_server.completion.postprocess.filters import Fitted
from moorline_server.completion.prompt.builder import Prompt
from moorline_server.completion.prompt.layout import Layout
from moorline_server.completion.suggestion import Choice, Request, Suggestion, Trace
from moorline_server.models.backend import Backend

_STILL_WRITING = "the model is still writing"


class Report:
    """`shown` is what the editor was last given. If the user has only typed along it, its rest is the least offered."""

    def __init__(self, request: Request, semantics: Semantics | None, shown: Shown | None) -> None:
        self._context = request.context
        self._semantics = semantics
        self._on_screen = shown.rest_at(request.context, may_replace=request.may_replace) if shown else None
        self._trace = Trace()
        self._seconds: dict[str, float] = {}
        self._clock = time.monotonic()
        self._choice = Choice("")

    def note_prompt(self, backend: Backend, layout: Layout, prompt: Prompt, started: float) -> None:
        pieces = backend.tokenizer.pieces
        spellings = backend.spellings
        spelled = b"".join([pieces[token] or spellings.get(token, "").encode() for token in prompt.tokens])
        self._trace = Trace(
            snippets=layout.snippets,
            prompt=(spelled + prompt.pending).decode(errors="replace"),
            prompt_tokens=len(prompt.tokens),
            tokens_read=backend.uncached(prompt.tokens),
        )
        self._clock = time.monotonic()
        self._seconds["context"] = self._clock - started

    def note_prefill(self) -> None:
        self._seconds["reading"] = time.monotonic() - self._clock
        self._clock = time.monotonic()

    def silence(self, reason: str) -> Suggestion:
        return self._suggestion([Fitted("")], self._trace, reason)

    def growing(self, stream: Stream | None) -> Suggestion:
        fitted, confidence = stream.offer() if stream else (Fitted(""), None)
        trace = replace(self._trace, written=stream.draft.text() if stream else "", confidence=confidence)
        reason = "The model is still writing, and has nothing that is likely enough yet."
        return replace(self._suggestion([fitted], replace(trace, ending=_STILL_WRITING), reason), is_growing=True)

    def finished(self, stream: Stream) -> Suggestion:
        fitted, confidence = stream.offer()
        written = stream.draft.text() + "\n" * stream.draft.ends_text
        trace = self._finished_trace(fitted, written, confidence, stream.ending)
        return self._suggestion([fitted], trace, _reason_for_nothing(trace))

    def best_guess(self, guess: BestGuess, deadline: float, deadline_for_alternatives: float) -> Suggestion:
        fitted, written, probability = guess.write(deadline)
        others = guess.alternatives(fitted.text, deadline_for_alternatives) if fitted.text else []
        trace = self._finished_trace(fitted, written, probability, guess.obstacle)
        return self._suggestion([fitted, *others], trace, _reason_for_nothing(trace))

    def _finished_trace(self, fitted: Fitted, written: str, confidence: float, ending: str) -> Trace:
        seconds = self._seconds | {"writing": time.monotonic() - self._clock}
        return replace(
            self._trace,
            written=written,
            confidence=confidence,
            changes=fitted.changes,
            ending=f"`{fitted.unknown_name}` does not exist here" if fitted.unknown_name else ending,
            milliseconds={stage: round(1_000 * value, 1) for stage, value in seconds.items()},
        )

    def _suggestion(self, texts: list[Fitted], trace: Trace, reason: str) -> Suggestion:
        is_on_screen = self._on_screen is not None
        if self._on_screen and not texts[0].text.startswith(self._on_screen.text):
            texts = [self._on_screen]
        elif self._choice.text and not texts[0].text.startswith(self._choice.text):
            texts = [Fitted(self._choice.text, self._choice.replaces)]
        choices = tuple(self._choice_of(fitted) for fitted in texts if fitted.text)
        self._choice = choices[0] if choices else self._choice
        return Suggestion(choices, "" if choices else reason, is_on_screen=is_on_screen, trace=trace)

    def _choice_of(self, fitted: Fitted) -> Choice:
        if (fitted.text, fitted.replaces) == (self._choice.text, self._choice.replaces):
            return self._choice
        line = fitted.text + self._context.line_suffix[fitted.replaces :]
        imports = self._semantics.imports_for(self._context.statement, line) if self._semantics else ()
        return Choice(fitted.text, fitted.replaces, tuple(imports))


def _reason_for_nothing(trace: Trace) -> str:
    if trace.ending and trace.ending != DOUBT:
        return f"Moorline held the text back: {trace.ending}."
    if trace.changes:
        return f"The checks left nothing of what the model wrote ({', '.join(trace.changes)})."
    if not trace.written.strip() or (trace.written.startswith("\n") and trace.ending):
        return "The model had nothing to add."
    if trace.ending:
        return "The model was not sure enough. Ask explicitly for its best guess, or raise `eagerness`."
    return "What the model would add is too short to be worth a Tab, or stands after the cursor already."
