"""Signs that a program reaches a definition by a name that it computes, which no search for that name can find."""

import re
from collections.abc import Iterable

from moorline_indexer.languages.python.scopes import Module
from moorline_indexer.languages.sources import Sources

# The fixed part of `f"visit_{kind}"`, `"visit_" + kind`, `"visit_%s"` or `"{}_handler"`.
_PREFIX = re.compile(r"""["'](\w{2,})(?:\{|%[s(]|["'] *\+|["']\))""")
_SUFFIX = re.compile(r"""(?:\}|%s|\+ *["'])(\w{3,})["']""")
_LOOKS_UP = re.compile(r"\b(?:getattr|globals|vars|dir|getmembers)\(|__dict__")
# Far more than the methods that are named after one class.
_SYMBOLS_READ = 200


def place_that_computes(name: str, modules: Iterable[Module]) -> str:
    """Where one of the modules builds names that start or end as this one does. Empty if none does."""
    for module in (it for it in modules if _LOOKS_UP.search(it.text)):
        starts = (it for it in _PREFIX.finditer(module.text) if it[1].strip("_") and name.startswith(it[1]))
        ends = (it for it in _SUFFIX.finditer(module.text) if name.endswith(it[1]))
        if found := next((it for it in (*starts, *ends) if it[1] != name and "_" in it[1][0] + it[1][-1]), None):
            return f"{module.path.rpartition('/')[2]}:{module.text.count(chr(10), 0, found.start()) + 1}"
    return ""


def method_named_after(sources: Sources, class_name: str) -> str:
    """One such as `visit_Where`, if the workspace also looks members up by the name of a class."""
    if not sources.catalog.chunks_naming(["getattr"], 1, all_of=["__name__"]):
        return ""
    ending = re.compile(rf"(?i)(?!test)\w+_{class_name}")
    symbols = (it.symbol for it in sources.catalog.symbols_like("_" + class_name, _SYMBOLS_READ))
    return next((it.qualified for it in symbols if it.kind == "method" and ending.fullmatch(it.name)), "")
