// The status bar item.
import * as vscode from "vscode";

import { Status } from "./protocol";

export class StatusItem implements vscode.Disposable {
  isPaused = false;
  status: Status = {
    state: "loading", message: "Starting", model: "", notices: [], retrieval: true, code_leaves_this_machine: false,
  };
  private readonly item = vscode.window.createStatusBarItem("moorline", vscode.StatusBarAlignment.Right, 100);

  constructor() {
    this.item.name = "Moorline";
    this.item.command = "moorline.showMenu";
    this.show(this.status);
    this.item.show();
  }

  show(status: Status): void {
    this.status = status;
    const isFailed = status.state === "failed";
    const notes = [status.code_leaves_this_machine && "remote", !status.retrieval && "no retrieval"].filter(Boolean);
    this.item.text = this.label() + (notes.length ? ` (${notes.join(", ")})` : "");
    this.item.tooltip = [...new Set([status.message, ...status.notices])].join("\n");
    this.item.backgroundColor = isFailed ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
  }

  fail(message: string): void {
    this.show({ ...this.status, state: "failed", message });
  }

  togglePause(): void {
    this.isPaused = !this.isPaused;
    this.show(this.status);
  }

  dispose(): void {
    this.item.dispose();
  }

  private label(): string {
    const { state, message } = this.status;
    if (state === "failed") return "$(error) Moorline: failed";
    if (this.isPaused) return "$(debug-pause) Moorline: paused";
    return state === "ready" ? "$(check) Moorline: ready" : `$(sync~spin) Moorline: ${message}`;
  }
}
