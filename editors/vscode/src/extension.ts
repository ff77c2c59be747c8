// A thin client: every decision about a suggestion is the server's.
import * as vscode from "vscode";

import { commandsFor } from "./commands";
import { openSource } from "./pages";
import { Server } from "./server";
import { StatusItem } from "./status";

interface Manifest {
  contributes: { commands: { command: string; title: string }[] };
}

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const item = new StatusItem();
  const running = (server = new Server(item));
  const commands = { ...commandsFor(running, item), showMenu: () => showMenu(context, item) };
  context.subscriptions.push(
    item,
    running.log,
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`moorline.${name}`, () => reported(run))),
    vscode.commands.registerCommand("moorline.openSource", openSource),
    vscode.workspace.onDidGrantWorkspaceTrust(() => running.pushSettings()),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("moorline.serverPath")) await reported(() => running.start());
      else if (event.affectsConfiguration("moorline")) await running.pushSettings();
    }),
  );
  await reported(() => running.start());
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}

async function showMenu(context: vscode.ExtensionContext, item: StatusItem): Promise<void> {
  const { commands } = (context.extension.packageJSON as Manifest).contributes;
  const entries = commands.map(({ command, title }) => ({ command, label: title }));
  const chosen = await vscode.window.showQuickPick(entries, { title: item.status.message });
  if (chosen) await vscode.commands.executeCommand(chosen.command);
}

async function reported(run: () => unknown): Promise<void> {
  try {
    await run();
  } catch (error) {
    void vscode.window.showWarningMessage(`Moorline: ${error instanceof Error ? error.message : String(error)}`);
  }
}
