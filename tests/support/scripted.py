"""A model with a real vocabulary that writes given texts, each with a given probability."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from moorline_server.analysis.keystrokes import Habits, Key, Keystrokes
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.completion.engine import Engine
from moorline_server.completion.prefetch import Prefetch
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Interrupts, Request
from moorline_server.languages.workspace import Workspace
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel
from moorline_server.models.profile import profile_of
from moorline_server.models.tokenizer import shared_length
from moorline_server.session.vector_search import at_once
from support.vocabularies import vocabulary
from support.workspaces import resolver_of, write

# What is left over goes to all other tokens. As a real model is, it is at a loss inside what should be one token.
SURE, INSIDE_A_TOKEN = 0.995, 0.2


class ScriptedModel:
    """`scripts` maps each text that may follow `typed` on its line to its weight. After a script, the text ends."""

    context_size, trouble, is_remote = 8_704, "", False

    def __init__(self, family, typed, scripts):
        self.tokenizer, self.spellings, self.template = vocabulary(family)
        self._end = next(token for token, spelling in self.spellings.items() if spelling == "<|endoftext|>")
        self.rescript(typed, scripts)
        self._sequences = [()]
        self.batches = []  # the number of tokens in each
        self.on_batch = lambda: None

    def rescript(self, typed, scripts):
        self._typed = typed
        self._scripts = scripts if isinstance(scripts, dict) else {scripts: 1.0}

    def predict(self, tokens, rows, stop):
        self._take(tokens, len(tokens) - rows, stop)
        return np.stack([self._logits(tokens[:length]) for length in range(len(tokens) - rows + 1, len(tokens) + 1)])

    def prefill(self, tokens, limit, stop):
        self._take(tokens[: len(tokens) - self.uncached(tokens) + limit], len(tokens), stop)

    def uncached(self, tokens):
        return len(tokens) - max(shared_length(held, tokens) for held in self._sequences)

    def protect(self, tokens): ...

    def close(self): ...

    def _take(self, tokens, most, stop):
        self.on_batch()
        stop.check()
        self.batches.append(max(self.uncached(tokens), len(tokens) - most))
        self._sequences.append(tokens)

    def _logits(self, tokens):
        middle = self.template.markers and self.template.markers.middle
        text = self.tokenizer.spell(tokens[tokens.index(middle) + 1 :] if middle in tokens else tokens)
        found = [(*self._next(text, script), weight) for script, weight in self._scripts.items()]
        furthest = max(done for done, *_ in found)
        found = [(token, chance * weight, weight) for done, token, chance, weight in found if done == furthest]
        probabilities = np.zeros(len(self.tokenizer.pieces), np.float32)
        for token, chance, _ in found:
            probabilities[token] += chance / sum(weight for *_, weight in found)
        return np.log(probabilities + (1 - probabilities.sum()) / len(probabilities))

    def _next(self, text, script):
        """How much of the line the text has spelled, the token that follows, and its probability."""
        line = f"\n{self._typed}{script}".encode()
        done = next((size for size in range(len(line), 0, -1) if (b"\n" + text).endswith(line[:size])), 0)
        if done == len(line) or (not done and self._typed):
            return done, self._end, SURE
        start = int(done > len(text))  # a middle that starts with the line has no line end before it
        spelled = self.tokenizer.encode(line[start:].decode())
        offsets = list(accumulate((len(self.tokenizer.pieces[token]) for token in spelled), initial=start))
        if done in offsets:
            return done, spelled[offsets.index(done)], SURE
        return done, self.tokenizer.first_token(line[done:]), INSIDE_A_TOKEN


def scripted(typed, scripts, family="qwen", speed=500, **numbers):
    model = ScriptedModel(family, typed, scripts)
    profile = replace(profile_of(model.template, speed), context_size=model.context_size, **numbers)
    return LoadedModel("scripted", model, profile)


def engine_for(
    root, context, writes, family="qwen", *, retrieval=True, nearest=None, index=None, weights=None, **numbers
):
    search = nearest and (lambda text, limit: at_once(nearest, text, limit))
    retriever = Retriever(Workspace(resolver_of(root, **index or {})), search) if retrieval else None
    return Engine(scripted(context.line_prefix, writes, family, **numbers), retriever, "work", weights)


def typing_at(context):
    """As after a few letters from a tidy typist who takes most suggestions."""
    habits = Habits(deleting=0.0, choosing=0.0, tabbing=0.12, taking=0.75)
    return Keystrokes(context.path, len(context.prefix), keys=(Key.LETTER,) * 4, since_a_move=9, habits=habits)


def suggest(
    root, fixture, writes, family="qwen", *, explicit=True, buffers=None, eagerness=0.5, keystrokes=None, **options
):
    context = write(root, fixture)
    request = Request(
        context, explicit, Snapshot(buffers or {}), eagerness, keystrokes=keystrokes or typing_at(context)
    )
    return engine_for(root, context, writes, family, **options).suggest(request, Stop())


def suggest_and_prefetch(engine, request, interrupts=None, publish=lambda _: None, *, sparingly=False):
    """All that an editor's request sets off. Returns the suggestion as it stands in the end."""
    interrupts = interrupts or Interrupts()
    prefetch = Prefetch(engine, request, engine.suggest(request, interrupts.jump, publish), interrupts, publish)
    prefetch.run(sparingly=sparingly)
    return prefetch.suggestion


def accepted(root, fixture, writes, family="qwen", **options):
    """The file after one Tab, with `$0` where the cursor then is."""
    context, choices = write(root, fixture), suggest(root, fixture, writes, family, **options).choices
    after = context.after_typing(choices[0].text, choices[0].replaces) if choices else context
    return f"{after.prefix}$0{after.suffix}".removesuffix("\n")
