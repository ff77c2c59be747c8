"""Take the README's picture from the real VS Code, server and model."""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from playwright.sync_api import expect

from benchmarks.harness.client import wait_for
from support.programs import CHECKOUT
from support.vscode import vscode

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    os.environ["MOORLINE_INDEX_DIR"] = f"{scratch}/index"
    root = shutil.copytree(
        CHECKOUT / "server", Path(scratch) / "moorline", ignore=shutil.ignore_patterns("__pycache__")
    )
    (root / "report.py").write_text(
        "from moorline_server.cli import terminal\n"
        "from moorline_server.cli.startup import find_root, indexed, settings_for\n\n\n"
        "def report(root: str | None) -> None:\n"
        "    folder = find_root(root)\n"
    )
    settings = {"workbench.activityBar.location": "hidden", "breadcrumbs.enabled": False}
    with vscode(root, Path(scratch) / "code", (1_280, 520), **settings) as code:
        expect(code.status).to_contain_text("ready")
        code.keys.press("Control+B")
        code.open("report.py")
        code.keys.press("Control+End")
        code.keys.type("    with ", delay=100)
        code.keys.press("Alt+\\")
        wait_for(lambda: "(" in code.ghost())
        code.run("Moorline: Explain Last Suggestion")
        expect(code.webview().locator("body")).to_contain_text("Context")
        code.keys.press("Alt+\\")
        wait_for(lambda: "(" in code.ghost())
        time.sleep(1)
        code.page.screenshot(path=CHECKOUT / "docs/screenshot.png")
