"""Prove the build for install.py, and print one line. The exit status is 3 if another build might do better."""

import sys

from moorline_server.models.proof.causes import missing_from_system
from moorline_server.models.proof.verdicts import forget_verdicts, prove_build

forget_verdicts()
verdict = prove_build(threads=2, gpu_layers=-1)
if missing := missing_from_system(verdict.outcome.error):
    sys.exit(missing)
if verdict.outcome.failure:
    sys.stdout.write(f"This build of llama.cpp {verdict.outcome.failure}.\n")
    sys.exit(3)
device = "GPU" if verdict.uses_a_gpu else "CPU"
sys.stdout.write((verdict.notice or f"llama.cpp runs here, on the {device}.") + "\n")
