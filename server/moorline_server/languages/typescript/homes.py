"""Where a TypeScript or JavaScript name that is not imported yet would come from, and how this file would say so."""

import posixpath
import re
from collections import Counter, defaultdict

from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.typescript.modules import EXTENSION
from moorline_indexer.languages.typescript.resolver import TypeScriptResolver
from moorline_indexer.languages.typescript.scopes import ONLY_TYPES, names_bound_by
from moorline_indexer.languages.typescript.tables import WHOLE_MODULE, exports
from moorline_indexer.memo import memoised_method
from moorline_indexer.syntax.languages import language_of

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


class Homes:
    """For one file, in one state of the workspace."""

    def __init__(self, resolver: Resolver, file: ParsedFile) -> None:
        self._sources = resolver.sources
        self._file = file
        self._resolver = resolver.get(TypeScriptResolver)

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
        for path, module in examples[home][:_MAX_HOMES]:  # some only export it again
            if bound := self._sources.file(path).root.derived(names_bound_by).get(name):
                specifier = self._specifier(home, module) if home != module else module
                return self._written(_clause(bound[0]), specifier, is_type=self._is_type(bound[0]))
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
        if len(found) != 1:
            return ""
        clause, path, named = found[0]
        is_type = bool(named) and all(it.parent.type in ONLY_TYPES for it in named)
        return self._written(clause, self._specifier(path, ""), is_type=is_type)

    def _is_type(self, name: Syntax) -> bool:
        if found := self._resolver.followed(name).names:
            return all(it.parent.type in ONLY_TYPES for it in found)
        return any(it.child("type") for it in name.ancestors())  # a library's is, if its import says so

    def _specifier(self, path: str, example: str) -> str:
        """As this file names it already, or by a tsconfig path if that is the habit, or relative."""
        modules = self._resolver.modules
        here = self._file.path
        specifiers = re.findall(r"""(?:\bfrom |\brequire\()['"]([^'"\n]*)""", self._file.text)
        if known := next((it for it in specifiers if modules.find(it, here) == path), ""):
            return known
        ours = [it for it in specifiers if modules.find(it, here)] or [example or "."]
        if not ours[0].startswith(".") and (aliases := modules.bare_specifiers(path, here)):
            return aliases[0]
        relative = posixpath.relpath(f"/{path}", f"/{posixpath.dirname(here)}")
        relative = relative if relative.startswith("../") else f"./{relative}"
        habit = EXTENSION.search(next((it for it in ours if it.startswith(".")), ""))
        if habit and "ts" in habit[0]:
            return relative
        if habit or here.endswith(".mjs"):
            return re.sub(r"(?:\.d)?\.([cm]?)tsx?$", r".\1js", relative)
        return EXTENSION.sub("", relative).removesuffix("/index")

    def _written(self, clause: str, specifier: str, *, is_type: bool) -> str:
        text = self._file.text
        is_javascript = self._file.language.name == "javascript"
        if not clause or (is_type and is_javascript):
            return ""
        sample = re.search(r"""(?:\bfrom |\brequire\()(['"])[^'"\n]*\1\)?(;?)""", text)
        quote = sample[1] if sample else '"' if text.count('"') >= text.count("'") else "'"
        end = sample[2] if sample else ";" if ";\n" in text or not text.strip() else ""
        source = quote + specifier + quote
        if re.search(r"^(?:import|const) \{\w", text, re.MULTILINE):
            clause = clause.replace("{ ", "{").replace(" }", "}")
        is_module = self._file.root.child("import_statement", "export_statement")
        if is_javascript and not is_module and re.search(r"\brequire\(|\bexports\b", text):
            return f"const {clause.removeprefix('* as ').replace(' as ', ': ')} = require({source}){end}"
        return f"import {'type ' * is_type}{clause} from {source}{end}"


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
