"""Rank the definitions that may be where something is done."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from moorline_indexer.search.hits import Hit
from moorline_indexer.search.queries import stems
from moorline_indexer.words import words_in
from moorline_server.answers.candidates import ChunkPool
from moorline_server.languages.words import CONSTRUCTOR
from moorline_server.weights import load_weights, weighted_sum

# So many of the best chunks of code show which class the question is about.
_FELLOWS = 8
_BRANCH = re.compile(r"(?m)^\s*(?:if|for|while|try|with|switch|match)\b.*[:{]$")
_CLASS = re.compile(r"(?m)^\s*(?:(?:export|public|abstract) )*(?:class|interface|struct)\s")
# The first sentence of a docstring, or of the comment with which a chunk starts.
_SUMMARY = re.compile(r'(?s)(?:"""|\A\s*(?:/\*\*?|//+|#))[\s*]*(.{1,200}?)(?:\.\s|\n\s*\n|"""|\*/|\n(?=func |def ))')
_WHERE = re.compile(r"(?i)^\W*where (?:is|are|do we|does|do|can)(?: an?| the)? ")
_WEIGHTS = load_weights("moorline_server.answers", "places")


def best_places(pool: ChunkPool) -> list[Hit]:
    """The best first, and each definition once."""
    hits = (replace(hit, score=weighted_sum(_WEIGHTS, features)) for hit, features in places_in(pool))
    best = dict[tuple[str, str], Hit]()
    for hit in sorted(hits, key=lambda it: -it.score):
        best.setdefault((hit.path, hit.symbol), hit)
    return list(best.values())


def places_in(pool: ChunkPool) -> Iterator[tuple[Hit, dict[str, float]]]:
    """Each chunk, with what speaks for it as a place. Each feature is about 1 at its strongest."""
    fellows = Counter(it.owner for it in pool.chunks[:_FELLOWS] if it.is_code and it.hit.symbol)
    hits = [it.hit for it in pool.chunks]
    meanings = pool.similarities(_WHERE.sub("", pool.question.text).rstrip("?"), _names_and_summaries(hits))
    coverage = pool.matcher.coverage
    for index, chunk in enumerate(pool.chunks):
        hit = chunk.hit
        name = hit.symbol.rpartition(".")[2]
        features = {
            "score": hit.score,  # in the search
            "rank": chunk.is_code / (1 + index),
            "name": meanings[index],
            "summary": meanings[len(hits) + index],
            "in_chunk": coverage(chunk.text),
            "in_name": coverage(hit.symbol),
            "in_statement": max((coverage(it.heading, it.text) for it in chunk.statements), default=0),
            "fellows": fellows[chunk.owner] / _FELLOWS,  # other good chunks of its class
            "size": math.log1p(len(stems(hit.excerpt))) / 4,  # a stub is near any question that shares a word with it
            "branches": math.log1p(len(_BRANCH.findall(hit.excerpt))) / 3,  # what does the work decides something
            "is_a_head": bool(name and re.search(rf"(?<![\w.]){re.escape(name)} ?[(:<{{=]", hit.excerpt)),
            "only_declares": bool(_CLASS.search(hit.excerpt) or CONSTRUCTOR.search(hit.symbol)),
            "is_not_code": not chunk.is_code,
        }
        yield hit, features


def _names_and_summaries(hits: list[Hit]) -> list[str]:
    """Each hit's name, and then each name with the sentence that describes it. A whole chunk's vector drowns these."""
    found = ((hit, _SUMMARY.search(hit.excerpt)) for hit in reversed(hits))
    described = {(hit.path, hit.symbol): " ".join(match[1].split()) for hit, match in found if match}
    names = [" ".join(words_in(hit.symbol or hit.path)) for hit in hits]
    summaries = [f"{name}: {described.get((it.path, it.symbol), '')}" for name, it in zip(names, hits, strict=True)]
    return names + summaries
