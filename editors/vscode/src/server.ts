// Talk to the language server.
import * as vscode from "vscode";
import { CloseAction, ErrorAction, ErrorCodes, LanguageClient, Location, ResponseError, State } from "vscode-languageclient/node";

import { Child, outputOf } from "./child";
import { Interpreter } from "./interpreter";
import { yieldingLookups } from "./lookups";
import { offerMemberLists } from "./memberLists";
import { serverPath } from "./programs";
import { DOCUMENTS, NextEdit, NextEditReply, Status } from "./protocol";
import { serverSettings } from "./settings";
import { StatusItem } from "./status";
import { Suggestions } from "./suggestions";
import { LEAVE_MS, NOT_INSTALLED, Supervisor } from "./supervisor";

// For a command that only reads a few folders.
const PROGRAM_SECONDS = 30;

/** The library forces a message on the user when a connection fails. The supervisor's names the cause instead. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown, showNotification: boolean | "force" = true): void {
    super.error(message, data, showNotification === true);
  }
}

export class Server {
  readonly log = vscode.window.createOutputChannel("Moorline", { log: true });
  readonly answers = new vscode.EventEmitter<{ question: string; text: string }>();
  /** The model or the index has become ready, so there may be a better answer now. */
  readonly loads = new vscode.EventEmitter<void>();
  readonly interpreter = new Interpreter();
  readonly supervisor: Supervisor;

  constructor(
    private readonly item: StatusItem,
    private readonly suggestions: Suggestions,
  ) {
    this.supervisor = new Supervisor(item, this.log, (child) => this.connect(child));
  }

  async pushSettings(): Promise<void> {
    await this.supervisor.turn;
    const settings = { moorline: serverSettings(this.interpreter.path) };
    await this.running?.sendNotification("workspace/didChangeConfiguration", { settings });
  }

  async run<Result>(command: string, argument: object = {}): Promise<Result> {
    await this.supervisor.turn;
    if (!this.running) throw new Error(serverPath() ? "The server is not running. Run Moorline: Restart Server." : NOT_INSTALLED);
    try {
      return await this.running.sendRequest("workspace/executeCommand", { command: `moorline.${command}`, arguments: [argument] });
    } catch (error) {
      const isCutOff = error instanceof ResponseError && error.code === ErrorCodes.PendingResponseRejected;
      throw isCutOff ? new Error("The server stopped before it answered. Try again.") : error;
    }
  }

  /** For the names in the statement that ends with `range`. The server sends the edit, if any is needed. */
  addImports(document: vscode.TextDocument, range: vscode.Range): void {
    const converter = this.running?.code2ProtocolConverter;
    if (converter) void this.unasked(this.run("addImports", { uri: converter.asUri(document.uri), range: converter.asRange(range) }));
  }

  async nextEdit(document: vscode.TextDocument, position: vscode.Position): Promise<NextEditReply | undefined> {
    const client = this.running;
    if (!client || !vscode.languages.match(DOCUMENTS, document)) return undefined;
    const params = {
      textDocument: client.code2ProtocolConverter.asVersionedTextDocumentIdentifier(document),
      position: client.code2ProtocolConverter.asPosition(position),
    };
    return this.unasked(client.sendRequest<NextEditReply>("textDocument/copilotInlineEdit", params));
  }

  async report({ id }: NextEdit, outcome: "shown" | "accepted" | "dismissed"): Promise<void> {
    await this.unasked(this.running?.sendNotification("moorline/nextEditOutcome", { id, outcome }));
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
    return outputOf(PROGRAM_SECONDS, path, ...words);
  }

  private get running(): LanguageClient | undefined {
    return this.supervisor.client;
  }

  private connect(child: Child): LanguageClient {
    const client = new QuietClient("moorline", "Moorline", () => Promise.resolve(child.process), {
      documentSelector: DOCUMENTS,
      initializationOptions: () => serverSettings(this.interpreter.path),
      outputChannel: this.log,
      middleware: { ...yieldingLookups(), provideInlineCompletionItems: this.suggestions.provide },
      // Whatever goes wrong ends the process, and the supervisor takes it from there.
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          void child.stop(LEAVE_MS);
          return { action: CloseAction.DoNotRestart, message: "The connection has closed.", handled: true };
        },
      },
    });
    offerMemberLists(client);
    client.onNotification("moorline/status", (status: Status) => this.show(status));
    client.onNotification("moorline/answer", (part: { question: string; text: string }) => this.answers.fire(part));
    client.onNotification("moorline/refresh", () => void this.unasked(this.suggestions.refresh()));
    client.onDidChangeState(({ newState }) => {
      // Asking for the status loads the model.
      if (newState === State.Running) void this.unasked(this.run<Status>("status").then((status) => this.show(status)));
    });
    return client;
  }

  private show(status: Status): void {
    const before = this.item.status;
    this.item.show(status);
    if ((["state", "model_state"] as const).some((it) => status[it] === "ready" && before[it] !== "ready")) this.loads.fire();
  }

  /** The failure of something that the user did not ask for goes to the log, and not in their way. */
  private async unasked<Result>(work: Promise<Result> | undefined): Promise<Result | undefined> {
    return work?.catch((error: unknown) => void this.log.warn(String(error)));
  }
}
