"""VS Code, as code-server in headless Chromium, with the packaged extension."""

import contextlib
import json
import os
import re
import subprocess
import zipfile

from playwright.sync_api import expect, sync_playwright

from benchmarks.harness.client import MODEL, PROGRAM, wait_for
from support.programs import CHECKOUT, free_port, missing, serving, tool

OF_THE_MACHINE = ("moorline.serverPath", "moorline.model", "moorline.model_url")
# How the editor behaves while typing is left at its defaults. Saving is as on the desktop.
SETTINGS = {
    "moorline.serverPath": PROGRAM,
    "moorline.model": MODEL,
    "files.autoSave": "off",
    "editor.minimap.enabled": False,
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "telemetry.telemetryLevel": "off",
}
PATIENCE_SECONDS = 60
ACTIVE = ".editor-group-container.active"
# The lines of the active editor as they are drawn: with ghost text, and with decorations' text in «».
SCREEN = """(hasGhost) => {
  const drawn = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (getComputedStyle(node).fontSize === "0px" || (!hasGhost && node.className.includes("ghost-text"))) return "";
    const added = (side) => getComputedStyle(node, side).content.replace(/^"(.*)"$|.*/, (_, text) => (text ? `«${text.trim()}»` : ""));
    return added("::before") + [...node.childNodes].map(drawn).join("") + added("::after");
  };
  const lines = [...document.querySelectorAll(".editor-group-container.active .lines-content .view-line")];
  lines.sort((one, other) => one.getBoundingClientRect().top - other.getBoundingClientRect().top);
  return lines.map((line) => drawn(line).replaceAll("\\u00a0", " ") + "\\n").join("");
}"""


class Code:
    def __init__(self, page, root, scratch):
        self.page, self.keys, self.root = page, page.keyboard, root
        self.status = page.locator(".statusbar-item", has_text="Moorline:").first
        self.entries = page.locator(".quick-input-list .monaco-list-row")
        self.list = page.locator(".suggest-widget.visible")
        self.toasts = page.locator(".notifications-toasts")
        self._scratch = scratch

    def configure(self, **settings):
        """Of its two files of settings, code-server watches only the machine's."""
        file = self._scratch / "Machine/settings.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))

    @contextlib.contextmanager
    def second_window(self):
        with self.page.context.new_page() as page:
            page.goto(self.page.url.partition("?")[0] + "?ew=true", wait_until="commit")
            yield Code(page, self.root, self._scratch)

    def reload(self):
        with self.page.expect_navigation():
            self.run("Developer: Reload Window")

    def press(self, *keys):
        for key in keys:
            self.keys.press(key)

    def run(self, command, answer=None):
        self.choose(">" + command, command)
        if answer:
            expect(self.page.locator(".quick-input-message")).to_be_visible()
            box = self.page.locator(".quick-input-box input")
            box.fill(answer)
            box.press("Enter")

    def open(self, name):
        """By its full path, since the list of files by name is cached."""
        self.choose(str(self.root / name), name := name.rpartition("/")[2])
        self.shows(name)
        expect(self.page.locator(f"{ACTIVE} .monaco-editor.focused[data-uri$='{name}']")).to_be_visible()

    def shows(self, name):
        expect(self.page.locator(f"{ACTIVE} .tab.active")).to_contain_text(name)

    def screen(self, ghost=True):
        return self.page.evaluate(SCREEN, ghost)

    def draws(self, text):
        self._comes(text, self.screen)

    def saves(self, name, text):
        self.keys.press("Control+S")
        self._comes(text, (self.root / name).read_text)

    def ghost(self):
        parts = self.page.locator(".ghost-text-decoration, .ghost-text-decoration-preview")
        return "".join(parts.all_inner_texts()).replace("\xa0", " ")

    def webview(self):
        return self.page.frame_locator("iframe.webview.ready").last.frame_locator("#active-frame")

    def choose(self, text, label):
        self.keys.press("F1")
        self.page.locator(".quick-input-box input").fill(text)
        expect(self.page.locator(".quick-input-list .monaco-list-row.focused")).to_contain_text(label)
        self.keys.press("Enter")

    def _comes(self, text, read):
        with contextlib.suppress(TimeoutError):
            wait_for(lambda: text in read(), PATIENCE_SECONDS)
        assert text in read(), read()


def packaged(folder, identifier, script, events=()):
    """An extension of one script, as a file to install."""
    publisher, name = identifier.split(".")
    manifest = {"name": name, "publisher": publisher, "version": "1.0.0", "engines": {"vscode": "^1.106.0"}}
    with zipfile.ZipFile(file := folder / f"{name}.vsix", "w") as package:
        package.writestr(
            "extension/package.json", json.dumps(manifest | {"main": "main.js", "activationEvents": events})
        )
        package.writestr("extension/main.js", script)
    return file


def _write_settings(scratch, settings):
    for folder, is_the_machines in (("User", False), ("Machine", True)):
        (scratch / folder).mkdir(parents=True, exist_ok=True)
        chosen = {name: value for name, value in settings.items() if (name in OF_THE_MACHINE) == is_the_machines}
        (scratch / folder / "settings.json").write_text(json.dumps(chosen))


@contextlib.contextmanager
def vscode(root, scratch, size=(1_200, 640), packages=(), variables=os.environ, **settings):
    program, browser_program, port = tool("code-server"), tool("chromium"), free_port()
    package = CHECKOUT / "editors/vscode/moorline.vsix"
    package.exists() or missing(package.name)
    _write_settings(scratch, SETTINGS | settings)
    environment = {**variables, "EXTENSIONS_GALLERY": "{}", "PATH": f"{os.path.dirname(program)}:{variables['PATH']}"}
    command = [
        program,
        "--user-data-dir",
        scratch,
        "--extensions-dir",
        scratch / "extensions",
        "--config",
        scratch / "config.yaml",
    ]
    installs = [f"--install-extension={it}" for it in (package, *packages)]
    subprocess.run([*command, *installs], env=environment, check=True, capture_output=True)
    command += ["--auth", "none", "--bind-addr", f"127.0.0.1:{port}", "--disable-telemetry", "--disable-update-check"]
    expect.set_options(timeout=PATIENCE_SECONDS * 1_000)
    with (
        serving([*command, "--disable-workspace-trust"], f"http://127.0.0.1:{port}/healthz", env=environment),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=browser_program, args=["--disable-gpu"])
        context = browser.new_context(viewport={"width": size[0], "height": size[1]})
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        context.set_default_timeout(PATIENCE_SECONDS * 1_000)
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{port}/?folder={root}", wait_until="commit")
        yield Code(page, root, scratch)
        browser.close()
