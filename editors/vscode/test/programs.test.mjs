import assert from "node:assert/strict";
import { resolve } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { versionOf } from "../src/programs.ts";
import { isRunning, script } from "./processes.mjs";

test("a server gives its version", async () => {
  assert.equal(await versionOf(script("good", "#!/bin/sh\necho a warning\necho moorline, version 1.2.3")), "1.2.3");
});

for (const [name, text, said] of [
  ["fails", "#!/bin/sh\necho Traceback >&2\necho 'ImportError: no click' >&2\nexit 1", /--version` failed\. ImportError: no click\.$/],
  ["fails in silence", "#!/bin/sh\nexit 3", /It exited with code 3\.$/],
  ["dies", "#!/bin/sh\nkill -KILL $$", /It was ended by SIGKILL\.$/],
  ["has lost its Python", "#!/gone/python\n", /its interpreter is gone/],
  ["is another", "#!/bin/sh\necho Python 3.13", /is not Moorline: for its version it gave "Python 3\.13"/],
]) {
  test(`a program that ${name} gives its own error`, () => assert.rejects(versionOf(script(name, text)), said));
}

test("a path that is no program is named", async () => {
  await assert.rejects(versionOf(resolve("absent")), /absent --version` failed\. It was not found/);
  await assert.rejects(versionOf(resolve(".")), /It cannot be run \(EACCES\)/);
});

test("a program that hangs is given up, and stopped with its children", async () => {
  const hangs = script("hangs", `#!/bin/sh\nsleep 600 &\necho $! > '${resolve("pid")}'\nwait`);
  await assert.rejects(versionOf(hangs), /It gave no answer in 10 seconds\./);
  while (isRunning("pid")) await sleep(50);
});
