"""Fit the two small networks in server/moorline_server/completion/weights.

python benchmarks/fit.py lines|tokens

No package here is measured in docs/benchmarks.md.
"""

import sys

import fit_lines
import fit_tokens
from client import MODEL
from corpus import indexed, unpacked
from holes import punch
from moorline_indexer.lookup.resolver import Resolver
from moorline_server.completion.surroundings import Surveyor
from moorline_server.models.backends.llama import LlamaBackend
from moorline_server.models.download import acquire

PACKAGES = (
    "litestar==2.18.0", "haystack-ai==3.4.1", "browser-use==1.0.12", "mcp==2.4.1", "textual==8.2.8", "crewai==1.15.53",
    "huggingface-hub==2.8.0", "autogen-agentchat==0.7.5", "cyclopts==5.8.1",
)  # fmt: skip
HOLES, TYPED_HOLES, BUDGETS = 600, 110, (128, 320)


def main(network: str) -> None:
    lines, steps = [], list[fit_tokens.Step]()
    model = LlamaBackend(acquire(MODEL, lambda *_: None).path, 2, 0)
    for package in PACKAGES:
        with unpacked(package) as root:
            holes = punch(root, HOLES, 0)
            with indexed(root, vectors=network == "lines") as (catalog, keeper):
                resolver = Resolver(catalog, root)
                if network == "lines":
                    lines += list(fit_lines.examples(holes, resolver, keeper.nearest))
                else:
                    teacher = fit_tokens.Teacher(model, Surveyor(resolver, None))
                    steps += fit_tokens.examples(teacher, holes[:TYPED_HOLES], BUDGETS)
    if network == "lines":
        fit_lines.fit(lines)
    else:
        fit_tokens.fit(steps)


if __name__ == "__main__":
    main(sys.argv[1])
