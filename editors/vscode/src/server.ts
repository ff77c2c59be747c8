// Start the language server, and talk to it.
import { homedir } from "node:os";
import * as vscode from "vscode";
import { LanguageClient, Location, State } from "vscode-languageclient/node";

import { Interpreter } from "./interpreter";
import { yieldingLookups } from "./lookups";
import { outputOf, serverPath } from "./programs";
import { DOCUMENTS, NextEdit, Status } from "./protocol";
import { chosenServerPath, openSetting, serverSettings } from "./settings";
import { StatusItem } from "./status";
import { Suggestions } from "./suggestions";

const NOT_INSTALLED = "The server is not installed. Run Moorline: Install Server.";

export class Server {
  readonly log = vscode.window.createOutputChannel("Moorline", { log: true });
  readonly answers = new vscode.EventEmitter<{ question: string; text: string }>();
  /** At each start, the version of the server that was found, or nothing if none is installed. */
  readonly versions = new vscode.EventEmitter<string | undefined>();
  /** The model or the index has become ready, so there may be a better answer now. */
  readonly loads = new vscode.EventEmitter<void>();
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
      this.item.show({ ...this.item.status, state: "loading", model_state: "unloaded", message: "Starting" });
      await this.end();
      const path = serverPath();
      const said = await this.unasked(path ? outputOf(path, "--version") : undefined);
      if (!path || said === undefined) return this.reportMissing(isQuiet);
      this.versions.fire(said.trim().split(" ").at(-1));
      // An extension cannot close its own message.
      if (this.isErrorShown) await vscode.commands.executeCommand("notifications.hideToasts");
      this.isErrorShown = false;
      this.client = this.newClient(path);
      await this.client.start();
    });
  }

  /** It may have been installed meanwhile, by another window or in a terminal. */
  async startIfInstalled(): Promise<void> {
    if (this.item.status.state === "missing" && serverPath()) await this.start();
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
    if (!this.running) throw new Error(serverPath() ? "The server is not running. Run Moorline: Restart Server." : NOT_INSTALLED);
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
    const path = serverPath();
    if (!path) throw new Error(NOT_INSTALLED);
    return outputOf(path, ...words);
  }

  private get running(): LanguageClient | undefined {
    return this.client?.isRunning() ? this.client : undefined;
  }

  private newClient(command: string): LanguageClient {
    const client = new LanguageClient(
      "moorline",
      "Moorline",
      // Outside the workspace, so that no program in it can be found in place of ours.
      { command, args: ["serve"], options: { cwd: homedir() } },
      {
        documentSelector: DOCUMENTS,
        initializationOptions: () => serverSettings(this.interpreter.path),
        outputChannel: this.log,
        middleware: { ...yieldingLookups(), provideInlineCompletionItems: this.suggestions.provide },
      },
    );
    client.onNotification("moorline/status", (status: Status) => this.show(status));
    client.onNotification("moorline/answer", (part: { question: string; text: string }) => this.answers.fire(part));
    client.onNotification("moorline/refresh", () => void this.unasked(this.suggestions.refresh()));
    client.onDidChangeState(({ newState }) => {
      if (client !== this.client) return;
      // Also after a crash, when the client has started the server anew. Asking for the status loads the model.
      if (newState === State.Running) void this.unasked(this.run<Status>("status").then((status) => this.show(status)));
      if (newState === State.Stopped) this.item.fail("The server has stopped. See its log.");
    });
    return client;
  }

  private show(status: Status): void {
    const before = this.item.status;
    this.item.show(status);
    if ((["state", "model_state"] as const).some((it) => status[it] === "ready" && before[it] !== "ready")) this.loads.fire();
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
    const chosen = chosenServerPath();
    if (!chosen) {
      this.item.show({ ...this.item.status, state: "missing", message: NOT_INSTALLED });
      return this.versions.fire(undefined);
    }
    const message = `The program \`${chosen}\` was not found. Mend the setting moorline.serverPath, or clear it to have the server installed.`;
    this.item.fail(message);
    if (isQuiet) return;
    this.isErrorShown = true;
    void vscode.window.showErrorMessage(`Moorline: ${message}`, "Open Settings").then(async (choice) => {
      this.isErrorShown = false;
      if (choice) await openSetting("serverPath");
    });
  }
}
