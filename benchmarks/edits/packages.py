"""Real packages, each with a judge of whether a change has broken it: its own tests, `tsc` or `go vet`."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from benchmarks.harness.corpus import CACHE, save
from benchmarks.harness.source_releases import archive_of, pip
from benchmarks.navigation.language_servers import TSSERVER
from benchmarks.navigation.languages import fetched

_TEST_TOOLS = ("pytest<9", "freezegun", "pyyaml", "simplejson", "tzdata")
_PATIENCE_SECONDS = 180  # a half-made change can leave a loop without an end
_NOT_THE_PRODUCT = re.compile(r"(?:^|/)(?:_*tests?_*|docs|_?examples|testdata)/|_test\.go$|\.(?:test|d)\.ts$")


class Package(ABC):
    """A release in `root`, which is never changed. It is judged in a copy. It and each verdict stay in the cache."""

    suffix: str  # of its source files
    language: str  # as LSP names it

    def __init__(self, name: str, copy: Path) -> None:
        self.name = name
        self.root = (CACHE / "refactors" / re.sub(r"[^\w.]+", "-", name) / "workspace").resolve()
        self._copy = copy
        if not self.root.exists():
            self._fetch()
        shutil.copytree(self.root, copy)
        files = sorted(self.root.rglob(f"*{self.suffix}"))
        self.texts = {it.relative_to(self.root).as_posix(): it.read_text("utf-8") for it in files}
        self.sources = [path for path in self.texts if not _NOT_THE_PRODUCT.search(path)]

    def faults_with(self, changed: Mapping[str, str]) -> list[str]:
        """What the judge finds once those files have those texts, and did not find in the release as it comes."""
        return list(Counter(self._verdict(changed)) - Counter(self._known_faults))

    @abstractmethod
    def _fetch(self) -> None:
        """Put the release in `root`."""

    @abstractmethod
    def _judge(self, *, is_changed: bool) -> list[str]:
        """A line for each fault in the copy, without a line's number, which a change may move."""

    @cached_property
    def _known_faults(self) -> list[str]:
        return self._verdict({})

    def _verdict(self, changed: Mapping[str, str]) -> list[str]:
        digest = hashlib.sha256(json.dumps([self.name, sorted(changed.items())]).encode()).hexdigest()
        kept = CACHE / "verdicts" / f"{digest}.json"
        if not kept.exists():
            try:
                for path, text in changed.items():
                    save(self._copy / path, text)
                save(kept, json.dumps(self._judge(is_changed=bool(changed))))
            except subprocess.TimeoutExpired:
                return ["the judge did not end"]
            finally:
                for path in changed:
                    shutil.copy(self.root / path, self._copy / path)
        return list(json.loads(kept.read_text("utf-8")))

    def _run(self, command: Sequence[object], **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            list(map(str, command)), cwd=self._copy, env=os.environ | variables,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=_PATIENCE_SECONDS, check=False,
        )  # fmt: skip


class PythonPackage(Package):
    """A source distribution on PyPI, judged by its tests. Those that fail as it comes are left out."""

    suffix = ".py"
    language = "python"

    def faults_with(self, changed: Mapping[str, str]) -> list[str]:
        if any(not it.startswith("tests") or "::" not in it for it in self._known_faults):
            raise SystemExit(f"The tests of {self.name} do not run here: {self._known_faults[0]}")
        return super().faults_with(changed)

    def _fetch(self) -> None:
        with tarfile.open(archive_of(self.name)) as archive:
            archive.extractall(self.root.parent, filter="data")
            (self.root.parent / archive.getnames()[0].partition("/")[0]).rename(self.root)

    def _judge(self, *, is_changed: bool) -> list[str]:
        if not (tools := CACHE / "test-tools").exists():
            pip("install", "--target", str(tools), *_TEST_TOOLS)
        command = [sys.executable, "-B", "-m", "pytest", "-q", "-rfE", "-o", "addopts=", "-p", "no:cacheprovider"]
        command += ["-x", *(f"--deselect={it}" for it in self._known_faults)] if is_changed else []
        paths = os.pathsep.join(map(str, (self._copy / "src", self._copy, tools)))
        done = self._run([*command, "tests"], PYTHONPATH=paths, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        failed = re.findall(r"(?m)^(?:FAILED|ERROR) (.+?)(?: - .*)?$", done.stdout)
        return failed or ([done.stdout.strip()[-200:]] if done.returncode else [])


class TypeScriptPackage(Package):
    """A release on npm that ships its sources, judged by the compiler in the VS Code extension's node_modules."""

    suffix = ".ts"
    language = "typescript"

    def _fetch(self) -> None:
        shutil.copytree(fetched(self.name), self.root, ignore=shutil.ignore_patterns("__tests__", "node_modules"))

    def _judge(self, *, is_changed: bool) -> list[str]:
        done = self._run(["node", TSSERVER.with_name("tsc.js"), "--noEmit", "--skipLibCheck", "--pretty", "false"])
        found = re.findall(r"(?m)^(\S+)\(\d+,\d+\): error (TS\d+)", done.stdout)
        return [" ".join(it) for it in found] or ([done.stdout.strip()[-200:]] if done.returncode else [])


class GoModule(Package):
    """A module that Debian packages, and that needs no other. `go vet` judges it, with its tests."""

    suffix = ".go"
    language = "go"

    def _fetch(self) -> None:
        shutil.copytree(fetched(self.name), self.root)

    def _judge(self, *, is_changed: bool) -> list[str]:
        if not shutil.which("go"):
            raise SystemExit(f"{self.name} is judged by `go vet`. Put `go` on the PATH.")
        done = self._run(["go", "vet", "-trimpath", "./..."], GOPROXY="off", GOTOOLCHAIN="local", CGO_ENABLED="0")
        # Without its folder: what comes from Go's cache names that of an earlier copy.
        found = re.findall(r"(?m)^(?:vet: )?(?:\S*/)?(\S+\.go):\d+:\d+: (.*)", done.stdout)
        return [": ".join(it) for it in found] or ([done.stdout.strip()[-200:]] if done.returncode else [])


def package_named(name: str, copy: Path) -> Package:
    """`NAME==VERSION` on PyPI, `npm:NAME@VERSION:SOURCES` or `deb:NAME=VERSION`. `copy` must not exist yet."""
    kinds: dict[str, type[Package]] = {"npm": TypeScriptPackage, "deb": GoModule}
    return kinds.get(name.partition(":")[0], PythonPackage)(name, copy)
