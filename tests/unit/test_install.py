"""install.py's choices on machines that this one is not. Its commands are recorded, and get staged output."""

import contextlib
import subprocess
from types import SimpleNamespace

import pytest

import install

GCC = "c++ (Debian {0}.2.0-14) {0}.2.0\nCopyright (C) 2022 Free Software Foundation, Inc."


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = SimpleNamespace(commands=[], output="", status=0, target=install.Environment(tmp_path))

    def execute(command, _progress_of=None, variables=None):
        machine.commands.append((command, variables))
        return subprocess.CompletedProcess(command, machine.status, machine.output)

    monkeypatch.setattr(install, "execute", execute)
    monkeypatch.setattr(install.tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(install, "CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(install, "is_intel_mac", lambda: False)
    monkeypatch.delenv("CMAKE_ARGS", raising=False)
    return machine


def options(cuda=None):
    return SimpleNamespace(cuda=cuda, compile=False, wheels="https://wheels.example")


@pytest.mark.parametrize(
    ("cpu", "compiler", "is_avoided"),
    [
        ("avx2 amx_bf16 amx_tile amx_int8", GCC.format(12), True),
        ("avx2 amx_tile", "g++ (GCC) 11.4.1 20231218 (Red Hat 11.4.1-3)", True),
        ("avx2 amx_tile", GCC.format(14), False),
        ("avx2 amx_tile", GCC.format(10), False),
        ("avx2 amx_tile", "Debian clang version 12.0.1 (x) 12.0.1", False),
        ("avx2 avx512f", GCC.format(12), False),
    ],
)
def test_amx_is_left_out_where_the_compiler_gets_it_wrong(machine, cpu, compiler, is_avoided):
    install.CPU_INFO.write_text(f"flags\t: {cpu}\n")
    install.compile_llama(machine.target, compiler, "", is_for_cuda=False)
    ((command, variables),) = machine.commands
    assert variables["CMAKE_ARGS"] == "-DGGML_AMX_INT8=OFF" * is_avoided
    assert ["-mno-amx-tile" in variables.get(name, "") for name in ("CFLAGS", "CXXFLAGS")] == [is_avoided] * 2
    assert ("--no-cache-dir" in command) == is_avoided


@pytest.mark.parametrize(
    ("cuda", "kind"), [("11.8", "cu118"), ("12.6", "cu125"), ("12.10", "cu125"), ("13.1", "cu130")]
)
def test_the_nearest_older_cuda_wheel_is_taken(machine, cuda, kind):
    assert install.fetch_llama(machine.target, options(cuda)) == ""
    assert f"https://wheels.example/{kind}" in machine.commands[0][0]


def test_with_neither_a_wheel_nor_a_toolkit_both_are_named(machine, monkeypatch):
    monkeypatch.setattr(install.shutil, "which", lambda _: None)
    with pytest.raises(SystemExit, match=r"CUDA 12\.0: they are for 11\.8, 12\.1.*there is no CUDA toolkit"):
        next(install.llama_builds(machine.target, options("12.0")))


def test_an_intel_mac_gets_no_metal(machine, monkeypatch):
    monkeypatch.setattr(install, "is_intel_mac", lambda: True)
    monkeypatch.setattr(install, "sys", SimpleNamespace(platform="darwin"))
    install.fetch_llama(machine.target, options())
    install.compile_llama(machine.target, "Apple clang", "", is_for_cuda=False)
    assert "https://wheels.example/cpu" in machine.commands[0][0]
    assert machine.commands[1][1]["CMAKE_ARGS"] == "-DGGML_METAL=OFF"


def test_after_the_plainest_build_the_compiler_is_blamed(machine):
    with pytest.raises(SystemExit, match="another compiler"):
        list(install.llama_builds(machine.target, options()))
    assert "-DGGML_AVX2=OFF" in machine.commands[-1][1]["CMAKE_ARGS"]


@pytest.mark.parametrize(
    ("log", "named"),
    [
        (
            "HINT: This error might have occurred since this system does not have Windows Long Path support",
            "long paths",
        ),
        ("OSError: [WinError 206] The filename or extension is too long: 'C:\\\\x'", "long paths"),
        ("OSError: [WinError 32] The process cannot access the file because it is being used", "Close your editors"),
        ("OSError: [Errno 28] No space left on device", "disk is full"),
    ],
)
def test_a_cause_in_pips_log_is_named_at_any_step(machine, log, named):
    machine.status = 1
    machine.output = log + "\n" * 99
    with pytest.raises(SystemExit, match=named):
        install.install_cpu_torch(machine.target)
    with pytest.raises(SystemExit, match=named):
        install.fetch_llama(machine.target, options())


@pytest.mark.parametrize(("stops_after", "is_refused"), [(3, False), (999, True)])
def test_an_upgrade_on_windows_waits_for_a_running_server(machine, monkeypatch, stops_after, is_refused):
    (python := machine.target.program("python")).mkdir(parents=True)  # no more to be written than a running program
    waits = []
    monkeypatch.setattr(install, "time", SimpleNamespace(sleep=lambda _: waits.append(0) or stop()))

    def stop():
        if len(waits) == stops_after:
            python.rmdir()
            python.touch()

    with pytest.raises(SystemExit, match="Close your editors") if is_refused else contextlib.nullcontext():
        install.wait_until_unused(machine.target)
    assert len(waits) == min(stops_after, install.STOPPING_SECONDS)
