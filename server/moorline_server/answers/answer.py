"""An answer, with everything needed to explain it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moorline_indexer.search.hits import Hit


@dataclass(frozen=True)
class Answer:
    """What `ask` replies, and how it came to that."""

    found: bool
    text: str  # Markdown, in which `[1]` cites the first citation
    route: str  # structure, places, file, history, retrieval, or none
    citations: tuple[Hit, ...] = ()
    context: tuple[Hit, ...] = ()  # all that was retrieved for it
    is_excerpts: bool = False  # the model's answer did not pass, so excerpts stand in
    dropped: tuple[tuple[str, str], ...] = ()  # each sentence, with the reason
    prompt: str = ""
    milliseconds: Mapping[str, float] = field(default_factory=dict)

    def to_json(self, *, explain: bool) -> dict[str, object]:
        summary: dict[str, object] = {
            "found": self.found,
            "answer": self.text,
            "citations": [hit.to_json() for hit in self.citations],
            "route": self.route,
            "excerpts_only": self.is_excerpts,
        }
        details = {
            "context": [hit.to_json() for hit in self.context],
            "dropped": [{"sentence": sentence, "reason": reason} for sentence, reason in self.dropped],
            "prompt": self.prompt,
            "timings_ms": dict(self.milliseconds),
        }
        return summary | details if explain else summary

    def explanation(self) -> str:
        lines = [f"Route: {self.route}"]
        for hit in self.context:
            distance = "" if hit.distance is None else f", distance {hit.distance:.2f}"
            lines.append(f"Source: {hit.place}  {hit.symbol}  ({'+'.join(hit.routes)}{distance})")
        lines += [f"Dropped ({reason}): {sentence}" for sentence, reason in self.dropped]
        lines += ["Prompt:", self.prompt] if self.prompt else ["No model was called."]
        return "\n".join([*lines, ", ".join(f"{stage} {time:.0f} ms" for stage, time in self.milliseconds.items())])
