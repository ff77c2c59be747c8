"""A model that writes what it is told to, byte by byte."""

import numpy as np

from moorline_server.completion.engine import Engine
from moorline_server.completion.suggestion import Request
from moorline_server.completion.surroundings import Surveyor
from moorline_server.models.backend import Stop, Tokenizer
from moorline_server.models.loading import LoadedModel
from moorline_server.models.presets import Calibration
from moorline_server.models.speed import Pace
from moorline_server.models.templates import PromptTemplate
from support.workspaces import resolver_of, write

END = 256


class ScriptedModel:
    context_size, trouble, checks_drafts = 8_192, "", True

    def __init__(self, typed, script):
        self.tokenizer = Tokenizer([*(bytes([byte]) for byte in range(256)), b""], lambda text: tuple(text.encode()))
        self.template, self.spellings, self.calls = PromptTemplate(), {}, 0
        self._line, self._least = ("\n" + typed + script).encode(), len(typed.encode()) - 3

    def predict(self, tokens, rows, stop):
        self.calls += 1
        logits = np.full((rows, END + 1), -14, np.float32)
        for row, length in enumerate(range(len(tokens) - rows + 1, len(tokens) + 1)):
            text = self.tokenizer.spell(tokens[:length])
            done = next(
                (n for n in range(len(self._line), max(-1, self._least), -1) if text.endswith(self._line[:n])), None
            )
            logits[row, END if done in (None, len(self._line)) else self._line[done]] = 0
        return logits

    def prefill(self, tokens, limit, stop): ...

    def uncached(self, tokens):
        return 0

    def close(self): ...


def scripted(typed, script):
    return LoadedModel("scripted", ScriptedModel(typed, script), Pace(5_000), Calibration(trust=0))


def suggest(root, fixture, writes, *, explicit=True, retrieval=True, nearest=None, buffers=None, **index):
    site = write(root, fixture)
    surveyor = Surveyor(resolver_of(root, **index), nearest) if retrieval else None
    return Engine(scripted(site.typed, writes), surveyor, "work").suggest(
        Request(site, explicit, buffers or {}), Stop()
    )
