"""Jump to an unfinished line, ask outright for its rest, and judge the suggestion."""

import builtins
import json
import keyword
import re
import sys
from pathlib import Path

from benchmarks.completion.punching import COMMON_METHODS, Hole, punch
from benchmarks.harness import running
from benchmarks.harness.completer import Completer
from benchmarks.harness.corpus import extract
from benchmarks.harness.tally import Tally

# Newer than the models, so that none has seen them.
PACKAGES = ["smolagents==1.26.0", "docling-core==2.104.0", "strands-agents==1.62.0"]
_PYTHON_NAMES = {*dir(builtins), *keyword.kwlist, *COMMON_METHODS}
_STRING_OR_COMMENT = re.compile(r"\"[^\"]*\"?|'[^']*'?|#.*")
_ATTRIBUTE_OR_CALL = re.compile(
    r"(?<![\w.])(?:[A-Za-z_]\w*)?(?:\.[A-Za-z_]\w*)+|(?<![\w.])(?<!def )(?<!class )[A-Za-z_]\w*(?=\()"
)
_ASSIGNED = re.compile(r"\s*(?::\s*\w|=(?!=))")


def main(arguments: list[str]) -> None:
    parser = running.completer_parser(__doc__, count=100)
    parser.add_argument("--packages", nargs="+", default=PACKAGES, help="NAME==VERSION, of wheels on PyPI")
    options = parser.parse_args(arguments)
    tally = Tally()
    with running.scratch_folder() as scratch:
        for package in options.packages:
            root = scratch / package.partition("==")[0]
            extract(package, root)
            words = words_in(root)
            holes = punch(root, options.count, options.seed)
            with running.completer(options, root) as completer:
                for hole in holes:
                    fill(completer, hole, words, tally, is_verbose=options.verbose)
    print(json.dumps(report(tally)))


def words_in(root: Path) -> set[str]:
    """Every word that a package spells. Take them before any hole is punched."""
    return {word for path in root.rglob("*.py") for word in re.findall(r"\w+", path.read_text("utf-8"))}


def fill(completer: Completer, hole: Hole, words: set[str], tally: Tally, *, is_verbose: bool) -> None:
    prefix, suffix = hole.buffer()
    completer.edit(hole.path, prefix + suffix)
    with tally.clock("jump"):
        suggestion = completer.invoke(prefix).text.partition("\n")[0].rstrip()
    is_exact = suggestion == hole.truth.rstrip()
    tally.counts.update({"holes": 1, "exact": is_exact, hole.kind: 1, f"{hole.kind} exact": is_exact})
    tally.counts["api name"] += hole.kind == "api" and suggestion.split("(")[0] == hole.truth.split("(")[0]
    tally.counts["invented"] += invents_a_name(hole.typed, suggestion, words)
    if is_verbose:
        outcome = {"kind": hole.kind, "typed": hole.typed, "truth": hole.truth, "suggestion": suggestion}
        print(json.dumps(outcome), file=sys.stderr)


def invents_a_name(typed: str, suggestion: str, words: set[str]) -> bool:
    """Whether the suggestion calls a function or reads an attribute that the complete package never spells."""
    code = _STRING_OR_COMMENT.sub(lambda match: " " * len(match[0]), typed + suggestion)
    for match in _ATTRIBUTE_OR_CALL.finditer(code):
        parts = [part for part in match[0].split(".") if part]
        if match.end() <= len(typed) or parts[0] in sys.stdlib_module_names:
            continue
        used = parts[:-1] if _ASSIGNED.match(code, match.end()) else parts
        if any(name not in words and name not in _PYTHON_NAMES for name in used):
            return True
    return False


def report(tally: Tally) -> dict[str, float]:
    return {
        "holes": tally.counts["holes"],
        "exact_pct": tally.percent("exact", "holes"),
        "line_exact_pct": tally.percent("line exact", "line"),
        "api_exact_pct": tally.percent("api exact", "api"),
        "api_name_pct": tally.percent("api name", "api"),
        "invented_pct": tally.percent("invented", "holes"),
        "jump_p50_ms": tally.milliseconds("jump", 50),
        "jump_p95_ms": tally.milliseconds("jump", 95),
    }
