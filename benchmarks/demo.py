"""Index Moorline's own code, and complete one of its lines with and without retrieval: `make demo`."""

import json
import subprocess
from pathlib import Path

from client import PROGRAM

ROOT = Path(__file__).resolve().parent.parent
FILE, TYPED = "server/moorline_server/cli/finding.py", "        resolver = project."


def main() -> None:
    print("$ moorline index", flush=True)
    subprocess.run([PROGRAM, "index"], cwd=ROOT, check=True)
    lines = (ROOT / FILE).read_text(encoding="utf-8").split("\n")
    row = next(row for row, line in enumerate(lines) if line.startswith(TYPED))
    print("", *lines[row - 4 : row], f"{TYPED}<cursor>", sep="\n")
    for flags in (["--no-retrieval"], []):
        command = ["complete", f"{FILE}:{row + 1}:{len(TYPED) + 1}", *flags]
        print(f"\n$ moorline {' '.join(command)}", flush=True)
        reply = subprocess.run([PROGRAM, *command, "--json"], cwd=ROOT, stdout=subprocess.PIPE, check=False)
        if not reply.stdout:
            raise SystemExit(reply.returncode)
        result = json.loads(reply.stdout)
        print(f"{TYPED.strip()}{result['text']}")
        for hit in result["context"]:
            print(f"  from {hit['path']}:{hit['start_line']}-{hit['end_line']} ({hit['route']}: {hit['reason']})")
    print(f"\nThe line as it was written: {lines[row].strip()}")


if __name__ == "__main__":
    main()
