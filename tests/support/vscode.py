"""VS Code, as code-server in headless Chromium, with the packaged extension."""

import contextlib
import json
import os
import re
import subprocess

from playwright.sync_api import expect, sync_playwright

from client import MODEL, PROGRAM
from support.programs import CHECKOUT, free_port, missing, serving, tool

OF_THE_MACHINE = ("moorline.serverPath", "moorline.model")
SETTINGS = {
    "moorline.serverPath": PROGRAM,
    "moorline.model": MODEL,
    "editor.quickSuggestions": {"other": "off"},
    "editor.suggestOnTriggerCharacters": False,
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "telemetry.telemetryLevel": "off",
}


class Code:
    def __init__(self, page):
        self.page, self.keys = page, page.keyboard
        self.status = page.locator(".statusbar-item", has_text="Moorline:").first

    def run(self, command, answer=None):
        self.keys.press("F1")
        self._choose(">" + command, command)
        if answer:
            expect(self.page.locator(".quick-input-message")).to_be_visible()
            self.keys.type(answer + "\n")

    def open(self, name):
        self.keys.press("F1")
        self._choose(name, name)
        self.shows(name)
        self.page.locator(".editor-group-container.active .editor-instance .view-lines").first.click()

    def shows(self, name):
        expect(self.page.locator(".editor-group-container.active .tab.active")).to_contain_text(name)

    def ghost(self):
        parts = self.page.locator(".ghost-text-decoration, .ghost-text-decoration-preview")
        return "".join(parts.all_inner_texts()).replace("\xa0", " ")

    def webview(self):
        return self.page.frame_locator("iframe.webview.ready").last.frame_locator("#active-frame")

    def _choose(self, text, label):
        self.page.locator(".quick-input-box input").fill(text)
        expect(self.page.locator(".quick-input-list .monaco-list-row.focused")).to_contain_text(label)
        self.keys.press("Enter")


@contextlib.contextmanager
def vscode(root, scratch, size=(1_200, 640), **settings):
    program, browser_program, port = tool("code-server"), tool("chromium"), free_port()
    package = CHECKOUT / "editors/vscode/moorline.vsix"
    package.exists() or missing(package.name)
    for folder, has_it in (("User", lambda name: name not in OF_THE_MACHINE), ("Machine", OF_THE_MACHINE.__contains__)):
        (scratch / folder).mkdir(parents=True)
        chosen = {name: value for name, value in (SETTINGS | settings).items() if has_it(name)}
        (scratch / folder / "settings.json").write_text(json.dumps(chosen))
    environment = {**os.environ, "EXTENSIONS_GALLERY": "{}", "PATH": f"{os.path.dirname(program)}:{os.environ['PATH']}"}
    command = [
        program,
        "--user-data-dir",
        scratch,
        "--extensions-dir",
        scratch / "extensions",
        "--config",
        scratch / "config.yaml",
    ]
    subprocess.run([*command, "--install-extension", package], env=environment, check=True, capture_output=True)
    command += ["--auth", "none", "--bind-addr", f"127.0.0.1:{port}", "--disable-telemetry", "--disable-update-check"]
    expect.set_options(timeout=90_000)
    with (
        serving([*command, "--disable-workspace-trust"], f"http://127.0.0.1:{port}/healthz", env=environment),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=browser_program, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.context.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        page.goto(f"http://127.0.0.1:{port}/?folder={root}")
        yield Code(page)
        browser.close()
