"""Which file an import names: by a relative path, a tsconfig path, or a package of the workspace."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import jsonc

from moorline_indexer.languages.sources import Sources, joined
from moorline_indexer.languages.typescript import components
from moorline_indexer.languages.typescript.manifests import (
    EXTENSION,
    PACKAGE,
    exports_in,
    mapped,
    mapping_in,
    strings_in,
)
from moorline_indexer.languages.typescript.survey import REFERENCE, specifier_of
from moorline_indexer.memo import memoised_method

# In the compiler's order of preference.
_EXTENSIONS = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".d.mts", ".mjs", ".cts", ".d.cts", ".cjs")
# A package's manifest names built files. Their sources are in `src`, or beside the manifest.
_BUILT = re.compile(r"^(?:\./)?(?:(?:dist|build|lib|out|esm|cjs|es|types|modern|legacy)/)+")
_IS_A_MODULE = re.compile(r"^(?:import|export)\b|\brequire\(|\bexports\b", re.MULTILINE)
# The aliases that a framework gives, by the name of its settings file. Its tsconfig is generated, and so not indexed.
_ALIASES: dict[str, dict[str, object]] = {
    "svelte.config": {"$lib": "src/lib", "$lib/*": "src/lib/*"},
    "nuxt.config": {"~/*": ["app/*", "*"], "@/*": ["app/*", "*"], "~~/*": "*"},
    "vue.config": {"@/*": "src/*"},
}
_ENTRIES = ("source", "types", "typings", "module", "main")
_CONFIG = re.compile(r"[jt]sconfig.*\.json")
# A framework whose every plug-in adds to its types has under a hundred such files.
_MAX_DECLARING = 500


@dataclass(frozen=True)
class Config:
    """What a tsconfig.json says of imports. Folders are relative to the workspace's root."""

    base_url: str | None = None
    paths: Mapping[str, object] = field(default_factory=dict)
    paths_folder: str = ""
    module: str = ""  # these two as the options of those names, in lower case
    module_resolution: str = ""


class Modules:
    """For one state of the index. An import of an installed package leads nowhere here."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def find(self, specifier: str, importer: str) -> str | None:
        is_javascript = importer.endswith((".js", ".jsx", ".mjs", ".cjs"))
        return self._find(specifier, posixpath.dirname(importer), is_javascript)

    def bare_specifiers(self, path: str, importer: str) -> list[str]:
        """The ways to import a file by a tsconfig path, shortest first."""
        stem = EXTENSION.sub("", path).removesuffix("/index")
        found = []
        for config in self._configs_for(posixpath.dirname(importer)):
            for pattern, targets in config.paths.items():
                for target in strings_in(targets):
                    head = joined(config.base_url or config.paths_folder, target).partition("*")[0]
                    found.append(pattern.replace("*", stem.removeprefix(head)))
        return sorted((it for it in found if self.find(it, importer) == path), key=len)

    def is_es_module(self, path: str) -> bool:
        """Whether Node would load the file, or what it compiles to, as one."""
        if path.endswith((".mjs", ".mts", ".cjs", ".cts")):
            return path.endswith((".mjs", ".mts"))
        return self._json(self.package_of(path)).get("type") == "module"

    def resolution_for(self, path: str) -> str:
        """The rules by which the compiler finds the file's imports, such as `nodenext` or `bundler`, if any are set."""
        configs = self._configs_for(posixpath.dirname(path))
        implied = (it.module_resolution or it.module.replace("preserve", "bundler") for it in configs)
        return next(filter(None, implied), "")

    def package_of(self, path: str) -> str:
        """The path of the package.json that a file belongs to, or nothing."""
        return next(self._sources.paths_above(posixpath.dirname(path), "package.json"), "")

    def package_name(self, manifest: str) -> str:
        return "".join(strings_in(self._json(manifest).get("name"))[:1])

    def scripts_declaring(self, name: str) -> list[str]:
        """The files that are no modules, and so declare globals, of those that have a symbol of this name."""
        buffers = self._sources.buffers
        saved = self._saved_definers(name)
        return [path for path in saved if (_is_script(buffers[path]) if path in buffers else saved[path])]

    @cached_property
    def declaring_texts(self) -> dict[str, str]:
        """The saved files that may have a `declare global`, a `declare module` or a `/// <reference>`, by path."""
        catalog = self._sources.catalog
        runs = (["declare", "global"], ["declare", "module"], ["reference", "types"], ["reference", "lib"])
        paths = (it.path for run in runs for it in catalog.chunks_with_run(run, _MAX_DECLARING))
        return {path: catalog.text_of(path) for path in dict.fromkeys(paths) if EXTENSION.search(path)}

    @cached_property
    def saved_specifiers(self) -> frozenset[str]:
        """What the saved files import or refer to, other than by a relative path."""
        references = (it for text in self.declaring_texts.values() for it in REFERENCE.findall(text))
        imported = (it for it in self._sources.catalog.imported_modules() if not it.startswith("."))
        return frozenset([*imported, *(specifier_of(*it) for it in references if it[0] != "path")])

    @cached_property
    def package_folders(self) -> tuple[str, ...]:
        return tuple(map(posixpath.dirname, self._sources.paths_named("package.json")))

    @cached_property
    def configs(self) -> tuple[tuple[str, object], ...]:
        """The path of each package's tsconfig files, with its version."""
        sources = self._sources
        folders = dict.fromkeys(["", *self.package_folders])
        paths = (joined(it, name) for it in folders for name in sources.names_in(it) if _CONFIG.fullmatch(name))
        return tuple((path, sources.version_of(path)) for path in sorted(paths))

    @memoised_method()
    def _saved_definers(self, name: str) -> dict[str, bool]:
        """The files that define a name at their top, each with whether its saved text is a script."""
        catalog = self._sources.catalog
        paths = (it.path for it in catalog.symbols_named(name) if it.symbol.qualified == name)
        return {path: _is_script(catalog.text_of(path)) for path in dict.fromkeys(paths) if EXTENSION.search(path)}

    @memoised_method(4_000_000, result_bytes=5_000)
    def _json(self, path: str) -> dict[str, Any]:
        """A broken manifest reads as empty."""
        try:
            return mapping_in(jsonc.loads(self._sources.manifest_text(path)))
        except (ValueError, RecursionError):
            return {}

    @memoised_method(4_000_000)  # finding importers asks for the imports of thousands of files
    def _find(self, specifier: str, folder: str, is_javascript: bool) -> str | None:
        for target in self._targets(specifier, folder):
            stem = EXTENSION.sub("", target)
            manifest = joined(target, "package.json")
            fields = self._json(manifest) if self._sources.has_file(manifest) else {}
            entries = strings_in([fields.get(it) for it in _ENTRIES])
            stems = [stem, *(EXTENSION.sub("", joined(target, it)) for it in entries), joined(target, "index")]
            paths = [it + extension for it in stems for extension in _EXTENSIONS]
            paths = [target] * target.endswith(components.EXTENSIONS) + paths
            paths += [it + extension for it in stems for extension in components.EXTENSIONS]
            if is_javascript:  # what runs, rather than the declarations that may lie beside it
                paths.sort(key=lambda path: (path != target, ".d." in posixpath.basename(path)))
            if found := next(filter(self._sources.has_file, paths), None):
                return found
        return None

    def _targets(self, specifier: str, folder: str) -> Iterator[str]:
        """Paths that may lack an extension or an `index`, likeliest first."""
        if specifier.startswith("."):
            yield joined(folder, specifier)
            return
        if specifier.startswith("/"):
            return
        for config in self._configs_for(folder):
            base = config.paths_folder if config.base_url is None else config.base_url
            yield from (joined(base, target) for target in mapped(config.paths, specifier))
            if config.base_url is not None:
                yield joined(config.base_url, specifier)
        if specifier.startswith("#"):
            for manifest in self._sources.paths_above(folder, "package.json"):
                imports = mapping_in(self._json(manifest).get("imports"))
                yield from _sources_of(posixpath.dirname(manifest), mapped(imports, specifier))
        elif (parts := PACKAGE.match(specifier)) and parts[1] in self._packages:
            yield from self._in_package(self._packages[parts[1]], "." + parts[2])

    def _in_package(self, manifest: str, subpath: str) -> Iterator[str]:
        fields = self._json(manifest)
        entries = strings_in([fields.get(it) for it in _ENTRIES]) if subpath == "." else []
        return _sources_of(posixpath.dirname(manifest), [*mapped(exports_in(fields), subpath), *entries, subpath])

    @cached_property
    def _packages(self) -> dict[str, str]:
        """The manifest of each package of the workspace, by its name."""
        manifests = reversed(self._sources.paths_named("package.json"))
        return {name: manifest for manifest in manifests if (name := self.package_name(manifest))}

    @memoised_method(result_bytes=1_000)
    def _configs_for(self, folder: str) -> list[Config]:
        """The nearest one, and those that it refers to: some templates keep the paths in a tsconfig.app.json."""
        nearest = next(self._sources.paths_above(folder, "tsconfig.json", "jsconfig.json"), None)
        if nearest is None:
            return self._framework_configs(folder)
        references = strings_in(self._json(nearest).get("references"))
        paths = [nearest, *(joined(posixpath.dirname(nearest), it) for it in references if it.endswith(".json"))]
        return [*(self._config(path, Config(), set()) for path in paths), *self._framework_configs(folder)]

    def _framework_configs(self, folder: str) -> list[Config]:
        files = (
            (paths, self._sources.paths_above(folder, f"{name}.js", f"{name}.ts")) for name, paths in _ALIASES.items()
        )
        return [Config(None, paths, posixpath.dirname(file)) for paths, found in files if (file := next(found, ""))]

    def _config(self, path: str, config: Config, seen: set[str]) -> Config:
        seen.add(path)
        fields = self._json(path)
        folder = posixpath.dirname(path)
        for parent in strings_in(fields.get("extends")):
            if (parts := PACKAGE.match(parent)) and parts[1] in self._packages:
                parent = posixpath.dirname(self._packages[parts[1]]) + (parts[2] or "/tsconfig")
            else:
                parent = joined(folder, parent)
            if (parent := parent.removesuffix(".json") + ".json") not in seen:
                config = self._config(parent, config, seen)
        options = mapping_in(fields.get("compilerOptions"))
        if isinstance(base_url := options.get("baseUrl"), str):
            config = replace(config, base_url=joined(folder, base_url))
        if "paths" in options:
            config = replace(config, paths=mapping_in(options["paths"]), paths_folder=folder)
        return replace(
            config,
            module=str(options.get("module", config.module)).lower(),
            module_resolution=str(options.get("moduleResolution", config.module_resolution)).lower(),
        )


def _is_script(text: str) -> bool:
    return not _IS_A_MODULE.search(text)


def _sources_of(folder: str, entries: list[str]) -> Iterator[str]:
    """The sources that a package's entries were built from, or else the entries."""
    built = [_BUILT.sub("", entry) for entry in entries if _BUILT.match(entry)]
    plain = [entry for entry in entries if not _BUILT.match(entry)]
    for entry in (*(f"src/{it}" for it in built), *plain, *entries, *built, *(f"src/{it}" for it in plain)):
        yield joined(folder, entry)
