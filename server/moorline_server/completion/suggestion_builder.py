"""Turn what was decoded into a `Suggestion`: with its imports, its trace, and the true reason if it is empty."""

import time
from dataclasses import dataclass, replace

from moorline_server.analysis.context import CursorContext
from moorline_server.completion.decoding.decoder import Decoded
from moorline_server.completion.decoding.greedy import DOUBT
from moorline_server.completion.line_state import LineState
from moorline_server.completion.postprocess.filters import Fitted, postprocess
from moorline_server.completion.postprocess.indentation import indented, with_indentation
from moorline_server.completion.prompt.builder import Layout, Prompt
from moorline_server.completion.suggestion import Choice, Request, Suggestion, Trace
from moorline_server.models.backend import Backend

_CLOSERS = " \t\n)]}\"'`:,;"


@dataclass(frozen=True)
class Shown:
    """A text that was offered. While the user types along it, the rest stays, so that ghost text never shrinks."""

    context: CursorContext
    text: str

    def rest_at(self, context: CursorContext) -> str:
        old = self.context
        if context.path != old.path or not context.prefix.startswith(old.prefix):
            return ""
        typed = context.prefix[len(old.prefix) :]
        is_typed_along = self.text.startswith(typed) and context.suffix.lstrip(_CLOSERS) == old.suffix.lstrip(_CLOSERS)
        return self.text[len(typed) :] if is_typed_along else ""


class SuggestionBuilder:
    """Builds one request's suggestions, each of which extends the one before.

    The rest of what is `shown` is checked again, and as much of it as passes is the least that is offered.
    """

    def __init__(self, asked: Request, line: LineState | None, shown: Shown | None = None, started: float = 0) -> None:
        self._asked = asked
        self.request = request = indented(asked)
        self.line = line
        self.started = self._clock = started or time.monotonic()
        self._semantics = line.semantics if line else None
        self._shown = Fitted("")
        if shown and (rest := shown.rest_at(request.context)):
            self._shown = postprocess(rest, request.context, self._semantics, may_replace=request.may_replace)
        self._trace = Trace()
        self._milliseconds: dict[str, float] = {}
        self._choice = Choice("")

    def note_prompt(self, backend: Backend, layout: Layout, prompt: Prompt) -> None:
        pieces = (backend.tokenizer.pieces[it] or backend.spellings.get(it, "").encode() for it in prompt.tokens)
        self._trace = Trace(
            snippets=layout.snippets,
            prompt=b"".join([*pieces, prompt.pending]).decode(errors="replace"),
            prompt_tokens=len(prompt.tokens),
            tokens_read=backend.uncached(prompt.tokens),
        )
        self.note_time("context")

    def note_time(self, stage: str) -> None:
        """The stage has just ended."""
        self._milliseconds[stage] = round(1_000 * (time.monotonic() - self._clock), 1)
        self._clock = time.monotonic()

    def silence(self, reason: str) -> Suggestion:
        return self._suggestion(Decoded(), self._trace, reason)

    def build(self, decoded: Decoded) -> Suggestion:
        trace = replace(self._trace, written=decoded.written, confidence=decoded.confidence)
        if decoded.is_growing:
            reason = "The model is still writing, and has nothing that is likely enough yet."
            return self._suggestion(decoded, replace(trace, ending="the model is still writing"), reason)
        self.note_time("writing")
        best = decoded.texts[0]
        ending = f"`{best.unknown_name}` does not exist here" if best.unknown_name else decoded.ending
        trace = replace(trace, changes=best.changes, ending=ending, milliseconds=self._milliseconds)
        return replace(self._suggestion(decoded, trace, _reason_for_nothing(trace)), has_read_its_prompt=True)

    def _suggestion(self, decoded: Decoded, trace: Trace, reason: str) -> Suggestion:
        texts = decoded.texts
        is_on_screen = bool(self._shown.text.strip())
        if is_on_screen and not texts[0].text.startswith(self._shown.text):
            texts = (self._shown,)
        elif not texts[0].text.startswith(self._choice.text):
            texts = (Fitted(self._choice.text, self._choice.replaces),)
        choices = tuple(self._choice_of(fitted) for fitted in texts if fitted.text)
        self._choice = choices[0] if choices else self._choice
        choices = tuple(with_indentation(choice, self._asked) for choice in choices)
        reason = "" if choices else reason
        return Suggestion(
            choices,
            reason,
            decoded.is_growing,
            decoded.ends_line,
            is_on_screen,
            trace,
            decoded.forecasts,
            decoded.next_keys,
        )

    def _choice_of(self, fitted: Fitted) -> Choice:
        if (fitted.text, fitted.replaces) == (self._choice.text, self._choice.replaces):
            return self._choice
        context = self.request.context
        line = fitted.text + context.line_suffix[fitted.replaces :]
        imports = self._semantics.imports_for(context.statement, line) if self._semantics else ()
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
