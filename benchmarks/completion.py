"""What each part adds, and how completion does at the places that `measure.py holes` does not visit.

python benchmarks/completion.py parts|places [--model NAME] [--model-url URL] [--only ENGINE...] [--count N]

The prompt's budget is fixed, so that the figures do not depend on the machine's speed.
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from client import MODEL
from corpus import indexed, unpacked
from holes import Hole, punch, word_starts
from moorline_indexer.lookup.resolver import Resolver
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.workspace import Workspace
from moorline_server.completion.engine import Engine
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.retrieval.snippet import Source
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from moorline_server.models.loading import load_model
from moorline_server.models.tokenizer import shared_length
from moorline_server.session.vector_search import at_once
from moorline_server.settings import Settings

# Written after the model was trained, and used neither for fitting nor for choosing anything.
PACKAGES = ["a2a-sdk==1.4.1", "graphiti-core==0.31.2", "pydantic-evals==2.82.0"]
_LEFT_OUT = {"no exact lookups": Source.EXACT, "no Chroma": Source.VECTOR, "no word search": Source.WORDS}


def in_a_line(hole: Hole, chance: random.Random) -> Iterator[tuple[str, CursorContext, str]]:
    """Before a call or a word in the first half of one of the hidden lines."""
    rows = [
        row for row, line in enumerate(hole.hidden) if 15 <= len(line.strip()) <= 100 and not re.search('#|"""', line)
    ]
    for row in chance.sample(rows, min(1, len(rows))):
        line, starts = hole.hidden[row], word_starts(hole.hidden[row])
        calls = [call.start() for call in re.finditer(r"\b\w+\(", line)][:1]
        column = chance.choice(calls if calls and chance.random() < 0.5 else starts[: len(starts) // 2 + 1])
        yield "line", hole.context(row, column), line[column:]


def unusual_places(hole: Hole, chance: random.Random) -> Iterator[tuple[str, CursorContext, str]]:
    line, above = hole.hidden[0], hole.above.rstrip().rpartition("\n")[2]
    if not hole.is_at_the_end:
        for _, context, truth in in_a_line(replace(hole, hidden=(line,)), chance):
            yield "the middle of a function", context, truth
    elif above.endswith(":") and len(hole.hidden) < 4:
        column = word_starts(line)[0]
        yield "a whole block", hole.context(0, column), "\n".join(hole.hidden)[column:]
    elif call := re.fullmatch(r"([^(]*\w\()(.{3,})\)", line):
        yield "inside closed brackets", hole.context(0, call.end(1), ")"), call[2]
    elif words := list(re.finditer(r"\w{5,}", line)):
        column = chance.choice(words).start() + chance.randint(1, 3)
        yield "the middle of a word", hole.context(0, column), line[column:]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("mode", choices=["parts", "places"])
    parser.add_argument("--count", type=int, default=45, help="holes in each package")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--packages", nargs="+", default=PACKAGES)
    parser.add_argument("--model-url", default="")
    parser.add_argument("--only", nargs="+", help='such as everything "retrieval off"')
    options = parser.parse_args()
    settings = Settings(options.model, options.threads, model_url=options.model_url)
    loaded = load_model(settings, lambda *_: None)
    loaded = replace(loaded, profile=replace(loaded.profile, tokens_per_second=400))
    right = defaultdict[str, Counter[str]](Counter)
    for package in options.packages:
        with unpacked(package) as root:
            holes, chance = punch(root, options.count, 1), random.Random(1)
            with indexed(root) as (catalog, keeper):
                retriever = Retriever(Workspace(Resolver(catalog, root)), partial(at_once, keeper.nearest))
                engines = {"everything": Engine(loaded, retriever, root.name)}
                if options.mode == "parts":
                    unscored = replace(loaded, profile=replace(loaded.profile, rescorer=""))
                    engines["no rescorer"] = Engine(unscored, retriever, root.name)
                    for name, source in _LEFT_OUT.items():
                        engines[name] = Engine(
                            loaded, replace(retriever, sources=frozenset(Source) - {source}), root.name
                        )
                engines["retrieval off"] = Engine(loaded, None, root.name)
                engines = {name: engines[name] for name in options.only or engines}
                places = in_a_line if options.mode == "parts" else unusual_places
                for kind, context, truth in (place for hole in holes for place in places(hole, chance)):
                    right[kind].update(places=1, characters=len(truth.rstrip()))
                    for name, engine in engines.items():
                        text = engine.suggest(Request(context, is_explicit=True, may_replace=False), Stop()).text
                        text = text if kind == "a whole block" else text.partition("\n")[0]
                        right[kind][name] += text == truth.rstrip()
                        right[kind][f"{name}: right characters"] += shared_length(
                            tuple(map(ord, text)), tuple(map(ord, truth))
                        )
    print(json.dumps(right, indent=2, sort_keys=True))


if __name__ == "__main__":
    main()
