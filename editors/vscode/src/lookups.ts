// VS Code lists what every provider finds. Where another one has an answer, Moorline gives none.
import * as vscode from "vscode";
import { Middleware } from "vscode-languageclient/node";

export function yieldingLookups(): Middleware {
  const underWay = new Set<string>();

  /** Asking VS Code for all providers' answers asks us again, and that inner call finds nothing. */
  async function unlessOthersAnswer<Result>(command: string, question: unknown[], ours: () => vscode.ProviderResult<Result>) {
    const key = JSON.stringify([command, ...question.map((part) => (part instanceof vscode.Uri ? part.toString() : part))]);
    if (underWay.has(key)) return null;
    underWay.add(key);
    try {
      const theirs = await vscode.commands.executeCommand<unknown[] | undefined>(command, ...question);
      if (theirs?.length) return null;
    } finally {
      underWay.delete(key);
    }
    return await ours();
  }

  return {
    provideDefinition: (document, position, token, next) =>
      unlessOthersAnswer("vscode.executeDefinitionProvider", [document.uri, position], () => next(document, position, token)),
    provideReferences: (document, position, options, token, next) =>
      unlessOthersAnswer("vscode.executeReferenceProvider", [document.uri, position], () =>
        next(document, position, options, token),
      ),
    provideWorkspaceSymbols: (query, token, next) =>
      unlessOthersAnswer("vscode.executeWorkspaceSymbolProvider", [query], () => next(query, token)),
  };
}
