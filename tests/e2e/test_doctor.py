"""`moorline doctor`, where things are wrong."""

import os

from support.programs import as_json
from support.python_names import SITE, VENV
from support.workspaces import SHOP, write

# As on an Intel Mac, with a llama.cpp that was built for another CPU.
FAULTS = """
import os, signal, sys
sys.modules.update(dict.fromkeys(["sentence_transformers", "transformers", "torch"]))
if "moorline_server.models.proof.trial" in sys.orig_argv:
    import llama_cpp
    llama_cpp.llama_decode = lambda *_: os.kill(os.getpid(), signal.SIGILL)
"""


def test_doctor_outlives_a_build_for_a_newer_cpu_and_names_what_is_there_and_what_is_missing(root):
    write(root.parent, f"#- faulty/sitecustomize.py\n{FAULTS}")
    write(root, SHOP)
    write(root, f"{VENV}#- {SITE}/tools.py\n#- pickle.py\nraise SystemExit(9)\n")
    variables = os.environ | {"PYTHONPATH": str(root.parent / "faulty")}
    best = as_json(root, "search", "give money back", "--rerank", env=variables)[0]
    assert (best["symbol"], "vector" in best["route"]) == ("reverse_charge", True)
    findings = {it["check"]: it for it in as_json(root, "doctor", code=1, env=variables)}
    states = {check: findings[check]["state"] for check in ("build", "model", "libraries", "index", "vectors")}
    assert states == {"build": "problem", "model": "note", "libraries": "note", "index": "ok", "vectors": "ok"}
    assert "newer CPU" in findings["build"]["message"]
    assert "pip install" in findings["build"]["message"]
    assert f"Python 3.13 in {root / '.venv'}" in findings["python"]["message"]
    assert "sentence-transformers is not installed" in findings["libraries"]["message"]
