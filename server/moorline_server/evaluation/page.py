"""The results as one HTML page that loads nothing and runs nothing."""

from collections.abc import Sequence
from html import escape
from importlib import resources
from typing import Any

from moorline_server.evaluation.scoring import Outcome
from moorline_server.evaluation.trial import Trial

MEASURES = {
    "exact_pct": "Exact line, %",
    "edit_similarity_pct": "Edit similarity, %",
    "invented_pct": "Invented a name, %",
    "latency_p50_ms": "Wait, median, ms",
    "latency_p95_ms": "Wait, 95th percentile, ms",
}
SIDES = {"with_retrieval": "With retrieval", "without_retrieval": "Without retrieval"}
# More examples than this would not be read.
_CASES_SHOWN = 25
# In pixels: the width of the chart's labels, of one percent, and of the room for one bar.
_LEFT = 250
_SCALE = 4.4
_BAR = 26


def page_of(workspace: str, trials: Sequence[Trial], advice: str) -> str:
    style = (resources.files("moorline_server.evaluation") / "page.css").read_text("utf-8")
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">",
        f"<title>Moorline on {escape(workspace)}</title><style>{style}</style>",
        f"<h1>Moorline on {escape(workspace)}</h1>",
        f"<p>{len(trials[0].pairs)} lines were hidden and completed. <strong>{escape(advice)}</strong></p>",
        "<h2>Exact lines</h2>",
        _chart(trials),
        "<p><small>Whiskers and brackets are 95% intervals. This page quotes your code.</small></p>",
        *map(_section, trials),
    ]
    return "\n".join(parts) + "\n</html>\n"


def with_interval(figures: dict[str, Any], name: str) -> str:
    low, high = figures[f"{name}_interval"]
    digits = 0 if name.endswith("_ms") else 1
    return f"{figures[name]:,.{digits}f} [{low:,.{digits}f}, {high:,.{digits}f}]"


def _chart(trials: Sequence[Trial]) -> str:
    shapes = []
    top = 0
    for trial in trials:
        for side, title in SIDES.items():
            value = trial.figures[side]["exact_pct"]
            interval = trial.figures[side]["exact_pct_interval"]
            low, high = (_LEFT + _SCALE * end for end in interval)
            label = escape(f"{trial.model[-22:]}, {title.lower()}")
            middle = top + 10
            shapes += [
                f'<text x="{_LEFT - 8}" y="{top + 15}" text-anchor="end">{label}</text>',
                f'<rect class="{side}" x="{_LEFT}" y="{top}" width="{max(1, _SCALE * value):.0f}" height="20"/>',
                f'<path d="M{low:.0f} {middle - 4}v8m0 -4H{high:.0f}m0 -4v8" fill="none"/>',
                f'<text x="{high + 6:.0f}" y="{top + 15}">{value:.0f}%</text>',
            ]
            top += _BAR
        top += _BAR // 2
    return f'<svg viewBox="0 0 740 {top}" role="img" aria-label="The share of exact lines">{"".join(shapes)}</svg>'


def _section(trial: Trial) -> str:
    figures = trial.figures
    rows = [[title, *(with_interval(figures[side], name) for side in SIDES)] for name, title in MEASURES.items()]
    for language, counts in figures["languages"].items():
        rows.append([f"Exact in {language}", *(f"{counts[f'exact_{side}']} of {counts['count']}" for side in SIDES)])
    table = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    parts = [
        f"<h2>{escape(trial.model)}</h2>",
        f"<p>Retrieval adds {with_interval(figures, 'gain_points')} points of exact lines.</p>",
        f"<table><tr><th></th>{''.join(f'<th>{title}</th>' for title in SIDES.values())}</tr>{table}</table>",
    ]
    for verb, sign in (("helped", 1), ("hurt", -1)):
        pairs = [(on, off) for on, off in trial.pairs if on.is_exact - off.is_exact == sign]
        cases = "".join(_case(*pair) for pair in pairs[:_CASES_SHOWN]) or "<p>None.</p>"
        parts.append(f"<h3>Where retrieval {verb}: {len(pairs)}</h3>{cases}")
    return "\n".join(parts)


def _case(on: Outcome, off: Outcome) -> str:
    context = on.case.context
    typed = f'<span class="typed">{escape(context.line_prefix.lstrip())}</span>'
    lines = [
        f'{title}  {typed}<span class="{"right" if it.is_exact else "wrong"}">{escape(it.text) or "(nothing)"}</span>'
        for title, it in (("with   ", on), ("without", off))
    ]
    return f"<small>{escape(context.path)}:{context.row + 1}</small><pre>{chr(10).join(lines)}</pre>"
