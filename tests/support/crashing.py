"""The real server, on a llama.cpp that passes its trials and then dies in the server's own process."""

import shlex

from benchmarks.harness.client import PROGRAM
from moorline_indexer import hub
from support.ggufs import write_gguf

CAUSE = "llama.cpp died of an illegal instruction"
_FAULT = """
import signal, sys
if sys.orig_argv[-1] == "serve":
    import llama_cpp
    llama_cpp.llama_decode = lambda *_: signal.raise_signal(signal.SIGILL)
"""


def crashing_server(folder):
    """Returns its program and a model for it. The record of the crash stays in `folder`."""
    (folder / "moorline").mkdir(parents=True)
    hub.models_home().mkdir(parents=True, exist_ok=True)
    (folder / "moorline/models").symlink_to(hub.models_home())
    (folder / "sitecustomize.py").write_text(_FAULT)
    command = shlex.join(["env", f"XDG_CACHE_HOME={folder}", f"PYTHONPATH={folder}", PROGRAM])
    program = folder / "program"
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o755)
    return str(program), str(write_gguf(folder / "random.gguf", "random", []))
