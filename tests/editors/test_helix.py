"""The recipe in docs/editors.md, in real Helix on a terminal, with the real server and a scripted model."""

import contextlib
import os
import pty
import re
import subprocess
import termios

import pytest

from benchmarks.harness.client import PROGRAM, wait_for
from support.programs import CHECKOUT, tool
from support.typist import ScriptedModel
from support.workspaces import SHOP, write

RECIPE = re.search(r"```toml\n(\[language-server.*?)```", (CHECKOUT / "docs/editors.md").read_text(), re.DOTALL)[1]


class Helix:
    def __init__(self, terminal):
        self._terminal, self._drawn = terminal, b""

    def type(self, keys):
        self._drawn = b""
        os.write(self._terminal, keys.encode())

    def wait_until(self, condition):
        """Helix stops if nobody reads what it draws."""

        def look():
            with contextlib.suppress(BlockingIOError):
                self._drawn += os.read(self._terminal, 1 << 16)
            return condition()

        wait_for(look)

    def draws(self, text):
        self.wait_until(lambda: text.encode() in self._drawn)


@contextlib.contextmanager
def helix(file, scratch, model_url):
    write(scratch, f'#- helix/languages.toml\n{RECIPE}#- moorline/config.toml\nmodel_url = "{model_url}"\n')
    path = os.pathsep.join([os.path.dirname(PROGRAM), "/usr/bin", "/bin"])
    variables = os.environ | {"XDG_CONFIG_HOME": str(scratch), "PATH": path, "TERM": "xterm-256color"}
    (log := scratch / "helix.log").touch()
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (30, 120))
    os.set_blocking(ours, False)
    command, streams = [tool("hx"), "-v", "--log", log, file], dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, cwd=file.parent, env=variables, start_new_session=True, **streams) as process:
        try:
            editor = Helix(ours)
            editor.wait_until(lambda: re.search('"files": [1-9]', log.read_text()))  # the server has indexed them
            yield editor
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


# Ctrl+X opens the list, which a word opens by itself.
@pytest.mark.parametrize(
    ("typed", "listed", "saved"),
    [
        (
            "if any(rows) and rows[0]:\x18",
            "return",
            "def tally(rows):\r\n    if any(rows) and rows[0]:\r\n        return rows\r\n",
        ),
        ("paid = re", "reverse_charge(rows,", "from pay import reverse_charge\r\n"),
    ],
    ids=["block", "import"],
)
def test_an_entry_of_the_list_is_taken_with_the_files_own_line_ends(root, tmp_path, typed, listed, saved):
    write(root, SHOP)
    (root / ".git").mkdir()
    (file := root / "tally.py").write_bytes(before := b"def tally(rows):\r\n    \r\n")
    with ScriptedModel() as model, helix(file, tmp_path / "config", model.url) as editor:
        editor.type(f"jA{typed}")
        editor.draws(listed)
        editor.type("\t\r\x1b")
        editor.draws("NOR")
        editor.type(":w\r")
        editor.wait_until(lambda: file.exists() and file.read_bytes() not in (before, b""))
    text = file.read_bytes().decode()
    assert saved in text
    assert text.count("\n") == text.count("\r\n")
