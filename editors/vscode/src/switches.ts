// The two ways to stop what Moorline offers unasked: a pause, which outlasts a reload, and a language's switch.
import * as vscode from "vscode";

import { isEnabledFor } from "./settings";

// VS Code shares what an extension stores among its windows, but has no event for a change that another one made.
const LOOK_MS = 1_000;

export class Switches implements vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  private readonly timer = setInterval(() => this.look(), LOOK_MS);
  private isPaused = false;

  constructor(private readonly memory: vscode.Memento) {
    this.look();
  }

  /** "paused", "off for markdown", or nothing if Moorline is on. */
  whyOff(document: vscode.TextDocument | undefined): string {
    if (this.isPaused) return "paused";
    return document && !isEnabledFor(document.languageId) ? `off for ${document.languageId}` : "";
  }

  async togglePause(): Promise<void> {
    await this.memory.update("isPaused", !this.isPaused);
    this.look();
  }

  dispose(): void {
    clearInterval(this.timer);
    this.changes.dispose();
  }

  private look(): void {
    const wasPaused = this.isPaused;
    this.isPaused = this.memory.get("isPaused", false);
    if (this.isPaused !== wasPaused) this.changes.fire();
  }
}
