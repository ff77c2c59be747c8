// The two ways to stop what Moorline offers unasked: a pause, which outlasts a reload, and a language's switch.
import * as vscode from "vscode";

import { isEnabledFor } from "./settings";

export class Switches {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;

  constructor(private readonly memory: vscode.Memento) {}

  /** "paused", "off for markdown", or nothing if Moorline is on. */
  whyOff(document: vscode.TextDocument | undefined): string {
    if (this.memory.get("isPaused")) return "paused";
    return document && !isEnabledFor(document.languageId) ? `off for ${document.languageId}` : "";
  }

  async togglePause(): Promise<void> {
    await this.memory.update("isPaused", !this.memory.get("isPaused"));
    this.changes.fire();
  }
}
