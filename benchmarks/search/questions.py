"""`moorline ask` on model-labelled questions about real packages."""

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

from benchmarks.harness.client import PROGRAM, Client
from benchmarks.harness.corpus import CACHE, kept, save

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
# Small workspaces, written for their questions, which ask in other words than the code's.
SMALL = ["arcade", "clinic", "courier", "crawler", "gateway", "notebook", "storefront"]
# The rules were developed on the others.
HELD_OUT = ["rq", "structlog", "courier"]
DEVELOPMENT = [name for name in (*RELEASES, *SMALL) if name not in HELD_OUT]
LABELS = Path(__file__).parent / "labels"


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
        if reply["route"] in ("places", "structure"):
            return "leads with the place" if self.is_the_place(first) else "other places first"
        if reply["excerpts_only"]:
            return "leads with the excerpt" if self.is_stated_by(first) else "other excerpts first"
        return "leads with the fact" if re.search(self.fact, reply["answer"].partition(" [1]")[0]) else "misleads"

    def is_the_place(self, hit: dict[str, Any]) -> bool:
        return self._is_at_the_line(hit) or bool(re.search(self.fact, f"{hit['path']} {hit['symbol']}"))

    def is_stated_by(self, hit: dict[str, Any]) -> bool:
        part = "symbol" if self.question.startswith("Where") else "excerpt"
        return self._is_at_the_line(hit) or bool(re.search(self.fact, hit[part]))

    def _is_at_the_line(self, hit: dict[str, Any]) -> bool:
        return hit["path"] == self.path and self.line in hit["excerpt"]


def cases_of(package: str) -> list[Case]:
    lines = (LABELS / f"{package}-questions.tsv").read_text(encoding="utf-8").splitlines()
    return [Case(*line.split("\t")) for line in lines[1:]]


def workspace_of(package: str) -> Path:
    """Kept in the cache, with its index."""
    if package == "requests":
        return kept(RELEASES[package])
    if package in SMALL:
        return _small_workspace(package)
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


def _small_workspace(name: str) -> Path:
    root = (CACHE / name / "workspace").resolve()
    parts = re.split(r"(?m)^#- (.+)\n", (LABELS / f"{name}-workspace.txt").read_text(encoding="utf-8"))
    for path, text in zip(parts[1::2], parts[2::2], strict=True):
        save(root / path, text)
    os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
    return root


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=HELD_OUT, metavar="PACKAGE", help=", ".join(DEVELOPMENT))
    parser.add_argument("--model", default="smollm2-135m-instruct")
    parser.add_argument("--command", default=PROGRAM, help="the `moorline` program to measure")
    parser.add_argument("--verbose", action="store_true", help="print each reply")
    options = parser.parse_args(arguments)
    verdicts = Counter[str]()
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
