"""Index Moorline's own code, and complete a line of a new file with and without retrieval: `make demo`."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from benchmarks.harness.client import PROGRAM

ROOT = Path(__file__).resolve().parent.parent
TYPED = "        resolver = project."
TEXT = f"""from moorline_server.cli.startup import find_root, indexed, settings_for


def count_modules(root: str | None) -> int:
    folder = find_root(root)
    with indexed(folder, settings_for(folder), vectors=False) as project:
{TYPED}"""


def show_completion(file: Path, *flags: str) -> None:
    place = f"{file}:{len(TEXT.splitlines())}"
    print("\n$ moorline complete", place, "--root .", *flags, flush=True)
    command = [PROGRAM, "complete", place, "--root", str(ROOT), "--json", *flags]
    reply = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not reply.stdout:
        raise SystemExit(reply.returncode)
    result = json.loads(reply.stdout)
    print(f"{TYPED.strip()}{result['text']}")
    for hit in result["context"]:
        print(f"  from {hit['path']}:{hit['start_line']}-{hit['end_line']} ({hit['route']}: {hit['reason']})")


def main(arguments: list[str]) -> None:
    argparse.ArgumentParser(description=__doc__).parse_args(arguments)
    print("$ moorline index", flush=True)
    subprocess.run([PROGRAM, "index", str(ROOT)], check=True)
    print(f"\n{TEXT}<cursor>")
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "count.py").write_text(TEXT, encoding="utf-8")
        show_completion(file, "--no-retrieval")
        show_completion(file)
