// VS Code's settings, as the server takes them.
import { homedir } from "node:os";
import * as vscode from "vscode";

const FOR_ANYONE = ["threads", "retrieval", "eagerness", "exclude", "next_edits", "automatic", "in_comments"];
// These name a model, a URL or a folder, or say what is kept on this machine, so a workspace's own settings never decide them.
const FOR_THE_USER = [
  "model", "ask_model", "embedder", "embedder_runtime", "reranker", "gpu_layers", "sources", "environment",
  "model_url", "chroma_url", "calibrate",
];

export function configuration(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("moorline");
}

/** Only what is set, so that a default here does not override the user's config.toml. Nor does `interpreter`. */
export function serverSettings(interpreter: string): Record<string, unknown> {
  const settings: Record<string, unknown> = interpreter ? { fallbacks: { environment: interpreter } } : {};
  for (const name of [...FOR_ANYONE, ...FOR_THE_USER]) {
    const values = configuration().inspect(name);
    const mayUseWorkspace = FOR_ANYONE.includes(name) && vscode.workspace.isTrusted;
    settings[name] = (mayUseWorkspace ? values?.workspaceValue : undefined) ?? values?.globalValue;
  }
  return settings;
}

/** Nothing if the setting is at its default. */
export function chosenServerPath(): string | undefined {
  const path = configuration().inspect<string>("serverPath")?.globalValue?.trim() || "moorline";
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
  const isTheWorkspaces = FOR_ANYONE.includes(name) && configuration().inspect(name)?.workspaceValue !== undefined;
  await configuration().update(name, value, !isTheWorkspaces);
}
