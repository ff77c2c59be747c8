"""Use the time between keys: decode what would follow the likeliest, then prefill a richer prompt on the side.

The results lie in the engine's caches, where the next request finds them.
"""

import heapq
from dataclasses import dataclass, replace

from moorline_indexer.syntax.lexer import indentation
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.keystrokes import Key
from moorline_server.completion.engine import Engine, Publish
from moorline_server.completion.postprocess.indentation import indented
from moorline_server.completion.prompt.builder import Layout
from moorline_server.completion.suggestion import Interrupts, Request, Suggestion
from moorline_server.completion.suggestion_builder import Shown, SuggestionBuilder
from moorline_server.completion.trigger import reason_for_silence
from moorline_server.models.backend import Stop

# A key throws away the batch that a prefetch had begun, so it starts with small ones, and they grow.
_FIRST_BATCH_TOKENS = 16
_GROWTH = 1.25
# A richer prompt costs as much CPU as typing a line. A user who does not rely on suggestions gets it only after
# staying at a place, in a pause this long.
_PAUSE_SECONDS = 0.4
# Where nothing is shown, the answers to this many next keys are worked out, if each is this likely. A third
# would not be ready before the key. A model's server, which may be shared or paid for, is sent no such guesses.
_GUESSED_KEYS = 2
_LIKELY_KEY = 0.15


@dataclass
class Prefetch:
    """The work after one request. Its `suggestion` is published before each run of the model, and may get longer."""

    engine: Engine
    request: Request
    suggestion: Suggestion
    interrupts: Interrupts
    publish: Publish

    def run(self, *, sparingly: bool = False) -> None:
        """`sparingly`, nothing is decoded ahead, and the prompt grows only once."""
        self.request = replace(self.request, is_explicit=False)
        moved = indented(self.request)
        layouts = self.engine.layouts
        key = self.interrupts.key
        if reason_for_silence(moved):
            return
        if not layouts.live or not self.suggestion.has_read_its_prompt:
            # The gate saw no hope in this key. Unless the user is deleting, a later one will need the prompt.
            if not sparingly and Key.DELETION not in moved.keystrokes.keys[:1]:
                self.engine.prefill_for(moved, self.interrupts.jump, self._give_way)
            return
        if not sparingly:
            self._decode_next_request(layouts.live, self.suggestion, self.interrupts.jump)
        if sparingly or not moved.keystrokes.habits.relies_on_suggestions:
            if not layouts.has_stayed:
                return
            key.wait(_PAUSE_SECONDS)
        while not key.is_set and (richer := layouts.replacement(moved, key, sparingly=sparingly)):
            better = self._decode_under(richer, moved)
            # Only now has the richer prompt all that the live one had, so the swap loses nothing.
            layouts.adopt(richer, moved.context)
            if len(better.text) > len(self.suggestion.text) and len(self.suggestion.choices) < 2:
                self.suggestion = better
                self.engine.shown = Shown(self.request.context, better.text)
                self._give_way()

    def _decode_under(self, richer: Layout, moved: Request) -> Suggestion:
        engine = self.engine
        backend = engine.loaded.model
        key = self.interrupts.key
        with engine.keeping_its_prompt():
            tokens = engine.prompts.render(richer, moved.context).tokens
            size = float(_FIRST_BATCH_TOKENS)
            while backend.uncached(tokens):
                self._give_way()
                backend.prefill(tokens, int(size), key)
                size *= _GROWTH
            builder = SuggestionBuilder(self.request, engine.line_at(moved, key), engine.shown)
            better = engine.complete(builder, richer, key, self._give_way)
            self._decode_next_request(richer, better, key)
            return better

    def _decode_next_request(self, layout: Layout, suggestion: Suggestion, stop: Stop) -> None:
        """A key does not `stop` what follows a Tab, since it is mostly that Tab. A guess at a key is oftener wrong."""
        context = self.request.context
        if suggestion.choices:
            self._decode_ahead(layout, suggestion.text, _after_tab(context, suggestion), stop)
        elif self.request.keystrokes.habits.relies_on_suggestions and not self.engine.loaded.model.is_remote:
            for key in _likeliest_keys(suggestion):
                self._decode_ahead(layout, "", context.after_typing(key), self.interrupts.key)

    def _decode_ahead(self, layout: Layout, shown: str, context: CursorContext, stop: Stop) -> None:
        """Answer the request that would come if the user, with `shown` on the screen, went on to `context`."""
        now = self.request.context
        keystrokes = self.request.keystrokes.after_reply(len(now.prefix), shown)
        keystrokes = keystrokes.after_change(
            now.path, now.prefix + now.suffix, context.prefix + context.suffix, keystrokes.time
        )
        ahead = indented(replace(self.request, context=context, keystrokes=keystrokes))
        if layout.is_near(ahead.context) and not self.engine.reason_not_to_run(ahead):
            self._give_way()
            layout = self.engine.prompts.follow(layout, ahead.context)
            builder = SuggestionBuilder(ahead, self.engine.line_at(ahead, stop))
            self.engine.complete(builder, layout, stop, self._give_way)

    def _give_way(self, _prefetched: Suggestion | None = None) -> None:
        self.publish(self.suggestion)


def _likeliest_keys(suggestion: Suggestion) -> list[str]:
    chances = suggestion.next_keys
    likely = (key for key in chances if chances[key] >= _LIKELY_KEY and key.isprintable())
    return heapq.nlargest(_GUESSED_KEYS, likely, chances.__getitem__)


def _after_tab(context: CursorContext, suggestion: Suggestion) -> CursorContext:
    """And after Enter too, if the model ends the line there."""
    text = suggestion.text
    ahead = context.after_typing(text, suggestion.choices[0].replaces)
    lines = suggestion.trace.written.split("\n")
    count = text.count("\n") + 1
    ends_line = len(lines) > count and "\n".join(lines[:count]).split() == text.split()
    if ahead.line_suffix.strip() or not ends_line:
        return ahead
    is_deeper = context.opens_a_block(context.statement + text) or text.endswith(tuple("([{"))
    return ahead.after_typing(f"\n{indentation(ahead.line_prefix)}{context.indent_unit * is_deeper}")
