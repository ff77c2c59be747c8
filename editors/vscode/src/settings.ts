// VS Code's settings, as the server takes them.
import { homedir } from "node:os";
import * as vscode from "vscode";

const FOR_ANYONE = ["threads", "retrieval", "eagerness", "next_edits", "automatic", "in_comments"];
// These name a model, a URL or a folder, or say what is kept on this machine, so a workspace's own settings never decide them.
const FOR_THE_USER = [
  "model", "ask_model", "embedder", "embedder_runtime", "reranker", "gpu_layers", "sources", "environment",
  "model_url", "chroma_url", "calibrate",
];

/** Only what is set, so that a default here does not override the user's config.toml. Nor does `interpreter`. */
export function serverSettings(interpreter: string): Record<string, unknown> {
  const settings: Record<string, unknown> = interpreter ? { fallbacks: { environment: interpreter } } : {};
  for (const name of [...FOR_ANYONE, ...FOR_THE_USER]) settings[name] = chosen(name);
  return { ...settings, exclude: exclusions() };
}

/** A setting's value, or nothing if it is not set. */
export function chosen<Value>(name: string): Value | undefined {
  return ofTheWorkspace<Value>(name) ?? configuration().inspect<Value>(name)?.globalValue;
}

/** Nothing if the setting is at its default. */
export function chosenServerPath(): string | undefined {
  const path = chosen<string>("serverPath")?.trim() || "moorline";
  return path === "moorline" ? undefined : path.replace(/^~(?=[/\\])/, homedir());
}

export function isEnabledFor(language: string): boolean {
  const switches = configuration().get<Record<string, boolean>>("languages", {});
  return switches[language] ?? switches["*"] ?? true;
}

/** In a remote window, a setting of the machine is not among the user's own. */
export async function openSetting(name: string): Promise<void> {
  const command = vscode.env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
  await vscode.commands.executeCommand(command, { query: `moorline.${name}` });
}

export async function change(name: string, value: unknown): Promise<void> {
  await configuration().update(name, value, ofTheWorkspace(name) === undefined);
}

function ofTheWorkspace<Value>(name: string): Value | undefined {
  const isAllowed = FOR_ANYONE.includes(name) && vscode.workspace.isTrusted;
  return (isAllowed ? configuration().inspect<Value>(name)?.workspaceValue : undefined) ?? undefined;
}

/**
 * The patterns of the user, the workspace and each of its folders, where VS Code would let the last replace the others.
 * Only the user's may bring a file back with `!`. The rest can only leave more out, so they need no trust.
 */
function exclusions(): unknown[] | undefined {
  const values = configuration().inspect("exclude");
  const ofFolders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => configuration(uri).inspect("exclude")?.workspaceFolderValue);
  const theirs = new Set([values?.workspaceValue, ...ofFolders].flatMap((value) => value ?? []));
  const patterns = [values?.globalValue ?? [], [...theirs].filter((it) => typeof it !== "string" || !it.trimStart().startsWith("!"))].flat();
  return patterns.length ? patterns : undefined;
}

function configuration(folder?: vscode.Uri): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("moorline", folder);
}
