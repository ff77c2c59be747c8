"""Builds of llama.cpp that die, hang or give garbage, staged by a module that shadows the real one and spoils it."""

import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import llama_cpp
import pytest

from benchmarks.harness.client import PROGRAM, Client, RefusedError, wait_for
from moorline_indexer import hub
from moorline_server.cli.doctor_llama import examine_llama
from moorline_server.models.proof import trial, verdicts
from moorline_server.models.proof.verdicts import prove_build, prove_model
from moorline_server.settings import Settings
from support.ggufs import write_gguf

# A fault is the body of a function, which runs after each real decode unless it is `at_load`.
SHADOW = """
import ctypes, os, signal, sys, time
import numpy as np
in_a_trial = sys.argv[0].endswith("trial.py")
def die(number=signal.SIGILL):
    signal.raise_signal(number)
def die_on_other_threads():
    for _ in range(4):
        ctypes.CDLL(None).pthread_create(ctypes.byref(ctypes.c_void_p()), None, ctypes.c_void_p(8), None)
    time.sleep(60)
if in_a_trial:
    with open({log!r}, "a") as log:
        log.write("trial\\n")
{at_load}
path, sys.path = sys.path, [it for it in sys.path if it != os.path.dirname(__file__)]
del sys.modules["llama_cpp"]
import llama_cpp as real
sys.path = path
real_load, real_decode = real.llama_model_load_from_file, real.llama_decode
def load(file, given):
    global options, is_tiny
    options, is_tiny = given, file.endswith(b"tiny.gguf")
    return real_load(file, given)
def decode(context, batch):
    status = real_decode(context, batch)
    if batch.logits[batch.n_tokens - 1]:
        logits = np.ctypeslib.as_array(real.llama_get_logits_ith(context, -1), (256,))
        {fault}
    return status
real.llama_model_load_from_file, real.llama_decode = load, decode
real.llama_supports_gpu_offload = lambda: {has_gpu}
"""
WINDOWS_FAULT = "[WinError -1073741795] Windows Error 0xc000001d"
NO_LIBRARY = "raise RuntimeError(\"Failed to load shared library '/a/b': {}\")"
APP = "def total(rows): ...\n\ntotal\n"


class Build:
    """The llama.cpp that this test's processes find."""

    def __init__(self, folder):
        self.folder = folder
        self._log = folder / "trials"
        self._log.touch()

    def stage(self, fault="pass", *, at_load="", has_gpu=False):
        code = SHADOW.format(log=str(self._log), fault=fault, at_load=at_load, has_gpu=has_gpu)
        (self.folder / "llama_cpp.py").write_text(code)

    @property
    def trials(self):
        return len(self._log.read_text().split())


@pytest.fixture
def build(tmp_path, monkeypatch, model_file):
    (cache := tmp_path / "cache" / "moorline").mkdir(parents=True)
    (cache / "models").symlink_to(hub.models_home())
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache.parent))
    (folder := tmp_path / "shadow").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(folder))
    (folder / "__pycache__").touch()  # a file, so that no bytecode outlives its fault
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.delitem(sys.modules, "llama_cpp")
    return Build(folder)


@pytest.fixture
def model(tmp_path, root):
    (root / "app.py").write_text(APP)
    return write_gguf(tmp_path / "random.gguf", "random", [])


def complete(root, model):
    """The one line that tells why the model did not run, or None if it ran."""
    command = [PROGRAM, "complete", "app.py:3", "--no-retrieval", "--model", model]
    done = subprocess.run([*command, "--json"], cwd=root, capture_output=True, text=True)
    if done.stdout:
        return None
    assert done.returncode == 1, done.stderr
    (line,) = (it for it in done.stderr.splitlines() if not it.startswith(("Loading", "Checking")))
    return line


def check_all_but_the_model(client, uri):
    assert client.at("definition", uri, 2, 1)[0]["range"]["start"]["line"] == 0
    assert wait_for(lambda: client.command("search", query="total"))[0]["path"] == "app.py"
    client.edit(uri, APP.replace("total", "amount", 1))
    assert client.at("copilotInlineEdit", uri, 0, 10)["edits"][0]["text"] == "amount"


def doctor(model):
    findings = examine_llama(Settings(model=str(model), threads=1))
    return {it.check: (it.state, it.message) for it in reversed(findings)}


@pytest.mark.parametrize(
    ("staged", "told"),
    [
        ({"at_load": "die()"}, "illegal instruction as it was loaded"),
        ({"at_load": "os._exit(0)"}, "crashed (exit 0) as it was loaded"),
        ({"at_load": NO_LIBRARY.format(WINDOWS_FAULT)}, "illegal instruction"),
        ({"at_load": NO_LIBRARY.format("Could not find module (or one of its dependencies)")}, "Visual C++ runtime"),
        ({"at_load": NO_LIBRARY.format("libcudart.so.12: cannot open shared object file")}, "CUDA toolkit"),
        ({"at_load": NO_LIBRARY.format("libcuda.so.1: cannot open shared object file")}, "NVIDIA's driver"),
        ({"fault": f"raise OSError({WINDOWS_FAULT!r})"}, "illegal instruction"),
        ({"fault": "die(signal.SIGABRT)"}, "crashed (Abort"),
        ({"fault": "logits[:] = 0"}, "wrong results"),
        ({"fault": "logits[7] = np.nan"}, "wrong results"),
        ({"fault": "if batch.n_tokens == 1: logits[:] = logits[::-1]"}, "wrong results"),
    ],
)
def test_a_wrong_build_is_named_with_its_cause(build, staged, told):
    build.stage(**staged)
    assert told in prove_build(1, -1).problem()


@pytest.mark.parametrize(("limit", "staged"), [("RUN_SECONDS", "fault"), ("LOAD_SECONDS", "at_load")])
def test_a_build_that_hangs_is_given_up_once(build, monkeypatch, limit, staged):
    monkeypatch.setattr(trial, limit, 1)
    build.stage(**{staged: "ctypes.PyDLL(None).sleep(600)"})  # with Python's lock held
    assert "llama.cpp hung" in prove_build(1, -1).problem()
    trials = build.trials
    assert ("llama.cpp hung" in prove_build(1, -1).problem(), build.trials) == (True, trials)


@pytest.mark.parametrize(
    ("fault", "has_gpu", "works", "trials"),
    [
        ("pass", True, (-1, True), 1),
        ("if options.n_gpu_layers: logits[:] = 1", True, (0, True), 2),
        ("if options.use_extra_bufts: die()", True, (0, False), 3),
        ("if options.use_extra_bufts: die()", False, (0, False), 2),
    ],
)
def test_what_works_is_found_once_even_by_two_windows_at_once(build, fault, has_gpu, works, trials):
    build.stage(fault, has_gpu=has_gpu)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(prove_build, (1, 2), (-1, -1))
    assert (first.trial.gpu_layers, first.trial.extra_buffers, first.problem()) == (*works, "")
    assert (second, build.trials, "runs without" in first.notice) == (first, trials, trials > 1)


def test_an_intel_mac_never_tries_its_gpu(build, monkeypatch):
    build.stage("if options.n_gpu_layers or not options.devices: die()", has_gpu=True)
    with monkeypatch.context() as patch:
        patch.setattr(verdicts, "sys", SimpleNamespace(platform="darwin", modules={}))
        patch.setattr(platform, "machine", lambda: "x86_64")
        verdict = prove_build(1, -1)
    assert (verdict.uses_a_gpu, verdict.problem(), verdict.notice) == (False, "", "")


@pytest.mark.skipif(sys.platform != "linux", reason="It spoils Linux's libraries")
def test_a_replaced_library_or_another_cpu_is_tried_at_once(build, tmp_path, monkeypatch):
    libraries = shutil.copytree(Path(llama_cpp.__file__).with_name("lib"), tmp_path / "lib")
    monkeypatch.setenv("LLAMA_CPP_LIB_PATH", str(libraries))
    shutil.copy(libraries / "libggml-base.so", driver := tmp_path / "libdriver.so")
    build.stage(at_load=f"ctypes.CDLL({str(driver)!r})")
    assert (prove_build(1, -1).problem(), prove_build(1, -1).problem(), build.trials) == ("", "", 1)
    os.utime(driver)
    assert (prove_build(1, -1).problem(), build.trials) == ("", 2)
    monkeypatch.setattr(verdicts, "cpu_description", lambda: "another")
    assert (prove_build(1, -1).problem(), build.trials) == ("", 3)
    (libraries / "libllama.so").write_bytes(b"junk")
    assert "libllama.so: file too short" in prove_build(1, -1).problem()


def test_a_model_may_be_flat_but_not_broken(build, model):
    build.stage("if not is_tiny: logits[:] = 0")
    assert prove_model(prove_build(1, -1), model, 1).problem() == ""
    build.stage("if not is_tiny: logits[:] = np.nan")
    assert "wrong results on the model m." in prove_model(prove_build(1, -1), model, 1).problem("m")


def test_a_command_tells_a_build_that_dies_and_tries_a_mended_one_at_once(build, root, model):
    build.stage("die()")
    line = complete(root, model)
    assert ("illegal instruction" in line, "pip install" in line, model.name in line) == (True, True, False)
    build.stage("if options.use_extra_bufts: die()")
    assert complete(root, model) is None
    trials = build.trials
    assert (complete(root, model), build.trials) == (None, trials)


def test_a_server_outlives_a_build_that_dies_and_takes_up_a_mended_one(build, root, model):
    build.stage("die()")
    with Client(root, settings={"model": str(model)}) as client:
        client.edit(uri := (root / "app.py").as_uri(), APP)
        assert client.suggest(uri, 2, 5) == ""
        assert wait_for(lambda: "illegal instruction" in client.command("status")["message"])
        check_all_but_the_model(client, uri)
        build.stage()
        assert wait_for(lambda: client.command("status")["model_state"] == "ready")


@pytest.mark.parametrize(
    ("crash", "told"),
    [
        ("die()", "illegal instruction"),
        ("die_on_other_threads()", "(Segmentation fault"),
        (f"raise OSError({WINDOWS_FAULT!r})", "illegal instruction"),
    ],
)
def test_a_crash_that_no_trial_met_is_told_in_one_line_and_happens_once(build, root, model, crash, told):
    build.stage(f"if not in_a_trial: open('crashes', 'a').write('x'); {crash}")
    line = complete(root, model)
    assert (told in line, complete(root, model), (root / "crashes").read_text()) == (True, line, "x")


def test_a_changed_model_or_build_or_the_doctor_lifts_the_bar(build, root, model):
    def stage():
        build.stage("if not in_a_trial and os.path.exists('crash'): os.remove('crash'); die(signal.SIGSEGV)")

    stage()
    for lift in (lambda: os.utime(model), stage, lambda: doctor(model)):
        (root / "crash").touch()
        assert f"Segmentation fault) on the model {model}" in complete(root, model).replace(": 11", "")
        lift()
    assert complete(root, model) is None


def test_after_such_a_crash_a_server_serves_without_the_model(build, root, model):
    build.stage("if not in_a_trial: die()")
    uri = (root / "app.py").as_uri()
    with Client(root, settings={"model": str(model)}) as client:
        client.edit(uri, APP)
        with pytest.raises(RefusedError, match="has ended"):
            client.suggest(uri, 2, 5)
    with Client(root, settings={"model": str(model)}) as client:
        client.edit(uri, APP)
        check_all_but_the_model(client, uri)
        assert client.suggest(uri, 2, 5) == ""
        assert wait_for(lambda: "illegal instruction" in client.command("status")["message"])


@pytest.mark.parametrize(
    ("fault", "states"),
    [
        ("die()", ("problem", "note")),
        ("logits[:] = 0", ("problem", "note")),
        ("if not is_tiny: die()", ("problem", "note")),
        ("if not is_tiny: die(signal.SIGSEGV)", ("runs", "problem")),
    ],
)
def test_doctor_tells_a_bad_build_from_a_bad_model(build, model, fault, states):
    build.stage(fault)
    findings = doctor(model)
    runs = "llama.cpp gives right" in findings["build"][1] or "does not use" in findings["build"][1]
    assert ("runs" if runs else findings["build"][0], findings["model"][0]) == states


def test_doctor_blames_a_file_that_is_cut_short_and_trusts_no_record(build, model):
    build.stage()
    prove_build(1, -1)
    model.write_bytes(model.read_bytes()[:-9_000])
    assert f"The model {model} could not be loaded" in doctor(model)["model"][1]
    assert build.trials == 4  # the build twice, and the file with and without extra buffers
