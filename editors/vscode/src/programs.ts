// Find the server, and a Python to install it with. An editor that was started from the desktop often has a short PATH.
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

import { outputOf } from "./child";
import { chosenServerPath } from "./settings";

const IS_WINDOWS = process.platform === "win32";
// install.py uses the first, and Homebrew and python.org the others.
const OFF_THE_PATH = [join(homedir(), ".local", "bin"), ...(IS_WINDOWS ? [] : ["/opt/homebrew/bin", "/usr/local/bin"])];
// install.py runs on these, and gets a newer Python for itself if it needs one.
const IS_NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 8))";
// Python and Moorline both say their version in a fraction of a second.
const ANSWER_SECONDS = 10;

/** The one in the settings, or else the one that was installed last. */
export function serverPath(): string | undefined {
  const changed = (path: string) => statSync(path).mtimeMs;
  return chosenServerPath() ?? placesOf("moorline").filter(isFile).sort((one, other) => changed(other) - changed(one))[0];
}

/** Each is run, since Windows and macOS come with a `python3` that only offers to install one. */
export async function findPython(): Promise<string | undefined> {
  const names = IS_WINDOWS ? ["py", "python", "python3"] : ["python3", "python"];
  for (const path of names.flatMap(placesOf)) {
    if (await outputOf(ANSWER_SECONDS, path, "-I", "-c", IS_NEW_ENOUGH).then(() => true, () => false)) return path;
  }
  return undefined;
}

/** Throws the program's own error if it fails, and says so if it hangs or is another program. */
export async function versionOf(path: string): Promise<string> {
  const said = await outputOf(ANSWER_SECONDS, path, "--version");
  const version = /^moorline, version (\S+)/m.exec(said)?.[1];
  if (!version) throw new Error(`\`${path}\` is not Moorline: for its version it gave "${said.trim().split("\n")[0]?.slice(0, 80)}".`);
  return version;
}

/** Never relative to the current folder, where a workspace could put a program of its own. */
function placesOf(name: string): string[] {
  const folders = [...(process.env.PATH ?? "").split(delimiter).filter(isAbsolute), ...OFF_THE_PATH];
  return folders.map((folder) => join(folder, IS_WINDOWS ? `${name}.exe` : name));
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
