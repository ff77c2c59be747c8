"""`moorline doctor`, where things are wrong."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.python_names import SITE, VENV
from support.workspaces import write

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
    command = [Path(sys.executable).with_name("moorline"), "doctor", "--json", "--model", copy]
    variables = os.environ | {"PYTHONPATH": str(root.parent / "faulty")}
    done = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True)
    findings = {it["check"]: it for it in json.loads(done.stdout)}
    assert (done.returncode, findings["build"]["state"], findings["index"]["state"]) == (1, "problem", "ok")
    assert "newer CPU" in findings["build"]["message"]
    assert "pip install" in findings["build"]["message"]
    assert f"Python 3.13 in {root / '.venv'}" in findings["python"]["message"]
