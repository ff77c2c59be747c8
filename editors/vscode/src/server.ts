// Start the language server, and talk to it.
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient, Location, State } from "vscode-languageclient/node";

import { Interpreter } from "./interpreter";
import { yieldingLookups } from "./lookups";
import { DOCUMENTS, NextEdit, Status } from "./protocol";
import { openSetting, serverPath, serverSettings } from "./settings";
import { StatusItem } from "./status";
import { Suggestions } from "./suggestions";

const HOW_TO_INSTALL =
  "Install it by running `python install.py` in Moorline's folder, or put the full path of the `moorline` program in the " +
  "setting moorline.serverPath.";

export class Server {
  readonly log = vscode.window.createOutputChannel("Moorline", { log: true });
  readonly answers = new vscode.EventEmitter<{ question: string; text: string }>();
  readonly interpreter = new Interpreter();
  private client?: LanguageClient;
  /** Starts and stops wait their turn, so that two in quick succession leave one server. */
  private turn: Promise<void> = Promise.resolve();
  private isErrorShown = false;

  constructor(
    private readonly item: StatusItem,
    private readonly suggestions: Suggestions,
  ) {}

  /** `isQuiet`: a missing program shows only in the status bar, because its path may be half typed. */
  start(isQuiet = false): Promise<void> {
    return this.inTurn(async () => {
      this.item.show({ ...this.item.status, state: "loading", message: "Starting" });
      await this.end();
      try {
        await this.program("--version");
      } catch {
        return this.reportMissing(isQuiet);
      }
      // An extension cannot close its own message.
      if (this.isErrorShown) await vscode.commands.executeCommand("notifications.hideToasts");
      this.isErrorShown = false;
      this.client = this.newClient();
      await this.client.start();
    });
  }

  stop(): Promise<void> {
    return this.inTurn(() => this.end());
  }

  async pushSettings(): Promise<void> {
    await this.turn;
    const settings = { moorline: serverSettings(this.interpreter.path) };
    await this.running?.sendNotification("workspace/didChangeConfiguration", { settings });
  }

  async run<Result>(command: string, argument: object = {}): Promise<Result> {
    await this.turn;
    if (!this.running) throw new Error("The server is not running. Run Moorline: Restart Server.");
    return this.running.sendRequest("workspace/executeCommand", { command: `moorline.${command}`, arguments: [argument] });
  }

  /** For the names in the statement that ends with `range`. The server sends the edit, if any is needed. */
  addImports(document: vscode.TextDocument, range: vscode.Range): void {
    const converter = this.running?.code2ProtocolConverter;
    if (converter) void this.unasked(this.run("addImports", { uri: converter.asUri(document.uri), range: converter.asRange(range) }));
  }

  async nextEdit(document: vscode.TextDocument, position: vscode.Position): Promise<NextEdit | undefined> {
    const client = this.running;
    if (!client || !vscode.languages.match(DOCUMENTS, document)) return undefined;
    const params = {
      textDocument: client.code2ProtocolConverter.asVersionedTextDocumentIdentifier(document),
      position: client.code2ProtocolConverter.asPosition(position),
    };
    return (await this.unasked(client.sendRequest<{ edits: NextEdit[] }>("textDocument/copilotInlineEdit", params)))?.edits[0];
  }

  report({ id }: NextEdit, outcome: "shown" | "accepted" | "dismissed"): void {
    void this.unasked(this.running?.sendNotification("moorline/nextEditOutcome", { id, outcome }));
  }

  /** The definitions that Moorline itself knows, whatever other extensions say. */
  async definitions(document: vscode.TextDocument, position: vscode.Position): Promise<vscode.Location[]> {
    const client = this.running;
    const params = client?.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
    const found = await this.unasked(client?.sendRequest<Location[]>("textDocument/definition", params));
    return (found ?? []).map((it) => client!.protocol2CodeConverter.asLocation(it));
  }

  async program(...words: string[]): Promise<string> {
    return (await promisify(execFile)(serverPath(), words, { cwd: homedir() })).stdout;
  }

  private get running(): LanguageClient | undefined {
    return this.client?.isRunning() ? this.client : undefined;
  }

  private newClient(): LanguageClient {
    const client = new LanguageClient(
      "moorline",
      "Moorline",
      // Outside the workspace, so that no program in it can be found in place of ours.
      { command: serverPath(), args: ["serve"], options: { cwd: homedir() } },
      {
        documentSelector: DOCUMENTS,
        initializationOptions: () => serverSettings(this.interpreter.path),
        outputChannel: this.log,
        middleware: { ...yieldingLookups(), provideInlineCompletionItems: this.suggestions.provide },
      },
    );
    client.onNotification("moorline/status", (status: Status) => this.item.show(status));
    client.onNotification("moorline/answer", (part: { question: string; text: string }) => this.answers.fire(part));
    client.onNotification("moorline/refresh", () => void this.unasked(this.suggestions.refresh()));
    client.onDidChangeState(({ newState }) => {
      if (client !== this.client) return;
      // Also after a crash, when the client has started the server anew. Asking for the status loads the model.
      if (newState === State.Running) void this.unasked(this.run<Status>("status").then((status) => this.item.show(status)));
      if (newState === State.Stopped) this.item.fail("The server has stopped. See its log.");
    });
    return client;
  }

  private async end(): Promise<void> {
    const client = this.running;
    this.client = undefined;
    await this.unasked(client?.dispose());
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.turn.then(work);
    this.turn = done.catch(() => undefined); // the caller reports it
    return done;
  }

  /** The failure of something that the user did not ask for goes to the log, and not in their way. */
  private async unasked<Result>(work: Promise<Result> | undefined): Promise<Result | undefined> {
    return work?.catch((error: unknown) => void this.log.warn(String(error)));
  }

  private reportMissing(isQuiet: boolean): void {
    const message = `The program \`${serverPath()}\` was not found. ${HOW_TO_INSTALL}`;
    this.item.fail(message);
    if (isQuiet) return;
    this.isErrorShown = true;
    void vscode.window.showErrorMessage(`Moorline: ${message}`, "Open Settings").then(async (choice) => {
      this.isErrorShown = false;
      if (choice) await openSetting("serverPath");
    });
  }
}
