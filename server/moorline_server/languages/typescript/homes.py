"""Where a TypeScript or JavaScript name that is not imported yet would come from."""

import posixpath
import re
from collections import Counter, defaultdict

from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.typescript import components
from moorline_indexer.languages.typescript.resolver import TypeScriptResolver
from moorline_indexer.languages.typescript.scopes import ONLY_TYPES, names_bound_by
from moorline_indexer.languages.typescript.tables import WHOLE_MODULE, exports
from moorline_indexer.memo import memoised_method
from moorline_indexer.syntax.languages import language_of
from moorline_server.languages.typescript.import_style import ImportStyle

# The language, browsers and Node have these without an import, whoever else exports the name.
_GLOBALS = frozenset("""
    AbortController AbortSignal Array ArrayBuffer Awaited BigInt Blob Boolean Buffer Comment Date Document Element Error
    Event EventTarget Exclude Extract File FormData Function Headers History Image Infinity Intl Iterable Iterator JSON
    Location Map Math NaN Node NonNullable Notification Number Object Omit Parameters Partial Pick Promise Proxy Range
    ReadableStream Readonly Record Reflect RegExp Request Required Response ReturnType Selection Set Storage String
    Symbol Text TypeError URL URLSearchParams Uint8Array WeakMap WeakSet WebSocket Window Worker alert any arguments
    atob boolean btoa clearInterval clearTimeout console crypto default document event exports fetch global globalThis
    history isFinite isNaN localStorage location module name navigator never number object parseFloat parseInt
    performance process queueMicrotask require self setInterval setTimeout string structuredClone symbol undefined
    unknown window
""".split())  # fmt: skip  # noqa: SIM905
# These test runners' names are global in some set-ups. Others import them, and then every test file does.
_TEST_GLOBALS = frozenset({"describe", "it", "test", "expect", "beforeEach", "afterEach", "beforeAll", "afterAll"})
# Each file that might export a name is parsed. With more of them, the name is too common to have one home.
_MAX_HOMES = 4
_PASSED_ON = re.compile(r"""\bexport\s[^'";=]*?\bfrom\s*['"]([^'"]+)""")


class Homes:
    """For one file, in one state of the workspace."""

    def __init__(self, resolver: Resolver, file: ParsedFile) -> None:
        self._sources = resolver.sources
        self._file = file
        self._resolver = resolver.get(TypeScriptResolver)
        self._style = ImportStyle(resolver.sources, self._resolver.modules, file)

    @memoised_method()
    def statement_for(self, name: str) -> str:
        """Empty unless one home is the likeliest: the one that other files use, or the only one."""
        is_test = re.search(r"\.(?:test|spec)\.", self._file.path)
        if name in _GLOBALS or (name in _TEST_GLOBALS and not is_test) or len(name) < 2:
            return ""
        return self._as_others_do(name) or self._from_its_file(name)

    def _as_others_do(self, name: str) -> str:
        if not self._sources.catalog.chunks_spelling(name):
            return ""
        modules = self._resolver.modules
        package = modules.package_of(self._file.path)
        votes = Counter[str]()
        examples = defaultdict[str, list[tuple[str, str]]](list)
        for path, found in self._sources.catalog.imports_binding(name):
            if language_of(path).family == "js":
                target = modules.find(found.module, path)
                is_ours = target and (found.module.startswith(".") or modules.package_of(target) == package)
                home = target if target and is_ours else found.module
                is_reachable = modules.package_of(target) == package if target and is_ours else home[:1] != "."
                if is_reachable and home != self._file.path:
                    votes[home] += 1
                    examples[home].append((path, found.module))
        ranked = votes.most_common(2)
        if not ranked or (len(ranked) > 1 and ranked[0][1] == ranked[1][1]):
            return ""
        home = ranked[0][0]
        if self._sources.has_file(home) and self._would_close_a_circle(home) and (own := self._from_its_file(name)):
            return own
        for path, module in examples[home][:_MAX_HOMES]:  # some only export it again
            if bound := self._sources.file(path).root.derived(names_bound_by).get(name):
                specifier = self._style.specifier(home) if home != module else module
                return self._style.statement(_clause(bound[0]), specifier, is_type=self._is_type(bound[0]))
        return ""

    def _from_its_file(self, name: str) -> str:
        stored = self._sources.symbols_named(name)
        modules = self._resolver.modules
        here = self._file.path
        paths = {it.path for it in stored if it.symbol.qualified == name and language_of(it.path).family == "js"}
        paths = {it for it in paths - {here} if modules.package_of(it) == modules.package_of(here)}
        found = []
        for path in paths if len(paths) <= _MAX_HOMES else ():
            file = self._sources.file(path)
            names = file.root.derived(exports).names
            whole = names.get(WHOLE_MODULE) or names.get("default")
            if named := self._resolver.exported(file, name).names:
                found.append((f"{{ {name} }}", path, named))
            elif whole and any(it.text == name for it in self._resolver.followed(whole[0]).names):
                found.append((name, path, ()))
        for ending in components.EXTENSIONS if name[0].isupper() else ():  # a component is named after its file
            files = set(self._sources.paths_named(name + ending)) - {here}
            found += [(name, it, ()) for it in files if modules.package_of(it) == modules.package_of(here)]
        if len(found) != 1:
            return ""
        clause, path, named = found[0]
        is_type = bool(named) and all(it.parent.type in ONLY_TYPES for it in named)
        return self._style.statement(clause, self._style.specifier(path), is_type=is_type)

    def _is_type(self, name: Syntax) -> bool:
        if found := self._resolver.followed(name).names:
            return all(it.parent.type in ONLY_TYPES for it in found)
        return any(it.child("type") for it in name.ancestors())  # a library's is, if its import says so

    def _would_close_a_circle(self, home: str) -> bool:
        """A barrel that exports this file may be loaded before it, unless the file is already written to bear that."""
        here = self._file.path
        if self._style.known_specifier(home):
            return False
        is_above = posixpath.basename(home).startswith("index.") and here.startswith(home.rpartition("index.")[0])
        passed_on = _PASSED_ON.findall(self._sources.text_of(home))
        return any(is_above or self._resolver.modules.find(it, home) == here for it in passed_on)


def _clause(name: Syntax) -> str:
    """What another file's import says between `import` and `from`, for this one of its names."""
    parent = name.parent
    match parent.type:
        case "import_specifier":
            return f"{{ {parent.text.removeprefix('type ')} }}"
        case "object_pattern":
            return f"{{ {name.text} }}"
        case "namespace_import":
            return f"* as {name.text}"
    return name.text if parent.type in ("import_clause", "variable_declarator") else ""
