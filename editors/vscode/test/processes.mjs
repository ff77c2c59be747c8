// Scripts for tests to run, in the current folder, which is a temporary one.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

export function script(name, text) {
  writeFileSync(name, text, { mode: 0o755 });
  return resolve(name);
}

/** Of the process whose id is in that file. One that has ended may not have been collected yet. */
export function isRunning(file) {
  const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", readFileSync(file, "utf8").trim()], { encoding: "utf8" });
  return /^[^Z]/.test(stdout.trim());
}
