// Start the language server, and talk to it.
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient, Middleware, State } from "vscode-languageclient/node";

import { yieldingLookups } from "./lookups";
import { Status } from "./protocol";
import { isEnabledFor, serverPath, serverSettings } from "./settings";
import { StatusItem } from "./status";

const HOW_TO_INSTALL =
  "Install it by running `make install` in Moorline's folder, or put the full path of the `moorline` program in the " +
  "setting moorline.serverPath.";

export class Server {
  readonly log = vscode.window.createOutputChannel("Moorline", { log: true });
  readonly answers = new vscode.EventEmitter<{ question: string; text: string }>();
  private client?: LanguageClient;

  constructor(private readonly item: StatusItem) {}

  async start(): Promise<void> {
    await this.stop();
    try {
      await this.program("--version");
    } catch {
      return this.reportMissing();
    }
    const client = new LanguageClient(
      "moorline",
      "Moorline",
      // Outside the workspace, so that no program in it can be found in place of ours.
      { command: serverPath(), args: ["serve"], options: { cwd: homedir() } },
      {
        documentSelector: [{ scheme: "file" }, { scheme: "untitled" }, { scheme: "vscode-notebook-cell" }],
        initializationOptions: serverSettings,
        outputChannel: this.log,
        middleware: { ...yieldingLookups(), provideInlineCompletionItems: this.suggest },
      },
    );
    this.client = client;
    client.onNotification("moorline/status", (status: Status) => this.item.show(status));
    client.onNotification("moorline/answer", (part: { question: string; text: string }) => this.answers.fire(part));
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Stopped && client === this.client) this.item.fail("The server has stopped. See its log.");
    });
    await client.start();
    await this.run("status");
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client?.isRunning()) await client.dispose();
  }

  async pushSettings(): Promise<void> {
    const settings = { moorline: serverSettings() };
    if (this.client?.isRunning()) await this.client.sendNotification("workspace/didChangeConfiguration", { settings });
  }

  async run<Result>(command: string, argument: object = {}): Promise<Result> {
    if (!this.client?.isRunning()) throw new Error("The server is not running. Run Moorline: Restart Server.");
    return this.client.sendRequest("workspace/executeCommand", { command: `moorline.${command}`, arguments: [argument] });
  }

  async program(...words: string[]): Promise<string> {
    return (await promisify(execFile)(serverPath(), words, { cwd: homedir() })).stdout;
  }

  private readonly suggest: Middleware["provideInlineCompletionItems"] = (document, position, context, token, next) => {
    const isAskedFor = context.triggerKind === vscode.InlineCompletionTriggerKind.Invoke;
    const isWanted = isAskedFor || (!this.item.isPaused && isEnabledFor(document.languageId));
    return isWanted ? next(document, position, context, token) : [];
  };

  private reportMissing(): void {
    const message = `The program \`${serverPath()}\` was not found. ${HOW_TO_INSTALL}`;
    this.item.fail(message);
    void vscode.window.showErrorMessage(`Moorline: ${message}`, "Open Settings").then(async (choice) => {
      if (choice) await vscode.commands.executeCommand("workbench.action.openSettings", "moorline.serverPath");
    });
  }
}
