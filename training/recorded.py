"""The lines of a recording that weights may be fitted on, each in its workspace as it then stood."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness.corpus import save, symbols_indexed
from benchmarks.harness.recording import LineState, LineVisit, choose_visits, typed_code, with_earlier_texts
from moorline_indexer.languages.resolver import Resolver
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Request
from moorline_server.languages.workspace import Workspace
from moorline_server.session.edit_history import EditHistory

# The name that the recording's file had, and the credit that its licence asks for.
FILE = "skiplist.rs"
CREDIT = "rustcode, recorded by Joseph Gentle (josephg/editing-traces, CC BY 4.0)"
# The lines that docs/benchmarks.md measures.
_MEASURED_COUNT = 150
_MEASURED_SEED = 1
# The other lines are dealt out to these. The last share is fitted on by nothing, for trying out changes.
_SHARES = ("tokens", "gate", "trials")


@dataclass
class RecordedLine:
    """One visit, with the edits that came before it."""

    visit: LineVisit
    retriever: Retriever
    history: EditHistory
    text: str

    def request_at(self, state: LineState) -> Request:
        text = self.visit.text(state)
        if text != self.text:
            self.history.record(FILE, self.text, text)
        self.text = text
        cursor = len(self.visit.above) + state.cursor
        context = CursorContext(FILE, text[:cursor], text[cursor:])
        return Request(context, False, Snapshot({FILE: text}, edits=self.history.edits))


def lines_for(weights: str, visits: Sequence[LineVisit]) -> list[int]:
    """Each set has lines of its own, since the gate must see the rescorer as it does on lines that it has not met."""
    measured = choose_visits(visits, _MEASURED_COUNT, _MEASURED_SEED)
    others = [number for number in typed_code(visits) if number not in measured]
    return others[_SHARES.index(weights) :: len(_SHARES)]


def recorded_lines(visits: Sequence[LineVisit], chosen: Sequence[int]) -> Iterator[RecordedLine]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "workspace"
        os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
        root.mkdir()
        retriever = Retriever(Workspace(Resolver(symbols_indexed(root), root)))
        history = EditHistory()
        last = ""
        for visit, texts in with_earlier_texts(visits, chosen):
            save(root / FILE, texts[0])
            symbols_indexed(root)
            for text in texts:
                if last not in ("", text):
                    history.record(FILE, last, text)
                last = text
            line = RecordedLine(visit, retriever, history, last)
            yield line
            last = line.text
