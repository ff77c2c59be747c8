"""Help, misuse and bad input: all that a command tells before it starts an indexer or a model."""

import os
import shlex
import sys

import click
import pytest
from click.testing import CliRunner

from moorline_server.cli.main import commands, main
from support.workspaces import SHOP, write


@pytest.fixture
def failing(root, monkeypatch, capsys):
    """Runs the program in this process. Gives its exit status and what it told."""
    write(root, SHOP)
    monkeypatch.chdir(root)
    monkeypatch.setattr(os, "environ", dict(os.environ))

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["moorline", *words])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["complete", "none.py:1"], "does not exist"),
        (["complete", "docs:1"], "not a regular file"),
        (["complete", "app.py:99"], "has no line 99"),
        (["complete", "app.py:0"], "has no line 0"),
        (["complete", "app.py:1:99"], "has no column 99"),
        (["models", "fetch", "smollm-135m"], "Did you mean smollm2-135m"),
        (["models", "fetch", "pay.py"], "not a GGUF"),
        (["models", "remove", ".."], "not on this machine"),
        (["index", "nowhere"], "not a folder"),
        (["index", "~"], "home folder"),
    ],
)
def test_bad_input_is_told_in_one_line(failing, words, cause):
    status, told = failing(*words)
    assert (status, told.count("\n"), cause in told) == (1, 1, True)


def test_a_bad_setting_is_told_in_one_line(failing, root):
    (root / "moorline.toml").write_text('threads = "many"\n')
    status, told = failing("index")
    assert (status, told.count("\n"), "`threads`" in told) == (1, 1, True)


@pytest.mark.parametrize(
    "words", [["complete", "app.py"], ["symbol", "x", "--callers", "--callees"], ["search", "x", "--limit", "0"], []]
)
def test_misuse_exits_with_2(failing, words):
    status, told = failing(*words)
    assert (status, "Usage" in told) == (2, True)


@pytest.mark.parametrize("name", sorted(commands.commands))
def test_help_has_whole_sentences_and_examples_that_parse(name):
    command, runner = commands.commands[name], CliRunner()
    assert command.help.splitlines()[0] in runner.invoke(commands, ["--help"], terminal_width=78).output
    assert all(it.help.endswith(".") for it in command.params if isinstance(it, click.Option))
    examples = runner.invoke(commands, [name, "--help"]).output.partition("For example:\n")[2].splitlines()
    assert examples
    for program, first, *words in map(shlex.split, examples):
        assert (program, first) == ("moorline", name)
        command.make_context(name, words)
