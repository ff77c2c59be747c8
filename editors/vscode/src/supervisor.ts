// Keep one server running: start it, start it again after a crash, and say why if it does not run.
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

import { Child, within } from "./child";
import { serverPath, versionOf } from "./programs";
import { chosenServerPath, openSetting } from "./settings";
import { StatusItem } from "./status";

export const NOT_INSTALLED = "The server is not installed. Run Moorline: Install Server.";
// A server answers within two seconds. One that is slower than this is reported, and still used if it does answer.
const START_SECONDS = 15;
// The server gives its indexer six seconds to put its files away.
export const LEAVE_MS = 8_000;
// A server that crashes more often than this is left stopped.
const MOST_RESTARTS = 4;
const RESTARTS_MS = 10 * 60_000;

export class Supervisor {
  /** At each start, the version of the server that was found, or nothing if none is installed. */
  readonly versions = new vscode.EventEmitter<string | undefined>();
  /** Starts and stops wait their turn, so that two in quick succession leave one server. */
  turn: Promise<void> = Promise.resolve();
  private current?: { child: Child; client: LanguageClient };
  private crashTimes: number[] = [];
  private isErrorShown = false;

  constructor(
    private readonly item: StatusItem,
    private readonly log: vscode.LogOutputChannel,
    private readonly connect: (child: Child) => LanguageClient,
  ) {}

  /** The connection, while the server is running. */
  get client(): LanguageClient | undefined {
    return this.current?.client.isRunning() ? this.current.client : undefined;
  }

  /** `isQuiet`: a failure shows only in the status bar, because the program's path may be half typed. */
  start(isQuiet = false): Promise<void> {
    this.crashTimes = [];
    return this.inTurn(() => this.launch(isQuiet));
  }

  /** It may have been installed meanwhile, by another window or in a terminal. */
  async startIfInstalled(): Promise<void> {
    if (this.item.status.state === "missing" && serverPath()) await this.start();
  }

  stop(): Promise<void> {
    return this.inTurn(() => this.end());
  }

  private async launch(isQuiet: boolean): Promise<void> {
    this.item.show({ ...this.item.status, state: "loading", model_state: "unloaded", message: "Starting", notices: [] });
    await this.end();
    const path = serverPath();
    if (!path) {
      this.item.show({ ...this.item.status, state: "missing", message: NOT_INSTALLED });
      return this.versions.fire(undefined);
    }
    try {
      this.versions.fire(await versionOf(path));
    } catch (error) {
      return this.failToStart((error as Error).message, isQuiet);
    }
    // An extension cannot close its own message.
    if (this.isErrorShown) await vscode.commands.executeCommand("notifications.hideToasts");
    this.isErrorShown = false;
    await this.serve(path, isQuiet);
  }

  private async serve(path: string, isQuiet: boolean): Promise<void> {
    const child = new Child(path, "serve");
    const client = this.connect(child);
    this.current = { child, client };
    let hasStarted = false;
    const starting = client.start().then(
      () => (hasStarted = true),
      () => child.stop(LEAVE_MS),
    );
    const ending = child.ended.then((reason = "It exited.") => {
      if (this.current?.child !== child) return;
      if (hasStarted) this.restartAfterCrash(reason);
      else this.failToStart(`\`${path} serve\` failed. ${reason}`, isQuiet);
    });
    if (!(await within(1_000 * START_SECONDS, Promise.race([starting, ending]).then(() => true)))) {
      this.item.fail(`\`${path} serve\` has not answered in ${START_SECONDS} seconds. Run Moorline: Restart Server, or \`moorline doctor\`.`);
    }
  }

  /** The new client opens every document again, and the new server's status says what the crash cost. */
  private restartAfterCrash(reason: string): void {
    this.log.error(`The server crashed. ${reason}`);
    this.crashTimes = [...this.crashTimes.filter((time) => Date.now() - time < RESTARTS_MS), Date.now()];
    if (this.crashTimes.length <= MOST_RESTARTS) return void this.inTurn(() => this.launch(false));
    const message = `The server keeps crashing. ${reason} Run \`moorline doctor\` in a shell.`;
    this.item.fail(message);
    void this.showError(message, "Show Log", () => this.log.show());
  }

  private failToStart(cause: string, isQuiet: boolean): void {
    const isChosen = !!chosenServerPath();
    const remedy = isChosen ? "Mend the setting moorline.serverPath, or clear it to have the server installed." : "Install the server again.";
    const message = `${cause} ${remedy}`;
    this.item.fail(message);
    if (isQuiet) return;
    if (isChosen) void this.showError(message, "Open Settings", () => openSetting("serverPath"));
    else void this.showError(message, "Install", () => vscode.commands.executeCommand("moorline.installServer"));
  }

  private async showError(message: string, button: string, action: () => unknown): Promise<void> {
    this.isErrorShown = true;
    const choice = await vscode.window.showErrorMessage(`Moorline: ${message}`, button, "Try Again");
    this.isErrorShown = false;
    if (choice) await (choice === button ? action() : this.start());
  }

  private async end(): Promise<void> {
    const client = this.client;
    const child = this.current?.child;
    this.current = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn(String(error)));
    await child?.stop(client ? LEAVE_MS : 0);
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.turn.then(work);
    this.turn = done.catch((error: unknown) => this.log.error(String(error)));
    return done;
  }
}
