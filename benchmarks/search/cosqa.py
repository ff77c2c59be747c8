"""Plain-language code search on CoSQA: web queries, labelled by its authors' annotators (Huang et al., ACL 2021).

The data is the folder `data/search` of https://github.com/Jun-jie-Huang/CoCLR, under its MIT licence.
"""

import json
import statistics
from pathlib import Path

from benchmarks.harness import running
from benchmarks.harness.client import Client
from benchmarks.harness.corpus import save
from benchmarks.harness.tally import Tally

FUNCTIONS = "code_idx_map.txt"
QUERIES = "cosqa-retrieval-dev-500.json"


def main(arguments: list[str]) -> None:
    parser = running.server_parser(__doc__)
    parser.add_argument("data", type=Path, help="data/search in a clone of CoCLR")
    options = parser.parse_args(arguments)
    if not (options.data / QUERIES).exists():
        parser.error(f"there is no {QUERIES} in {options.data}")
    with running.scratch_folder() as root:
        lay_out(options.data, root)
        with running.server(options, root) as client:
            print(json.dumps(score(client, options.data)))


def lay_out(data: Path, root: Path) -> None:
    """Give each function a file whose name says nothing about it."""
    for code, number in json.loads((data / FUNCTIONS).read_bytes()).items():
        save(root / _file_of(number), code + "\n")


def queries(data: Path) -> list[tuple[str, str]]:
    """Each query, with the file that it should find."""
    return [(it["doc"], _file_of(it["retrieval_idx"])) for it in json.loads((data / QUERIES).read_bytes())]


def score(client: Client, data: Path) -> dict[str, float]:
    tally = Tally()
    reciprocal_ranks = []
    for query, wanted in queries(data):
        with tally.clock("query"):
            paths = [hit["path"] for hit in client.command("search", query=query, limit=10)[:10]]
        reciprocal_ranks.append(1 / (paths.index(wanted) + 1) if wanted in paths else 0)
    return {
        "queries": len(reciprocal_ranks),
        "mrr_at_10": round(statistics.fmean(reciprocal_ranks), 3),
        "query_p50_ms": tally.milliseconds("query", 50),
    }


def _file_of(function: int) -> str:
    return f"d{function // 100:02}/f{function:04}.py"
