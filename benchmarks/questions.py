"""`moorline ask` on model-labelled questions about real packages.

    python benchmarks/questions.py [PACKAGE...] [--model M] [--command PATH] [--verbose]

`--command` measures another build of Moorline, as a baseline.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tarfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from client import PROGRAM, Client
from corpus import CACHE, kept

# Source releases, since they hold a manual, a changelog and tests beside the code. Of requests, the code alone.
RELEASES = {
    name: f"{name}=={version}"
    for name, version in {
        "rq": "2.3.2",
        "structlog": "25.4.0",
        "click": "8.1.8",
        "flask": "3.1.3",
        "gunicorn": "23.0.0",
        "huey": "2.5.3",
        "jinja2": "3.1.6",
        "requests": "2.32.5",
    }.items()
}
# The rules were developed on the others.
HELD_OUT = ["rq", "structlog"]


@dataclass(frozen=True)
class Case:
    """A question and its label. With no path, the package has no answer to it."""

    question: str
    path: str
    line: str  # what a line of that file holds
    fact: str  # a pattern for the fact, or for the name of the place

    def verdict(self, reply: dict[str, Any]) -> str:
        """Only what a reply leads with is judged: its first sentence, its first place or its first excerpt."""
        if not reply["found"]:
            return "wrongly refused" if self.path else "rightly refused"
        if not self.path:
            return "misleads"
        first = reply["citations"][0]
        is_at_the_line = first["path"] == self.path and self.line in first["excerpt"]
        if reply["route"] in ("places", "structure"):
            leads = is_at_the_line or re.search(self.fact, f"{first['path']} {first['symbol']}")
            return "leads with the place" if leads else "other places first"
        if reply["excerpts_only"]:
            is_where = self.question.startswith("Where")
            leads = is_at_the_line or re.search(self.fact, first["symbol" if is_where else "excerpt"])
            return "leads with the excerpt" if leads else "other excerpts first"
        return "leads with the fact" if re.search(self.fact, reply["answer"].partition(" [1]")[0]) else "misleads"


def cases_of(package: str) -> list[Case]:
    lines = (Path(__file__).parent / "labels" / f"{package}-questions.tsv").read_text(encoding="utf-8").splitlines()
    return [Case(*line.split("\t")) for line in lines[1:]]


def workspace_of(package: str) -> Path:
    """Kept in the cache, with its index."""
    if package == "requests":
        return kept(RELEASES[package])
    folder = CACHE / f"{RELEASES[package]}-whole"
    if not any(folder.glob("*.tar.gz")):
        download = ["download", "-q", "--no-deps", f"--no-binary={package}", "-d", str(folder), RELEASES[package]]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    path = next(folder.glob("*.tar.gz"))
    if not (root := folder / path.name.removesuffix(".tar.gz")).exists():
        with tarfile.open(path) as archive:
            archive.extractall(folder, filter="data")
    os.environ["MOORLINE_INDEX_DIR"] = str(folder / "index")
    return root.resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="*", default=HELD_OUT, metavar="PACKAGE", help=", ".join(RELEASES))
    parser.add_argument("--model", default="smollm2-135m-instruct")
    parser.add_argument("--command", default=PROGRAM)
    parser.add_argument("--verbose", action="store_true", help="print each reply")
    options, verdicts = parser.parse_args(), Counter[str]()
    for package in options.packages:
        root = workspace_of(package)
        with Client(root, settings={"ask_model": options.model}, program=[options.command]) as client:
            client.ready()
            for case in cases_of(package):
                assert not case.path or case.line in (root / case.path).read_text(encoding="utf-8"), case
                reply = client.command("ask", question=case.question)
                verdicts[verdict := case.verdict(reply)] += 1
                if options.verbose:
                    print(f"{verdict}: {case.question} {reply['answer'][:200]!r}", file=sys.stderr)
    print(json.dumps(dict(sorted(verdicts.items()))))


if __name__ == "__main__":
    main()
