"""Real Rust projects with their dependencies, from Debian's packages of their source. Nothing is installed."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.harness.corpus import CACHE

# Tests and examples need more crates than Debian's package depends on.
_ONLY_FOR_TESTS = re.compile(r"(?ms)^\[+(?:[^\n\]]*dev-dependencies|test|bench|example)\b.*?(?=^\[|\Z)")


def crate_of(package: str) -> tuple[Path, Path]:
    """The folder of the crate in a package such as `librust-ignore-dev`, and one that holds all that it needs."""
    folder = CACHE / "projects" / package
    crates = folder / "usr/share/cargo/registry"
    root = folder / "workspace"
    if not root.exists():
        simulated = ["apt-get", "install", "--simulate", "--no-install-recommends", package]
        plan = subprocess.run(simulated, check=True, capture_output=True, text=True).stdout
        with tempfile.TemporaryDirectory() as temporary:
            needed = re.findall(r"(?m)^Inst (librust-\S+)", plan)
            subprocess.run(["apt-get", "download", "-qq", *needed], cwd=temporary, check=True)
            folder.mkdir(parents=True, exist_ok=True)
            for archive in Path(temporary).iterdir():
                subprocess.run(["dpkg-deb", "-x", archive, folder], check=True)
        name = package.removeprefix("librust-").removesuffix("-dev").replace("-", "?")
        shutil.copytree(max(crates.glob(f"{name}-[0-9]*")), root)
        manifest = root / "Cargo.toml"
        manifest.write_text(_ONLY_FOR_TESTS.sub("", manifest.read_text(encoding="utf-8")), encoding="utf-8")
    return root, crates
