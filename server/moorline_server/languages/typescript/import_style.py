"""Write an import as a given file must by its package's rules, and as it or its neighbours do by habit."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from moorline_indexer.languages.parsed import ParsedFile
from moorline_indexer.languages.sources import Sources, folders_around, joined
from moorline_indexer.languages.typescript.manifests import EXTENSION
from moorline_indexer.languages.typescript.modules import Modules

SOURCE = re.compile(r"""(?:\bfrom |\brequire\()(['"])(?P<specifier>[^'"\n]*)\1\)?(;?)""")
# No package is named so. These are a project's own names for its folders.
ALIAS_STARTS = ("@/", "~", "#", "$lib/")
# Where a bundler's settings, which are not read, usually point an alias.
_ALIASED_FOLDERS = ("", "src", "src/lib")
_NEIGHBOURS = 12  # enough files to show a project's habits


class _Example(NamedTuple):
    """An import of one of the package's own files."""

    importer: str
    specifier: str
    is_near: bool  # what it names lies in the importer's folder, or below

    @property
    def is_alias(self) -> bool:
        return not self.specifier.startswith(".")


class ImportStyle:
    """For one file, in one state of the workspace."""

    def __init__(self, sources: Sources, modules: Modules, file: ParsedFile) -> None:
        self._sources = sources
        self._modules = modules
        self._file = file
        self._folder = posixpath.dirname(file.path)

    def known_specifier(self, path: str) -> str:
        """How the file already names another, if it does."""
        return next((it.specifier for it in self._own if self._modules.find(it.specifier, it.importer) == path), "")

    def specifier(self, path: str) -> str:
        """Many projects give a near file a relative path and a far one an alias, so like is compared with like."""
        if known := self.known_specifier(path):
            return known
        is_near = _lies_in(path, self._folder)
        alike = [it for it in self._own if it.is_near == is_near] or [it for it in self._own if it.is_alias]
        alike = alike or [it for it in self._neighbours if it.is_near == is_near]
        aliased = [it for it in alike if it.is_alias]
        aliases = self._aliases(path, aliased) if 2 * len(aliased) >= len(alike) > 0 else iter(())
        relative = posixpath.relpath(f"/{EXTENSION.sub('', path)}", f"/{self._folder}")
        stem = next(aliases, relative if relative.startswith("../") else f"./{relative}")
        extension = self._extension(path)
        if extension and posixpath.basename(stem) == posixpath.basename(EXTENSION.sub("", path)):
            return stem + extension
        return stem.removesuffix("/index")

    def statement(self, clause: str, specifier: str, *, is_type: bool) -> str:
        """`clause` is what stands between `import` and `from`."""
        text = self._file.text
        if not clause or (is_type and self._file.script_language.name == "javascript"):
            return ""
        sample = SOURCE.search(text)
        quote = sample[1] if sample else '"' if text.count('"') >= text.count("'") else "'"
        end = sample[3] if sample else ";" if ";\n" in text or not text.strip() else ""
        source = quote + specifier + quote
        if re.search(r"^(?:import|const) \{\w", text, re.MULTILINE):
            clause = clause.replace("{ ", "{").replace(" }", "}")
        if self._uses_require:
            return f"const {clause.removeprefix('* as ').replace(' as ', ': ')} = require({source}){end}"
        return f"import {'type ' * is_type}{clause} from {source}{end}"

    @cached_property
    def _uses_require(self) -> bool:
        file = self._file
        if file.language.name != "javascript" or file.root.child("import_statement", "export_statement"):
            return False
        if file.path.endswith(".cjs") or self._modules.is_es_module(file.path):
            return file.path.endswith(".cjs")
        neighbours = (self._sources.text_of(it.importer) for it in self._neighbours[:1] if it.importer.endswith(".js"))
        return any(re.search(r"\brequire\(|\bexports\b", it) for it in (file.text, *neighbours))

    def _extension(self, path: str) -> str:
        """Node needs one in an ES module, where a bundler does not. A project that omits them has a bundler."""
        here = self._file.path
        real = "".join(EXTENSION.findall(path))
        written = ["".join(EXTENSION.findall(it.specifier)) for it in self._own or self._neighbours]
        if any("ts" in it for it in written) and not real.startswith(".d."):
            return real
        resolution = self._modules.resolution_for(here) if self._file.script_language.name != "javascript" else ""
        is_habit = 2 * sum(map(bool, written)) >= len(written) > 0
        is_strict = resolution.startswith(("node1", "node2", "nodenext")) or (not written and resolution != "bundler")
        if is_habit or (is_strict and self._modules.is_es_module(here)) or re.fullmatch(r".*\.[cm].s", real):
            return re.sub(r"(?:\.d)?\.([cm]?)tsx?$", r".\1js", real)
        return ""

    def _aliases(self, path: str, examples: list[_Example]) -> Iterator[str]:
        """Without an extension: by a tsconfig path, or else from the folder that an example's alias stands for."""
        stem = EXTENSION.sub("", path)
        heads = {it.specifier.partition("/")[0] for it in examples}
        configured = self._modules.bare_specifiers(path, self._file.path)
        for it in sorted(configured, key=lambda it: it.partition("/")[0] not in heads):
            yield f"{it}/index" if stem.endswith("/index") and "/" in it else it
        folders = (joined(above, it) for above in folders_around(self._folder) for it in _ALIASED_FOLDERS)
        for folder in (it for it in folders if _lies_in(path, it)):
            for specifier in (it.specifier for it in examples):
                for lead in ("", specifier.partition("/")[0] + "/"):
                    if self._modules.find("./" + specifier.removeprefix(lead), joined(folder, "any.ts")):
                        yield lead + posixpath.relpath(f"/{stem}", f"/{folder}")

    @cached_property
    def _own(self) -> list[_Example]:
        return list(self._examples_in(self._file.path, self._file.text))

    @cached_property
    def _neighbours(self) -> list[_Example]:
        """Those of the package's nearest files."""
        names_in = self._sources.names_in
        package = self._modules.package_of(self._file.path)
        above = (it for it in folders_around(self._folder) if _lies_in(joined(it, "any"), posixpath.dirname(package)))
        folders = (joined(folder, it) for folder in above for it in ("", *sorted(names_in(folder))))
        paths = (joined(folder, it) for folder in folders for it in sorted(names_in(folder)) if EXTENSION.search(it))
        kin = (it for it in paths if it != self._file.path and self._modules.package_of(it) == package)
        nearest = dict.fromkeys(islice(kin, _NEIGHBOURS))
        return [it for path in nearest for it in self._examples_in(path, self._sources.text_of(path))]

    def _examples_in(self, importer: str, text: str) -> Iterator[_Example]:
        modules = self._modules
        for specifier in (it["specifier"] for it in SOURCE.finditer(text)):
            target = modules.find(specifier, importer)
            if target and EXTENSION.search(target) and modules.package_of(target) == modules.package_of(importer):
                yield _Example(importer, specifier, _lies_in(target, posixpath.dirname(importer)))
            elif not target and specifier.startswith(ALIAS_STARTS):
                yield _Example(importer, specifier, is_near=False)


def _lies_in(path: str, folder: str) -> bool:
    return path.startswith(posixpath.join(folder, ""))
