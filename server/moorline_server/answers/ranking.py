"""Order a search's hits as answers to a question, and keep them only if the best are evidence for it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from moorline_indexer.lookup.file_roles import Role, role_of_path
from moorline_indexer.lookup.hits import Hit
from moorline_indexer.lookup.queries import content_words, stem, stems
from moorline_indexer.lookup.search import Search
from moorline_server.answers.question import Question
from moorline_server.answers.statements import statements_of

# The line that states a fact often stands in a chunk that is mostly about something else, and so ranks low.
_CANDIDATES = 40
# A hit's worth is its cosine similarity to the question, plus this share of its best statement's fit.
# A place is wanted for what it does as a whole, so there one line counts for less, and its name for something.
_FACT_FIT, _PLACE_FIT, _PLACE_NAME = 0.6, 0.2, 0.15
# What holds now is in the code, the settings and the manual. Only code is a place where something is done.
_FACT_HANDICAPS = {Role.TEST: 0.25, Role.HISTORY: 0.3, Role.INERT: 0.25}
_PLACE_HANDICAPS = {**_FACT_HANDICAPS, Role.DOCUMENT: 0.2}
# A chunk of a few words is near any question that shares one of them, and answers hardly any.
_FEW_WORDS, _TERSE_HANDICAP = 8, 0.1
# Where several parts of one class fit a question, that class is likelier to be the place.
_FELLOW = 0.02
# Further down, one hit or another passes for evidence by chance.
_JUDGED = 3
# Evidence has at least this cosine similarity to the question. That and the share of the question's words which it
# holds reach the second figure together, which parted the questions that flask answers from those that it does not.
_RELATED, _EVIDENCE = 0.33, 0.88
# With no vectors, the words must do alone.
_COVERED = 0.6
# A hit may also say the missing words in its own way, as "money back" says "refund". It is then this similar to them.
_PARAPHRASE = 0.38
# What a reader takes in at a glance, and what leaves room for several sources in a small model's prompt.
_EXCERPT_CHARACTERS = 900


def passages_for(question: Question, search: Search) -> list[Hit]:
    """The hits likeliest to state the answer, each cut to the lines around its best statement."""

    def worth(hit: Hit) -> float:
        fit = max((question.fit(it) for it in statements_of(hit)), default=0.0)
        return _FACT_FIT * fit - _FACT_HANDICAPS.get(role_of_path(hit.path), 0)

    hits = _ranked(search.candidates(question.text, _CANDIDATES), worth)
    return [_trimmed(question, hit) for hit in _from_first_evidence(question, hits, search)]


def places_for(question: Question, search: Search) -> list[Hit]:
    """The definitions likeliest to be where something is done, each once."""

    def worth(hit: Hit) -> float:
        fit = max((it.fit(question.weights) for it in statements_of(hit)), default=0.0)
        is_code = role_of_path(hit.path) is Role.SOURCE
        named = question.weights.coverage(stems(hit.symbol)) if is_code else 0
        return _PLACE_FIT * fit + _PLACE_NAME * named - _PLACE_HANDICAPS.get(role_of_path(hit.path), 0)

    hits = _ranked([hit for hit in search.candidates(question.text, _CANDIDATES) if hit.is_in_a_file], worth)
    fellows = Counter(_owner(hit) for hit in hits[: 2 * _JUDGED] if hit.symbol)
    hits.sort(key=lambda hit: -hit.score - _FELLOW * fellows[_owner(hit)])
    places = dict[tuple[str, str], Hit]()
    for hit in _from_first_evidence(question, hits, search):
        places.setdefault((hit.path, hit.symbol), hit)
    return list(places.values())


def _ranked(hits: Sequence[Hit], worth: Callable[[Hit], float]) -> list[Hit]:
    """What only its words brought up is at best as near in meaning as the furthest of the others."""
    furthest = max((hit.distance or 0 for hit in hits), default=0)

    def scored(hit: Hit) -> Hit:
        handicap = _TERSE_HANDICAP * (len(stems(hit.excerpt)) < _FEW_WORDS)
        return replace(hit, score=1 - (furthest if hit.distance is None else hit.distance) + worth(hit) - handicap)

    return sorted(map(scored, hits), key=lambda hit: -hit.score)


def _from_first_evidence(question: Question, hits: list[Hit], search: Search) -> list[Hit]:
    has_vectors = any(hit.distance is not None for hit in hits)
    for number, hit in enumerate(hits[:_JUDGED]):
        held = stems(f"{hit.path} {hit.symbol} {hit.excerpt}")
        coverage = question.weights.coverage(held)
        if not has_vectors and coverage >= _COVERED:
            return hits[number:]
        if hit.similarity >= _RELATED:
            if hit.similarity + coverage >= _EVIDENCE or _paraphrases(hit, question, held, search):
                return hits[number:]
    return []


def _paraphrases(hit: Hit, question: Question, held: frozenset[str], search: Search) -> bool:
    missing = [word for word in content_words(question.text) if stem(word) in question.weights.shares.keys() - held]
    near = search.nearest(" ".join(missing), _JUDGED)
    return any(it.place == hit.place and it.similarity >= _PARAPHRASE for it in near)


def _owner(hit: Hit) -> tuple[str, str]:
    return hit.path, hit.symbol.partition(".")[0]


def _trimmed(question: Question, hit: Hit) -> Hit:
    """A long hit grows from its best statement, a line above and a line below at a time."""
    lines, statements = hit.excerpt.split("\n"), statements_of(hit)
    is_verbatim = len(lines) == hit.end_line - hit.start_line + 1
    if len(hit.excerpt) <= _EXCERPT_CHARACTERS or not is_verbatim or not statements:
        return hit
    best = max(statements, key=question.fit).row
    start, end, size = best, best + 1, 0
    for row in sorted(range(len(lines)), key=lambda row: abs(row - best - 0.75)):
        if (size := size + len(lines[row].strip())) > _EXCERPT_CHARACTERS:
            break
        start, end = min(start, row), max(end, row + 1)
    first = hit.start_line
    return replace(hit, start_line=first + start, end_line=first + end - 1, excerpt="\n".join(lines[start:end]))
