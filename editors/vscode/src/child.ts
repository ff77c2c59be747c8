// Run another program, so that it can be stopped with all that it has started, and says why it failed.
import { ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

// After an interrupt, the installer ends pip and the compiler, and removes its temporary folder.
const TIDY_MS = 3_000;
// A program's last words may come just after its exit. Its children can hold the pipes open for much longer.
const LAST_WORDS_MS = 500;
const POLL_MS = 50;

export class Child {
  readonly process: ChildProcessWithoutNullStreams;
  /** Settles when the program has ended, with the reason if it failed. */
  readonly ended: Promise<string | undefined>;
  private lastError = "";

  constructor(program: string, ...words: string[]) {
    // Outside the workspace, so that no program in it can be found in place of ours. `detached` gives it a process group.
    this.process = spawn(program, words, { cwd: homedir(), windowsHide: true, detached: process.platform !== "win32" });
    createInterface(this.process.stderr).on("line", (line) => (this.lastError = line.trim() || this.lastError));
    this.ended = new Promise((resolve) => {
      this.process.on("error", (error: NodeJS.ErrnoException) => {
        resolve(error.code === "ENOENT" ? "It was not found, or its interpreter is gone." : `It cannot be run (${error.code}).`);
      });
      this.process.on("exit", () => setTimeout(() => resolve(this.failure()), LAST_WORDS_MS));
      this.process.on("close", () => resolve(this.failure()));
    });
  }

  /** Stop the whole tree of processes, unless the program ends by itself within `patienceMs`. */
  async stop(patienceMs = 0): Promise<void> {
    await within(patienceMs, this.ended);
    const { pid, exitCode, signalCode } = this.process;
    if (pid === undefined || exitCode !== null || signalCode !== null) return;
    if (process.platform === "win32") {
      const taskkill = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
      await new Child(taskkill, "/T", "/F", "/PID", String(pid)).ended;
      return;
    }
    const deadline = Date.now() + TIDY_MS;
    signalGroup(pid, "SIGINT");
    while (signalGroup(pid, 0) && Date.now() < deadline) await sleep(POLL_MS);
    signalGroup(pid, "SIGKILL");
    await this.ended;
  }

  private failure(): string | undefined {
    const { exitCode, signalCode } = this.process;
    if (signalCode) return `It was ended by ${signalCode}.`;
    return exitCode === 0 ? undefined : this.lastError.replace(/[^.!?]$/, "$&.") || `It exited with code ${exitCode}.`;
  }
}

/** What a program prints. Throws its own error if it fails, and stops it if it takes longer than `seconds`. */
export async function outputOf(seconds: number, program: string, ...words: string[]): Promise<string> {
  const child = new Child(program, ...words);
  child.process.stdin.end();
  const result = await within(1_000 * seconds, Promise.all([child.ended, text(child.process.stdout).catch(() => "")]));
  void child.stop();
  const [failure, output] = result ?? [`It gave no answer in ${seconds} seconds.`, ""];
  if (failure) throw new Error(`\`${[program, ...words].join(" ")}\` failed. ${failure}`);
  return output;
}

/** The result of `work`, or nothing if that takes longer. */
export async function within<Result>(milliseconds: number, work: Promise<Result>): Promise<Result | undefined> {
  return Promise.race([work, sleep(milliseconds, undefined, { ref: false })]);
}

/** Returns whether the group still has a process. */
function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leader, signal);
  } catch {
    return false;
  }
}
