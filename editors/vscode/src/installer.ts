// Offer to install the server where it is missing or old, and do so with the install.py that the extension carries.
import { createInterface } from "node:readline";
import * as vscode from "vscode";

import { Child } from "./child";
import { findPython } from "./programs";
import { chosenServerPath } from "./settings";
import { StatusItem } from "./status";
import { Supervisor } from "./supervisor";

const { showErrorMessage, showInformationMessage, showWarningMessage } = vscode.window;

export class Installer {
  private readonly version: string;
  private underWay?: Promise<void>;
  private child?: Child;
  private hasSpoken = false;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly supervisor: Supervisor,
    private readonly item: StatusItem,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.version = (context.extension.packageJSON as { version: string }).version;
  }

  /** `found` is the version of the server at hand, if there is one. A "No" holds until the extension is upgraded. */
  async consider(found: string | undefined): Promise<void> {
    const isDeclined = this.context.globalState.get("declinedVersion") === this.version;
    if (found !== this.version && !this.hasSpoken && !isDeclined) await this.offer(found);
  }

  async offer(found?: string): Promise<void> {
    this.hasSpoken = true;
    const mismatch = `Moorline's server is version ${found}, and this extension is version ${this.version}.`;
    if (found && found.localeCompare(this.version, "en", { numeric: true }) > 0) {
      return void showWarningMessage(`${mismatch} Upgrade the extension.`);
    }
    if (chosenServerPath()) return void showWarningMessage(`${mismatch} Upgrade the one that moorline.serverPath names, or clear that setting.`);
    const question = found
      ? `${mismatch} Upgrade the server?`
      : "Moorline needs its server, which runs on this machine. Install it? With its model it takes 2 GB, and a few minutes.";
    const choice = await showInformationMessage(question, found ? "Upgrade" : "Install", "No");
    if (choice === "No") await this.context.globalState.update("declinedVersion", this.version);
    else if (choice) await this.install();
  }

  install(): Promise<void> {
    return (this.underWay ??= this.installAndStart().finally(() => (this.underWay = undefined)));
  }

  /** Stop the installer, with pip and the compiler under it. A later install goes on from what is there. */
  async cancel(): Promise<void> {
    await this.child?.stop();
  }

  private async installAndStart(): Promise<void> {
    this.hasSpoken = true;
    const python = await findPython();
    if (!python) return void this.askForPython();
    await this.supervisor.stop(); // Windows does not let a running program be replaced
    const options = { location: vscode.ProgressLocation.Notification, title: "Installing Moorline", cancellable: true };
    const failure = await vscode.window.withProgress(options, (progress, token) => this.runInstaller(python, progress, token));
    if (failure) void this.report(failure);
    await this.supervisor.start();
  }

  /** Returns why it failed, if it did. The installer prints its steps, and ends its errors with the remedy. */
  private async runInstaller(
    python: string,
    progress: vscode.Progress<{ message: string }>,
    token: vscode.CancellationToken,
  ): Promise<string | undefined> {
    this.item.show({ ...this.item.status, state: "loading", message: "Installing" });
    const script = this.context.asAbsolutePath("dist/source/install.py");
    this.child = new Child(python, "-I", "-X", "utf8", script, "--standalone");
    createInterface(this.child.process.stdout).on("line", (message) => {
      this.log.info(message);
      progress.report({ message });
    });
    createInterface(this.child.process.stderr).on("line", (line) => this.log.error(line));
    let cancelling: Promise<void> | undefined;
    token.onCancellationRequested(() => (cancelling = this.cancel()));
    const failure = await this.child.ended;
    await cancelling; // the installer ends before its children do
    return token.isCancellationRequested ? undefined : failure;
  }

  private async report(failure: string): Promise<void> {
    const choice = await showErrorMessage(`Moorline: ${failure}`, "Try Again", "Show Log");
    if (choice === "Show Log") this.log.show();
    else if (choice) await this.install();
  }

  private async askForPython(): Promise<void> {
    const message = "Moorline needs Python, and found none. Install Python 3.13, open VS Code again, and run Moorline: Install Server.";
    if (await showErrorMessage(message, "Get Python")) await vscode.env.openExternal(vscode.Uri.parse("https://www.python.org/downloads/"));
  }
}
