import assert from "node:assert/strict";
import { resolve } from "node:path";
import { test } from "node:test";

import { Installer } from "../src/installer.ts";
import { isRunning, script } from "./processes.mjs";
import { reset, state } from "./vscode.mjs";

// Its child takes no notice of an interrupt.
const COMPILING = `
import pathlib, subprocess, sys
deaf = "import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN); print('Compiling', flush=True); time.sleep(600)"
pathlib.Path(${JSON.stringify(resolve("pid"))}).write_text(str((child := subprocess.Popen([sys.executable, "-c", deaf], stdout=-1)).pid))
print(child.stdout.readline().decode(), end="", flush=True)
child.wait()
`;

function installerWith(stored = new Map()) {
  const globalState = { get: (key) => stored.get(key), update: (key, value) => stored.set(key, value) };
  const context = { extension: { packageJSON: { version: "0.2.0" } }, globalState, asAbsolutePath: () => resolve("install.py") };
  const calls = [];
  const supervisor = { stop: () => calls.push("stop"), start: () => calls.push("start") };
  return { calls, installer: new Installer(context, supervisor, { show() {} }, { info: (line) => calls.push(line), error() {} }) };
}

test("Cancel stops the whole tree with no error, and a later install works", async () => {
  reset({ cancelAt: "Compiling" });
  const { installer, calls } = installerWith();
  script("install.py", COMPILING);
  await installer.install();
  assert.equal(isRunning("pid"), false);
  script("install.py", "print('Installed')");
  await installer.install();
  assert.deepEqual(calls, ["stop", "Compiling", "start", "stop", "Installed", "start"]);
  assert.deepEqual(state.messages, []);
});

test("a No holds for this version", async () => {
  reset({ choice: "No" });
  const stored = new Map();
  await installerWith(stored).installer.consider(undefined);
  await installerWith(stored).installer.consider("0.0.9");
  assert.equal(state.messages.length, 1);
});

for (const [found, user, said] of [
  ["0.2.0", {}, /^$/],
  ["0.0.9", {}, /Upgrade the server\?$/],
  ["0.10.0", {}, /Upgrade the extension\.$/],
  ["0.0.9", { serverPath: "/opt/moorline" }, /Upgrade the one that moorline\.serverPath names/],
]) {
  test(`a server of version ${found} gets ${said}`, async () => {
    reset({ user });
    await installerWith().installer.consider(found);
    assert.match(state.messages.join(), said);
  });
}
