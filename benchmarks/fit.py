"""Fit the two small networks in server/moorline_server/completion/weights.

python benchmarks/fit.py lines|tokens

No package here is measured in docs/benchmarks.md.
"""

import sys
from functools import partial

import fit_lines
import fit_tokens
from client import MODEL
from corpus import indexed, unpacked
from holes import punch
from moorline_indexer.lookup.resolver import Resolver
from moorline_server.analysis.workspace import Workspace
from moorline_server.completion.cache import LineCache
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.models.loading import load_model
from moorline_server.session.vector_search import at_once
from moorline_server.settings import Settings
from training import Origin

PACKAGES = (
    "litestar==2.18.0", "haystack-ai==3.4.1", "browser-use==1.0.12", "mcp==2.4.1", "textual==8.2.8", "crewai==1.15.53",
    "huggingface-hub==2.8.0", "autogen-agentchat==0.7.5", "cyclopts==5.8.1",
)  # fmt: skip
# In each package: the functions cut short, and how many of them the model types. Then a short prompt, and a longer.
HOLES, TYPED_HOLES, BUDGETS = 600, 110, (128, 320)


def main(network: str) -> None:
    lines, steps = [], list[fit_tokens.Step]()
    loaded = load_model(Settings(MODEL, threads=2), lambda *_: None)
    for package in PACKAGES:
        with unpacked(package) as root:
            holes = punch(root, HOLES, 0)
            with indexed(root, vectors=network == "lines") as (catalog, keeper):
                workspace = Workspace(Resolver(catalog, root))
                if network == "lines":
                    lines += list(fit_lines.examples(holes, Retriever(workspace, partial(at_once, keeper.nearest))))
                else:
                    teacher = fit_tokens.Teacher(loaded, LineCache(Retriever(workspace)))
                    steps += fit_tokens.examples(teacher, holes[:TYPED_HOLES], BUDGETS)
    if network == "lines":
        fit_lines.fit(lines, Origin(PACKAGES))
    else:
        fit_tokens.fit(steps, Origin(PACKAGES, MODEL, loaded.model.tokenizer.digest))


if __name__ == "__main__":
    main(sys.argv[1])
