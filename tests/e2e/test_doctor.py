"""`moorline doctor`, where things are wrong."""

import json
import os
import shutil
import subprocess

import pytest

from benchmarks.harness.client import PROGRAM
from moorline_server.cli.doctor_presets import preset_advice
from moorline_server.models.presets import PRESETS
from support.programs import as_json
from support.python_names import SITE, VENV
from support.workspaces import SHOP, write

DIES = "import os, signal\ndef die(*_):\n    os.kill(os.getpid(), signal.SIGILL)\n"
AT_LOADING = {"llama_cpp.py": DIES + "die()\n"}
AT_FIRST_USE = {
    "sitecustomize.py": DIES + "import llama_cpp\nllama_cpp.llama_decode = llama_cpp.llama_cpp.llama_decode = die\n"
}


@pytest.mark.parametrize("modules", [AT_LOADING, AT_FIRST_USE], ids=["at loading", "at first use"])
def test_doctor_outlives_a_build_for_a_newer_cpu_and_names_the_environment(root, model_file, modules):
    write(root.parent, "".join(f"#- faulty/{name}\n{text}" for name, text in modules.items()))
    write(root, f"{VENV}#- {SITE}/tools.py\n#- a.py\nx = 1\n#- pickle.py\nraise SystemExit(9)\n")
    # A copy has a record of its own, so that the staged crash does not bar the real model from other tests.
    shutil.copy(model_file, copy := root.parent / "model.gguf")
    command = [PROGRAM, "doctor", "--json", "--model", copy]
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


@pytest.mark.parametrize(
    ("speed", "gigabytes", "named"),
    [
        (60, 8, "Even the smallest, smollm2-135m,"),
        (200, 8, "is smollm2-135m,"),
        (550, 8, "is qwen2.5-coder-0.5b, at about 150 "),
        (2_000, 8, "is qwen2.5-coder-1.5b,"),
        (9_000, 16, "is qwen2.5-coder-1.5b,"),
        (9_000, 32, "is qwen2.5-coder-7b,"),
    ],
)
def test_the_largest_preset_goes_by_speed_and_memory(speed, gigabytes, named):
    assert named in preset_advice(speed, 145 * 10**6, gigabytes * 10**9)
