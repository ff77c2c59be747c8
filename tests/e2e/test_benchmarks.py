"""The benchmarks' entry point, and the oracle behind a real server."""

import json
import subprocess
import sys

import pytest

from benchmarks.__main__ import BENCHMARKS, main
from support.programs import CHECKOUT


def run(*arguments, flags=()):
    command = [sys.executable, *flags, "-m", "benchmarks", *arguments]
    return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=False)


def test_the_help_lists_every_benchmark_and_imports_none():
    done = run("--help", flags=["-X", "importtime"])
    assert [name for name in BENCHMARKS if f"\n  {name} " not in done.stdout] == []
    assert "benchmarks." not in done.stderr


def test_an_unknown_name_gets_its_remedy():
    done = run("replays")
    assert done.returncode == 1
    assert done.stderr == "There is no benchmark `replays`. `python -m benchmarks --help` lists them.\n"


@pytest.mark.parametrize("name", BENCHMARKS)
def test_each_benchmark_has_help_of_its_own(name, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [""])
    with pytest.raises(SystemExit) as ended:
        main([name, "--help"])
    assert ended.value.code == 0
    assert capsys.readouterr().out.startswith(f"usage: python -m benchmarks {name} ")


def test_the_oracle_speaks_through_the_real_server(tmp_path):
    case = 'path = "a.py", text = "def f(total):\\n    x = 1\\n▮\\n", writes = "    return total + 41", asked = true'
    (cases := tmp_path / "cases.toml").write_text(
        f'[files]\n"b.py" = ""\n[cases]\nright = {{ {case}, right = "    return total + 41" }}\n'
        f'wrong = {{ {case}, never = "41" }}\n',
        encoding="utf-8",
    )
    assert json.loads(run("cases", "--cases", cases).stdout) == {"cases": 2, "passed": 1, "failed": ["wrong"]}
