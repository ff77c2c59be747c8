"""The extension's own logic, under Node, with a stand-in for VS Code. The tests are in editors/vscode/test."""

import subprocess

import pytest

from support.programs import CHECKOUT, missing, tool

EXTENSION = CHECKOUT / "editors/vscode"


@pytest.mark.parametrize("file", sorted(EXTENSION.glob("test/*.test.mjs")), ids=lambda file: file.name)
def test_under_node(file, tmp_path):
    esbuild = EXTENSION / "node_modules/.bin/esbuild"
    esbuild.exists() or missing("The extension's node_modules")
    bundle = tmp_path / "test.cjs"
    options = ["--bundle", "--platform=node", "--alias:vscode=./test/vscode.mjs", "--log-level=error"]
    subprocess.run([esbuild, file, *options, f"--outfile={bundle}"], cwd=EXTENSION, check=True)
    done = subprocess.run([tool("node"), "--test", bundle], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
