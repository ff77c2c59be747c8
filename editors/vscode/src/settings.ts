// VS Code's settings, as the server takes them.
import { homedir } from "node:os";
import * as vscode from "vscode";

const FOR_ANYONE = ["threads", "retrieval", "eagerness", "exclude"];
// These name a model, a URL or a folder, so a workspace's own settings never decide them.
const FOR_THE_USER = [
  "model", "ask_model", "embedder", "embedder_runtime", "reranker", "gpu_layers", "sources", "environment",
  "model_url", "chroma_url",
];

export function configuration(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("moorline");
}

/** Only what is set, so that a default here does not override the user's config.toml. */
export function serverSettings(): Record<string, unknown> {
  const settings: Record<string, unknown> = {};
  for (const name of [...FOR_ANYONE, ...FOR_THE_USER]) {
    const values = configuration().inspect(name);
    const mayUseWorkspace = FOR_ANYONE.includes(name) && vscode.workspace.isTrusted;
    settings[name] = (mayUseWorkspace ? values?.workspaceValue : undefined) ?? values?.globalValue;
  }
  return settings;
}

export function serverPath(): string {
  const path = configuration().inspect<string>("serverPath")?.globalValue?.trim() || "moorline";
  return path.replace(/^~(?=[/\\])/, homedir());
}

export function isEnabledFor(language: string): boolean {
  const switches = configuration().get<Record<string, boolean>>("languages", {});
  return switches[language] ?? switches["*"] ?? true;
}

export async function change(name: string, value: unknown): Promise<void> {
  const isTheWorkspaces = FOR_ANYONE.includes(name) && configuration().inspect(name)?.workspaceValue !== undefined;
  await configuration().update(name, value, !isTheWorkspaces);
}
