"""The standard library's stubs, which describe its compiled modules and the names of every version of Python."""

import importlib.util
import re
import sys
from functools import cache
from pathlib import Path

from moorline_indexer.languages.python.environment import Version


@cache
def stubs_folder() -> str:
    """The copy of typeshed that the typeshed-client package ships. None of that package's code is needed."""
    package = importlib.util.find_spec("typeshed_client")
    assert package and package.origin
    return (Path(package.origin).parent / "typeshed").as_posix()


@cache
def standard_modules(version: Version | None) -> frozenset[str]:
    """The top-level modules of one version of Python, or of any."""
    listing = Path(stubs_folder(), "VERSIONS").read_text(encoding="utf-8")
    rows = re.findall(r"^(\w+): 3\.(\d+)-(?:3\.(\d+))?", listing, re.MULTILINE)
    spans = {name: range(int(first), int(last or sys.maxsize - 1) + 1) for name, first, last in rows}
    names = spans.keys() - {"_typeshed", "typing_extensions"} | sys.stdlib_module_names
    return frozenset(name for name in names if not version or name not in spans or version[1] in spans[name])
