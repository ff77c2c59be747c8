"""Choose among the library modules that offer a name which the workspace has never imported."""

from moorline_indexer.languages.python.library_names import Home, library_names
from moorline_indexer.languages.python.resolver import PythonResolver

# People take names from these without thinking, so they win over any namesake. Earlier ones win over later ones.
_EVERYDAY = (
    "collections", "collections.abc", "typing", "pathlib", "dataclasses", "datetime", "functools", "itertools",
    "contextlib", "enum", "abc", "decimal", "fractions", "io", "copy", "uuid", "textwrap", "urllib.parse", "types",
    "time", "math", "pprint", "tempfile", "threading", "queue", "concurrent.futures", "unittest.mock", "unittest",
    "argparse", "http", "random",
)  # fmt: skip


class LibraryHomes:
    """The standard library's and the installed packages' names, ranked by what the workspace uses."""

    def __init__(self, resolver: PythonResolver) -> None:
        self.names = library_names(resolver.environment)
        self._uses = resolver.imports.uses
        self.names.read_a_little()

    def is_familiar(self, name: str) -> bool:
        """Whether it has an everyday home, or one in a package that the workspace uses."""
        return any(it.module in _EVERYDAY or self._uses[_package(it)] for it in self.names.homes(name))

    def modules_for(self, name: str) -> list[str]:
        """Best first. None for a word such as `load` that unrelated libraries define, with nothing to choose by."""
        homes = self.names.homes(name)
        # `typing.Counter` only describes the real class, and `Set` nearly always means `typing`'s.
        passed_over = "collections.abc" if name == "Set" else "typing" * any(it.module == "collections" for it in homes)
        homes = [home for home in homes if home.module != passed_over]
        homes.sort(key=lambda it: (self._standing(it), not it.is_listed, it.module.count("."), it.module))
        rivals = {_package(home) for home in homes if self._standing(home) == self._standing(homes[0])}
        return [] if len(rivals) > 1 and name.islower() else [home.module for home in homes]

    def _standing(self, home: Home) -> tuple[int, ...]:
        """Lower is better."""
        if home.module in _EVERYDAY:
            return 0, not self._uses[home.module], _EVERYDAY.index(home.module)
        return 1, not self._uses[home.module], not self._uses[_package(home)], not home.is_standard


def _package(home: Home) -> str:
    return home.module.partition(".")[0]
