"""Find the import that would bring a name into a file. What the workspace already does comes first."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from moorline_indexer.languages.python import stored_names
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding, Module
from moorline_indexer.languages.python.stored_names import Precedent
from moorline_indexer.languages.python.values import Class
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.memo import memoised_method
from moorline_indexer.syntax.imports import Import
from moorline_server.analysis.name_set import NameSet
from moorline_server.languages.python.import_style import ImportStyle
from moorline_server.languages.python.library_homes import LibraryHomes

# Each home of a name may have to be parsed, and the right one is among the first few.
_MAX_HOMES = 4
# Among this many library names with one prefix, a familiar one will have turned up.
_MAX_LIBRARY_NAMES = 300
# The names that these packages' own manuals import them under.
_CUSTOMARY = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "sns": "seaborn", "tf": "tensorflow"}
# Other code does not import from tests and scripts, though tests import from each other.
_IS_A_TEST = re.compile(r"(?:^|/)(?:tests?/|test_[^/]*$|[^/]*_test\.py$)")
_IS_NEVER_IMPORTED = re.compile(r"(?:^|/)(?:conftest|setup|__main__)\.py$")


class Importer:
    """The imports on offer to one file, in one state of the workspace."""

    def __init__(self, resolver: PythonResolver, module: Module) -> None:
        self._resolver = resolver
        self._module = module
        self._catalog = resolver.sources.catalog
        self._style = ImportStyle(resolver, module)

    def names_starting(self, prefix: str, limit: int) -> list[str]:
        """The workspace's names first, then modules, then libraries' names. An obscure library's need a capital."""
        names = [*stored_names.names_starting(self._catalog, prefix, limit), *self._unsaved(prefix)]
        names += self._modules.starting(prefix)
        if len(names) < limit:
            theirs = sorted(islice(self._libraries.names.starting(prefix), _MAX_LIBRARY_NAMES), key=len)
            names += islice(filter(self._libraries.is_familiar, theirs), limit)
            names += theirs if prefix[0].isupper() else []
        return list(dict.fromkeys(names))[:limit]

    def is_in_some_library(self, prefix: str) -> bool:
        return any(self._libraries.names.starting(prefix))

    def import_for(self, name: str, after: str, *, is_decorator: bool = False) -> Import | None:
        """`after` is what follows the name. It tells `import time` from `from time import time`."""
        member = re.match(r"\.(\w*)", after)
        is_called = is_decorator or after.startswith("(")
        fallback = None
        for imported, is_from_a_library in self._ranked(name):
            is_a_module = not imported.name
            if member is None:
                # A small word that is only read is far more often a variable that does not exist.
                is_doubtful = is_from_a_library and name.islower() and not is_called
                if not is_doubtful and not (is_a_module and (is_called or imported.module == name)):
                    return imported
                continue
            values = self._resolver.inference.value_of(self._binding(imported))
            if is_from_a_library and name.islower() and not self._is_an_owner(imported):
                continue
            members = self._resolver.members(values)
            if any(it.startswith(member[1]) for it in members.defined | members.implied):
                return self._with_submodules(imported, after) if is_a_module and not imported.alias else imported
            fallback = fallback or (None if members.is_closed else imported)
        return fallback

    def bindings_for(self, name: str) -> tuple[Binding, ...]:
        """What a name that is followed by a dot or a bracket would be bound to, were it imported."""
        ranked = self._ranked(name)
        likely = (it for it, is_theirs in ranked if not (is_theirs and name.islower()) or self._is_an_owner(it))
        return tuple(map(self._binding, islice(likely, 2 if name in self._resolver.modules.standard_names else 1)))

    @memoised_method()
    def _ranked(self, name: str) -> list[tuple[Import, bool]]:
        """Each with whether it is a library's name that the workspace has never imported."""
        ours = [*self._as_others_do(name), *self._from_the_workspace(name), *self._of_a_module(name)]
        modules = self._libraries.modules_for(name)[:_MAX_HOMES] if len(ours) < _MAX_HOMES else []
        theirs = (Import(module, name, "", 0) for module in modules)
        ranked = [(it, False) for it in dict.fromkeys(ours)]
        return ranked + [(it, True) for it in theirs if it not in ours and self._exists_here(it)]

    def _as_others_do(self, name: str) -> list[Import]:
        precedents = [it for it in self._resolver.imports.binding(name) if it.imported.module != "__future__"]
        for module in self._open_modules(name):
            bindings = module.scope.contents.names.get(name, [])
            precedents += [Precedent(module.path, it.imported) for it in bindings if it.imported]
        forms = Counter[tuple[str, Import]]()
        examples = {}
        for it in precedents:
            imported = replace(it.imported, line=0)
            key = posixpath.dirname(it.path) * imported.module.startswith("."), imported
            forms[key] += it.count
            examples[key] = it.path
        counts = Counter[Import]()
        for key, count in forms.most_common(2 * _MAX_HOMES):
            if restyled := self._restyled(key[1], examples[key]):
                counts[restyled] += count
        return [imported for imported, _ in counts.most_common(_MAX_HOMES)]

    def _restyled(self, imported: Import, importer: str) -> Import | None:
        """Another file's import, as this file would write it."""
        target = self._resolver.modules.find(imported.module, Module(importer, ""))
        if target is None or not is_in_workspace(target.path):
            return None if imported.module.startswith(".") else imported
        if not imported.name:
            return imported if target.path != self._module.path else None
        if target.path == self._module.path and not self._resolver.modules.submodule(target, imported.name):
            return None
        members = self._resolver.members((target,))
        written = self._style.module_name(target) if imported.name in members.defined or not members.is_closed else None
        return replace(imported, module=written) if written else None

    def _from_the_workspace(self, name: str) -> list[Import]:
        here = self._module.path
        buffers = self._resolver.sources.buffers
        kinds = {path: kind for path, kind in stored_names.definers(self._catalog, name) if path not in buffers}
        for module in self._open_modules(name):
            kinds.update((module.path, it.kind) for it in module.scope.contents.names.get(name, []) if not it.imported)
        paths = [path for path in kinds if not _IS_NEVER_IMPORTED.search(path) and is_in_workspace(here)]
        paths = [path for path in paths if _IS_A_TEST.search(here) or not _IS_A_TEST.search(path)]
        if len(paths) > 1:  # a variable that several modules define, such as `logger`, is each one's own
            paths = [path for path in paths if kinds[path] != "variable" or not name.islower()]
        paths.sort(key=lambda path: (-len(posixpath.commonpath([path, here])), path.count("/"), path))
        written = (self._style.module_name(Module(path, "")) for path in paths[:_MAX_HOMES])
        return [Import(module, name, "", 0) for module in written if module]

    def _of_a_module(self, name: str) -> Iterator[Import]:
        modules = self._resolver.modules
        package = modules.find(".", self._module)
        is_top_level = name in self._top_level_names
        if is_top_level and ((found := modules.find(name, self._module)) is None or found.path != self._module.path):
            yield Import(name, "", "", 0)
        elif package and (found := modules.submodule(package, name)) and found.path != self._module.path:
            yield from (Import(written, name, "", 0) for written in [self._style.module_name(package)] if written)
        elif name in _CUSTOMARY and _CUSTOMARY[name].partition(".")[0] in self._top_level_names:
            yield Import(_CUSTOMARY[name], "", name, 0)

    def _with_submodules(self, imported: Import, after: str) -> Import:
        """`urllib.parse.quote` needs `import urllib.parse`, but `os.path.join` only `import os`."""
        modules = self._resolver.modules
        name = imported.module.partition(".")[0]
        module = modules.find(name, self._module)
        for part in re.findall(r"\w+", re.split(r"[^\w.]", after, maxsplit=1)[0]):
            is_bound = module is None or part in self._resolver.names.globals_of(module)[0]
            if module is None or is_bound or (module := modules.submodule(module, part)) is None:
                break
            name += "." + part
        return replace(imported, module=name) if "." in name or module else imported

    def _is_an_owner(self, imported: Import) -> bool:
        """Whether a library's small word is used for its members, like the class `date` or Flask's `request`."""
        values = self._resolver.inference.value_of(self._binding(imported))
        is_ours = self._resolver.imports.uses[imported.module] and "." not in imported.module
        is_installed = imported.module not in self._resolver.modules.standard_names
        return any(isinstance(value, Class) for value in values) or bool(is_ours and is_installed)

    def _exists_here(self, imported: Import) -> bool:
        """Libraries' names are listed for every version of Python, and the project's own may lack one."""
        module = self._resolver.modules.find(imported.module, self._module)
        if module is None or is_in_workspace(module.path):
            return False
        if not module.path.startswith(self._resolver.environment.own_standard_library or "\0"):
            return True
        return imported.name in module.text or "import *" in module.text

    def _binding(self, imported: Import) -> Binding:
        return Binding(imported.bound_name, "import", self._module.scope.node, self._module.scope, imported=imported)

    def _unsaved(self, prefix: str) -> list[str]:
        names = (name for module in self._open_modules(prefix) for name in module.scope.contents.names)
        return [name for name in names if name.startswith(prefix)]

    def _open_modules(self, spelling: str) -> list[Module]:
        sources = self._resolver.sources
        paths = (path for path, text in sources.buffers.items() if path != self._module.path and spelling in text)
        return [self._resolver.module(path) for path in paths if path.endswith(".py") and is_in_workspace(path)]

    @cached_property
    def _top_level_names(self) -> set[str]:
        return {name for name in self._resolver.modules.top_level_names(self._module) if name[0] != "_"} - {"this"}

    @cached_property
    def _modules(self) -> NameSet:
        """What modules may be called: by their own names, and by the workspace's aliases."""
        package = self._resolver.modules.find(".", self._module)
        beside = self._resolver.modules.submodule_names(package) if package else ()
        customary = (alias for alias, name in _CUSTOMARY.items() if name.partition(".")[0] in self._top_level_names)
        return NameSet([*self._resolver.imports.of_modules_and_aliases, *self._top_level_names, *beside, *customary])

    @cached_property
    def _libraries(self) -> LibraryHomes:
        return LibraryHomes(self._resolver)
