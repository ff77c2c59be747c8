"""`ask` on model-labelled questions about the requests package: python benchmarks/questions.py [MODEL]"""

import contextlib
import json
import re
import sys
from collections import Counter
from functools import partial
from pathlib import Path

from corpus import indexed, kept
from moorline_indexer.lookup.hits import Hit
from moorline_indexer.lookup.resolver import Resolver
from moorline_indexer.lookup.search import Search
from moorline_indexer.spec import DEFAULT_RERANKER
from moorline_server.answers.answer import Answer
from moorline_server.answers.asking import Asker
from moorline_server.models.backend import Stop
from moorline_server.models.loading import load_model
from moorline_server.settings import Settings


def is_valid(root: Path, hit: Hit) -> bool:
    lines = (root / hit.path).read_text(encoding="utf-8").split("\n")[hit.start_line - 1 : hit.end_line]
    return all(line in lines for line in hit.excerpt.split("\n") if line.strip() and "***" not in line)


def tally(root: Path, answer: Answer, path: str, labelled: str, fact: str) -> Counter[str]:
    if not path:
        return Counter({"unanswerable": 1, "rightly refused": not answer.found})
    lines = (root / "requests" / path).read_text(encoding="utf-8").split("\n")
    rows = [row for row, line in enumerate(lines, 1) if labelled in line]
    assert rows, f"{path} has no line with {labelled}"
    ours = [hit for hit in answer.context if hit.path == f"requests/{path}"]
    on_target = sum(any(hit.start_line <= row <= hit.end_line for row in rows) for hit in ours)
    holds_fact = bool(re.search(fact, re.sub(r" \[\d+\]", "", answer.text)))
    return Counter(
        {
            "answerable": 1,
            "wrongly refused": not answer.found,
            "context holds a labelled line": bool(on_target),
            "sources": len(answer.context),
            "sources that hold a labelled line": on_target,
            "holds the fact": holds_fact,
            "excerpts stood in": answer.is_excerpts,
            "holds the fact in excerpts": holds_fact and answer.is_excerpts,
            "citations": len(answer.citations),
            "valid citations": sum(is_valid(root, hit) for hit in answer.citations),
            "sentences": len(answer.kept) + len(answer.dropped),
            "sentences dropped": len(answer.dropped),
        }
    )


def main(model: str) -> None:
    root, loaded = kept("requests==2.32.5"), load_model(Settings(ask_model=model), lambda *_: None, "ask")
    cases = (Path(__file__).parent / "labels" / "requests-questions.tsv").read_text(encoding="utf-8").splitlines()[1:]
    with indexed(root) as (catalog, keeper):
        resolver = Resolver(catalog, root)
        resolver.refresh({})
        search = Search(resolver, keeper.nearest, partial(keeper.rerank, DEFAULT_RERANKER))
        asker = Asker(resolver, search, lambda: contextlib.nullcontext(loaded))
        for retrieval in (True, False):
            counts = Counter[str]()
            for question, *label in (case.split("\t") for case in cases):
                answer = asker.ask(question, Stop(), lambda _: None, retrieval=retrieval)
                counts.update(tally(root, answer, *label))
                print(f"{question} {answer.text[:200]!r}", file=sys.stderr)
            print(json.dumps({"retrieval": retrieval, **counts}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "smollm2-135m-instruct")
