"""The folders that get onto `sys.path` only as a file is run: a script's own, and those that code or pytest adds."""

import posixpath
import re
from collections.abc import Iterator

from moorline_indexer.languages.sources import Sources, folders_around, joined

# A package that holds one of these is run from inside, and its modules then import each other without its name.
_ENTRY_POINTS = frozenset({"manage.py", "main.py", "app.py", "run.py"})
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")
_PYTHONPATH = re.compile(r"^pythonpath *=(\s*\[[^\]]*|.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_ADDS_A_FOLDER = re.compile(r"\b(?:sys\.path(?:\.(?:insert|append|extend)\(|\[:0\]| \+=)|addsitedir\()")
_PATH_IN_QUOTES = re.compile(r"""["']([\w./-]+)["']""")


def folders_added_for(path: str, sources: Sources) -> list[str]:
    """For a file of the workspace, likeliest first."""
    folder = posixpath.dirname(path)
    scripts = (path, *sources.paths_above(folder, "conftest.py"))
    added = [it for script in scripts for it in _added_by(script, sources.text_of(script))]
    for settings in sources.paths_above(folder, *_PYTEST_SETTINGS):
        listed = " ".join(_PYTHONPATH.findall(sources.manifest_text(settings)))
        added += [joined(posixpath.dirname(settings), it) for it in re.findall(r"[\w./-]+", listed)]
    run_from = (it for it in folders_around(folder) if it == folder or _ENTRY_POINTS & sources.names_in(it))
    return [it for it in dict.fromkeys([*added, *run_from]) if it in sources.folders]


def _added_by(script: str, text: str) -> Iterator[str]:
    """The code is not evaluated. The strings of each line up to its last change to the path may spell a folder.

    However that line climbs from `__file__`, the folder is then under one of those around the script.
    """
    changes = list(_ADDS_A_FOLDER.finditer(text))
    lines = text.split("\n")[: text.count("\n", 0, changes[-1].start()) + 1] if changes else []
    for line in reversed(lines):
        parts = [it for it in "/".join(_PATH_IN_QUOTES.findall(line)).split("/") if it.strip(".")]
        if parts or _ADDS_A_FOLDER.search(line):
            yield from (joined(it, *parts) for it in folders_around(posixpath.dirname(script)))
