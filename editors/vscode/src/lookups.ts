// VS Code lists what every provider finds, so Moorline leaves out what another one has.
import * as vscode from "vscode";
import { Middleware } from "vscode-languageclient/node";

export function yieldingLookups(): Middleware {
  const underWay = new Set<string>();

  /** Asking VS Code for all providers' answers asks us again. That inner call gets null, and must find nothing. */
  async function othersAnswers<Result>(command: string, ...question: unknown[]): Promise<Result[] | null> {
    const key = JSON.stringify([command, ...question.map((part) => (part instanceof vscode.Uri ? part.toString() : part))]);
    if (underWay.has(key)) return null;
    underWay.add(key);
    try {
      return (await vscode.commands.executeCommand<Result[] | undefined>(command, ...question)) ?? [];
    } finally {
      underWay.delete(key);
    }
  }

  return {
    async provideDefinition(document, position, token, next) {
      const theirs = await othersAnswers("vscode.executeDefinitionProvider", document.uri, position);
      return theirs?.length === 0 ? next(document, position, token) : null;
    },
    async provideReferences(document, position, options, token, next) {
      const theirs = await othersAnswers("vscode.executeReferenceProvider", document.uri, position);
      return theirs?.length === 0 ? next(document, position, options, token) : null;
    },
    async provideWorkspaceSymbols(query, token, next) {
      const theirs = await othersAnswers<vscode.SymbolInformation>("vscode.executeWorkspaceSymbolProvider", query);
      const listed = new Set(theirs?.map(identityOf));
      return theirs && (await next(query, token))?.filter((symbol) => !listed.has(identityOf(symbol)));
    },
  };
}

/** TypeScript names a function `receipt()`, and gopls a method `Pot.Fill`. */
function identityOf({ name, location }: vscode.SymbolInformation): string {
  return `${location.uri.toString()} ${name.replace(/\(.*\)$/, "").split(".").at(-1)}`;
}
