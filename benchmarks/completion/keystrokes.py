"""Play a recording of a real person's typing again, and count the keys that suggestions save and the CPU they cost."""

import contextlib
import json

import psutil

from benchmarks.harness import running
from benchmarks.harness.corpus import save
from benchmarks.harness.recorded_typist import RecordedTypist
from benchmarks.harness.recording import choose_visits, read_recording, with_earlier_texts


def main(arguments: list[str]) -> None:
    parser = running.completer_parser(__doc__, count=150)
    parser.add_argument("recording", type=running.existing_path, help="a .json.gz file of josephg/editing-traces")
    parser.add_argument("--file", default="skiplist.rs", help="the name that the recording's file had")
    options = parser.parse_args(arguments)
    try:
        visits = read_recording(options.recording)
    except (OSError, EOFError, ValueError, LookupError, TypeError) as error:
        parser.error(f"{options.recording} is not a gzipped editing trace ({error!r})")
    typist = RecordedTypist(options.verbose)
    seconds = 0.0
    with running.scratch_folder() as root:
        save(path := root / options.file, "")
        with running.completer(options, root) as completer:
            for visit, texts in with_earlier_texts(visits, choose_visits(visits, options.count, options.seed)):
                save(path, texts[0])
                for text in texts:
                    completer.edit(path, text)
                completer.settle()
                seconds -= _cpu_seconds()
                typist.type(completer, path, visit)
                seconds += _cpu_seconds()
    report = typist.report()
    print(json.dumps(report | {"cpu_ms_per_key": round(1_000 * seconds / max(1, report["keys"]))}))


def _cpu_seconds() -> float:
    """Of all that this process has started, and that they have."""
    seconds = 0.0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds
