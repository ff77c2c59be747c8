// The status bar item.
import * as vscode from "vscode";

import { Status } from "./protocol";
import { chosen } from "./settings";
import { Switches } from "./switches";

export class StatusItem implements vscode.Disposable {
  status: Status = {
    state: "loading", message: "Starting", model: "", model_state: "unloaded", notices: [], retrieval: true,
    code_leaves_this_machine: false,
  };
  private readonly item = vscode.window.createStatusBarItem("moorline", vscode.StatusBarAlignment.Right, 100);
  private readonly listeners: vscode.Disposable[];

  constructor(private readonly switches: Switches) {
    const { onDidChangeConfiguration, onDidOpenTextDocument } = vscode.workspace; // the latter also for a change of language
    const events = [switches.onDidChange, vscode.window.onDidChangeActiveTextEditor, onDidChangeConfiguration, onDidOpenTextDocument];
    this.listeners = events.map((event) => event(() => this.show(this.status)));
    this.item.name = "Moorline";
    this.item.command = "moorline.showMenu";
    this.show(this.status);
    this.item.show();
  }

  /** The editor's setting comes first, as it does in the server, which may be down or not have heard of it yet. */
  get usesRetrieval(): boolean {
    return chosen<boolean>("retrieval") ?? this.status.retrieval;
  }

  show(status: Status): void {
    this.status = status;
    const isFailed = status.state === "failed";
    const retrieval = isFailed || status.state === "missing" ? this.usesRetrieval : status.retrieval;
    const notes = [status.code_leaves_this_machine && "remote", !retrieval && "no retrieval"].filter(Boolean);
    this.item.text = this.label() + (notes.length ? ` (${notes.join(", ")})` : "");
    this.item.tooltip = [...new Set([status.message, ...status.notices])].join("\n");
    this.item.backgroundColor = isFailed ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
  }

  fail(message: string): void {
    this.show({ ...this.status, state: "failed", model_state: "unloaded", message });
  }

  dispose(): void {
    [this.item, ...this.listeners].forEach((it) => void it.dispose());
  }

  private label(): string {
    const { state, message } = this.status;
    if (state === "failed") return "$(error) Moorline: failed";
    if (state === "missing") return "$(cloud-download) Moorline: not installed";
    const whyOff = this.switches.whyOff(vscode.window.activeTextEditor?.document);
    if (whyOff) return `$(debug-pause) Moorline: ${whyOff}`;
    return state === "ready" ? "$(check) Moorline: ready" : `$(sync~spin) Moorline: ${message}`;
  }
}
