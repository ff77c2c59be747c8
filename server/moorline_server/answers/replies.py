"""Word the replies that need no check against sources: exact lookups, places, commits, excerpts and refusals."""

import textwrap
from collections.abc import Sequence

from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.search.hits import Hit
from moorline_indexer.search.structure import Relation, Structure
from moorline_server.answers.answer import Answer
from moorline_server.answers.grounding import without_orders
from moorline_server.answers.manifests import declared
from moorline_server.answers.markdown import as_typed, code
from moorline_server.answers.routing import structural
from moorline_server.completion.explain import fenced

NOT_READ = Answer(
    False,
    "Retrieval is off, so the workspace has not been read and nothing can be said about it. "
    'Turn retrieval on, or add "in general" if the question is not about the workspace.',
    "none",
)
# A longer list is better read with `moorline symbol`.
_MAX_LISTED = 50
# As many as fit on a screen.
_EXCERPTS = 3
_LEADS = {
    Relation.DEFINITIONS: "{} is defined here:",
    Relation.CALLERS: "{} is called by:",
    Relation.CALLEES: "{} calls:",
    Relation.IMPORTERS: "{} is imported by:",
    Relation.SUBCLASSES: "{} is the base of:",
    Relation.REFERENCES: "{} is used in:",
}


def exact_reply(question: str, resolver: Resolver) -> Answer | None:
    """None for a question that has no exact answer."""
    if line := declared(question, resolver.sources.catalog):
        text = f"{code(line.place)} declares {code(line.excerpt)} [1]"
        return Answer(True, text, "structure", (line,), (line,))
    if (asked := structural(question)) is None:
        return None
    structure = Structure(resolver)
    files = structure.files_named(asked.name) if asked.relation is Relation.DEFINITIONS else []
    if not (asked.is_surely_a_name or files or structure.locate(asked.name)):
        return None  # an everyday word, though some library may have that name
    whole_files = [Hit(path, 1, 1, "", "", ("exact",), is_exact=True) for path in files]
    if hits := structure.find(asked.name, asked.relation) or whole_files:
        return list_reply(_LEADS[asked.relation].format(code(asked.name)), hits, "structure")
    return Answer(False, as_typed(structure.why_nothing(asked.name, asked.relation)), "structure")


def no_answer_reply(nearest: Sequence[Hit]) -> Answer:
    """One of the `nearest` may yet be the answer. They are named for the user to judge, and nothing is claimed."""
    if named := " and ".join(dict.fromkeys(map(_named, nearest))):
        return Answer(False, f"There is no sure answer in the workspace. The nearest: {named}.", "retrieval")
    return Answer(False, "That was not found in the workspace.", "retrieval")


def general_reply(sentences: Sequence[str]) -> Answer:
    lead = "From the model's general knowledge, without reading the workspace:"
    return Answer(True, " ".join([lead, *map(as_typed, sentences)]), "none") if sentences else NOT_READ


def commits_reply(hits: Sequence[Hit]) -> Answer:
    """A commit's own words say it best."""
    commits = tuple(map(without_orders, hits))
    messages = (hit.excerpt.rpartition("Files: ")[0].strip() for hit in commits)
    text = "\n\n".join(f"{as_typed(message)} [{number}]" for number, message in enumerate(messages, 1))
    return Answer(True, text, "history", commits, commits)


def excerpts_reply(hits: Sequence[Hit], route: str) -> Answer:
    if not (sources := tuple(map(without_orders, hits))):
        return no_answer_reply([])
    cited = sources[:_EXCERPTS]
    quotes = (
        f"{code(hit.place)} [{number}]\n{fenced(textwrap.dedent(hit.excerpt))}" for number, hit in enumerate(cited, 1)
    )
    return Answer(True, "\n\n".join(["The best excerpts:", *quotes]), route, cited, sources, is_excerpts=True)


def list_reply(lead: str, hits: Sequence[Hit], route: str) -> Answer:
    lines = [lead]
    cited = tuple(hits[:_MAX_LISTED])
    for number, hit in enumerate(cited, 1):
        lines.append(f"- {_named(hit)}{' (a match by name only)' * (hit.is_exact is False)} [{number}]")
    lines += [f"and {len(hits) - _MAX_LISTED} more."] if len(hits) > _MAX_LISTED else []
    return Answer(True, "\n".join(lines), route, cited, cited)


def _named(hit: Hit) -> str:
    return f"{code(hit.symbol)} in {code(hit.place)}" if hit.symbol else code(hit.place)
