"""`moorline doctor`, where things are wrong."""

import json
import os
import subprocess

from benchmarks.harness.client import PROGRAM
from moorline_server.models.presets import PRESETS
from support.programs import as_json
from support.python_names import SITE, VENV
from support.workspaces import SHOP, write

DIES_AT_FIRST_USE = """
import llama_cpp, os, signal
llama_cpp.llama_decode = llama_cpp.llama_cpp.llama_decode = lambda *_: os.kill(os.getpid(), signal.SIGILL)
"""


def test_doctor_outlives_a_build_for_a_newer_cpu_and_names_the_environment(root, model_file):
    write(root.parent, f"#- faulty/sitecustomize.py\n{DIES_AT_FIRST_USE}")
    write(root, f"{VENV}#- {SITE}/tools.py\n#- a.py\nx = 1\n#- pickle.py\nraise SystemExit(9)\n")
    command = [PROGRAM, "doctor", "--json", "--model", model_file]
    variables = os.environ | {"PYTHONPATH": str(root.parent / "faulty")}
    done = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True)
    findings = {it["check"]: it for it in json.loads(done.stdout)}
    assert (done.returncode, findings["build"]["state"], findings["index"]["state"]) == (1, "problem", "ok")
    assert "newer CPU" in findings["build"]["message"]
    assert "pip install" in findings["build"]["message"]
    assert f"Python 3.13 in {root / '.venv'}" in findings["python"]["message"]


def test_without_sentence_transformers_search_works_and_doctor_says_what_is_missing(root, model_file):
    absent = "import sys\nsys.modules.update(dict.fromkeys(['sentence_transformers', 'transformers', 'torch']))\n"
    write(root.parent, f"#- intel/sitecustomize.py\n{absent}")
    write(root, SHOP)
    variables = os.environ | {"PYTHONPATH": str(root.parent / "intel")}
    best = as_json(root, "search", "give money back", "--rerank", env=variables)[0]
    assert (best["symbol"], "vector" in best["route"]) == ("reverse_charge", True)
    command = [PROGRAM, "doctor", "--json", "--model", model_file]
    done = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True)
    findings = {it["check"]: it for it in json.loads(done.stdout)}
    assert (findings["libraries"]["state"], findings["vectors"]["state"]) == ("note", "ok")
    assert "sentence-transformers is not installed" in findings["libraries"]["message"]
    assert any(name in findings["presets"]["message"] for name in PRESETS)
