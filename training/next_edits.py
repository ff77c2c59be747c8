"""Fit the weights that say where a change which the user has made belongs again.

It replays real releases with the repeat rule alone, and labels every place that the rule weighs by what the authors
did there. None of these releases is measured in docs/benchmarks.md.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sklearn.linear_model import LogisticRegression

from benchmarks.harness.author import Author
from benchmarks.harness.corpus import indexed, save, unpacked
from benchmarks.harness.releases import Files, Step, read_change
from benchmarks.harness.tally import Tally
from moorline_indexer.languages.resolver import Resolver
from moorline_server.analysis.edits import position_of, start_of_row
from moorline_server.languages.workspace import Workspace
from moorline_server.next_edit.context import EditorState, RuleContext, new_lookups
from moorline_server.next_edit.offer import Offer, Refusal, with_refusal
from moorline_server.next_edit.patterns.candidates import Candidate
from moorline_server.next_edit.patterns.history import PatternHistory
from moorline_server.next_edit.patterns.rewrite import Rewrite
from moorline_server.next_edit.rules.repeat import LEAST_LOG_ODDS, likely_candidates
from moorline_server.session.edit_history import EditHistory
from training.job import Job

CHANGES = (
    "accelerate==1.6.0..1.8.0", "autogen-agentchat==0.5.1..0.7.1", "crewai==0.140.0..0.150.0", "datasets==3.5.0..3.6.0",
    "fastmcp==2.10.0..2.11.0", "flask==3.0.0..3.1.0", "httpx==0.27.0..0.28.0", "huggingface_hub==0.33.0..0.34.0",
    "langgraph==0.5.0..0.6.0", "litestar==2.14.0..2.16.0", "mcp==1.9.0..1.12.0", "openai-agents==0.2.0..0.2.8",
    "peft==0.15.0..0.16.0", "poetry==2.0.0..2.1.0", "rq==2.3.2..2.6.0", "starlette==0.41.0..0.46.0",
    "textual==3.0.0..3.3.0", "uvicorn==0.30.0..0.35.0", "npm:@tanstack/query-core==5.50.1..5.80.0",
    "npm:@trpc/server==11.0.0..11.4.0",
)  # fmt: skip
# A small release, for `--sample`.
SAMPLE = ("httpx==0.27.0..0.28.0",)
# Places that are less likely than this by the present weights say little about those that might be offered.
LEAST_LABELLED = -2.0
# A place is weighed again at every request, and a sweeping change has hundreds of places. So that neither drowns
# the rest, a sample's weight falls with these powers of how many share its place, and how many places its change has.
PER_PLACE = -0.7
PER_CHANGE = -0.4


@dataclass(frozen=True)
class Sample:
    """One weighing of one place, and whether the authors made the change there."""

    rewrite: Rewrite
    place: tuple[str, str]  # its file, and its line's text
    features: dict[str, float]
    is_right: bool


class Labeller:
    """Stands in for editor and server. It offers what the rule would, and a wrong offer is passed over."""

    def __init__(self, root: Path, files: Files, workspace: Workspace) -> None:
        self.author = Author(self, root, files, Tally(), is_verbose=False)
        self.samples = list[Sample]()
        self._root = root
        self._workspace = workspace
        self._lookups = new_lookups()
        self._patterns = PatternHistory()
        self._history = EditHistory()
        self._path = ""
        self._text = ""
        self._offer: Offer | None = None
        self._refusals: tuple[Refusal, ...] = ()

    def edit(self, path: Path, text: str) -> None:
        name = path.relative_to(self._root).as_posix()
        if name == self._path and text != self._text:
            rule = self._offer.rule if self._offer and self._offer.result == text else ""
            self._history.record(name, self._text, text, rule)
            if self._offer and rule:
                self._refusals = tuple(it.after_taking(self._offer) for it in self._refusals)
            elif self._offer:
                self._refusals = with_refusal(self._refusals, Refusal(self._offer, is_explicit=False))
            self._offer = None
        self._path = name
        self._text = text

    def settle(self) -> None:
        """The rule reads files from the disk, so it need not wait for the index."""

    def next_edits(self, row: int, typed: str) -> list[dict[str, Any]]:
        cursor = start_of_row(self._text, row) + len(typed)
        state = EditorState(self._path, cursor, {self._path: self._text}, self._history.edits, self._refusals)
        self._offer = None
        context = RuleContext(state, self._workspace, self._root, self._lookups)
        for fit in likely_candidates(self._patterns, context, LEAST_LABELLED):
            self._label(fit)
        if (offer := self._offer) is None:
            return []
        ends = {"start": _position(offer.source, offer.start), "end": _position(offer.source, offer.end)}
        return [{"text": offer.text, "range": ends, "textDocument": {"uri": (self._root / offer.path).as_uri()}}]

    def _label(self, fit: Candidate) -> None:
        offer = fit.offer
        key = (fit.pattern.rewrite, (fit.span.path, fit.span.line))
        is_right = self.author.would_take(offer.path, offer.row, fit.text.join(fit.span.around))
        if is_right is not None and not any(it.forbids(offer) for it in self._refusals):
            self.samples.append(Sample(*key, fit.features, is_right))
            if self._offer is None and fit.log_odds >= LEAST_LOG_ODDS:
                self._offer = offer


def samples_of(files: Files, steps: list[Step]) -> list[Sample]:
    with unpacked() as root:
        for path, lines in files.items():
            save(root / path, "\n".join(lines))
        with indexed(root, vectors=False) as (catalog, _):
            labeller = Labeller(root, files, Workspace(Resolver(catalog, root)))
            labeller.author.run(steps)
    return labeller.samples


def shares_of(samples: list[Sample]) -> list[float]:
    """The weight of each of one release's samples in the regression."""
    places = Counter((it.rewrite, it.place) for it in samples)
    changes = Counter(rewrite for rewrite, _ in places)
    return [places[it.rewrite, it.place] ** PER_PLACE * changes[it.rewrite] ** PER_CHANGE for it in samples]


def _position(text: str, offset: int) -> dict[str, int]:
    row, column = position_of(text, offset)
    return {"line": row, "character": column}


def run(job: Job) -> None:
    changes = SAMPLE if job.is_sample else CHANGES
    releases = [samples_of(*read_change(change)) for change in changes]
    samples = [sample for release in releases for sample in release]
    shares = [share for release in releases for share in shares_of(release)]
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    model.fit([list(it.features.values()) for it in samples], [it.is_right for it in samples], shares)
    job.write_linear("next_edit", "repeat", dict(zip(samples[0].features, model.coef_[0], strict=True)), changes)
