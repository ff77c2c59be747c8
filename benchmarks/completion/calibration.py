"""Whether calibration mends a model that is made overconfident, or underconfident, and what it costs the tuned one.

Each model types the same places, waiting for every reply. It learns from all of them, and is scored on those after the
first 200 lines.
"""

import argparse
from collections import defaultdict

from benchmarks.completion.scaled_model import at_a_fixed_speed, scaled
from benchmarks.harness.client import MODEL
from benchmarks.harness.in_process import visits
from benchmarks.harness.intervals import difference, percent
from benchmarks.harness.typist import Typist
from moorline_server.completion.engine import Engine
from moorline_server.completion.scoring.calibration import Calibrations

CHANGES = ["openai-agents==0.2.0..0.2.8", "pydantic-ai-slim==0.4.0..0.4.7", "autogen-agentchat==0.6.1..0.7.5"]
# What each model's logits are multiplied by.
FACTORS = {"Tuned": 1.0, "Overconfident": 2.0, "Underconfident": 0.5}
LINES_TO_LEARN = 200


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=70, help="places in each release")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--changes", nargs="+", default=CHANGES)
    options = parser.parse_args(arguments)
    models = dict(zip(FACTORS, scaled(at_a_fixed_speed(MODEL, options.threads), *FACTORS.values()), strict=True))
    learned = {name: Calibrations() for name in models}
    lines = 0
    scored = 0
    net = defaultdict[tuple[str, bool], list[tuple[float, float]]](list)
    for change in options.changes:
        engines: dict[tuple[str, bool], Engine] = {}
        for visit in visits(change, options.count):
            is_scored = lines >= LINES_TO_LEARN
            size = visit.place.ahead.count("\n", 0, visit.place.length) + 1
            for name, calibrates in ((name, it) for name in models for it in (False, True) if it or is_scored):
                if (name, calibrates) not in engines:
                    calibrations = learned[name] if calibrates else None
                    engines[name, calibrates] = Engine(models[name], visit.retriever, "workspace", calibrations)
                visit.start_again()
                visit.buffer.engine = engines[name, calibrates]
                typist = Typist(is_patient=True)
                typist.type(visit.buffer, visit.root, visit.place)
                net[name, calibrates] += [(typist.net_keys, typist.tally.counts["keys"])] * is_scored
            lines = lines + size
            scored = scored + size * is_scored
    tuned = net["Tuned", False]
    print(f"{len(tuned)} places, {scored} lines. Net keys saved by the tuned model: {percent(tuned):.1f}%")
    print("| Model | Not calibrated | Calibrated | Temperature |")
    for name in models:
        changes = " | ".join(difference(net[name, calibrates], tuned) for calibrates in (False, True))
        print(f"| {name} | {changes} | {learned[name].of('python').temperature:.2f} |")
