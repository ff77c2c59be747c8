// Answer `moorline/lookup`: the names that other extensions would list after a dot.
import * as vscode from "vscode";
import { LanguageClient, TextDocumentPositionParams } from "vscode-languageclient/node";

import { within } from "./child";

const { Text, Keyword, Snippet, File } = vscode.CompletionItemKind;
const NOT_MEMBERS = new Set([undefined, Text, Keyword, Snippet, File]);
// By then the user has typed the name. VS Code itself would wait for its slowest provider for ever.
const PATIENCE_MS = 2_000;

export function offerMemberLists(client: LanguageClient): void {
  client.registerFeature({
    fillClientCapabilities: (capabilities) => {
      capabilities.experimental = { ...(capabilities.experimental as object | undefined), moorlineLookup: true };
    },
    initialize: () => undefined,
    getState: () => ({ kind: "static" }),
    clear: () => undefined,
  });
  client.onRequest("moorline/lookup", async ({ textDocument, position }: TextDocumentPositionParams) => {
    const converter = client.protocol2CodeConverter;
    const place = [converter.asUri(textDocument.uri), converter.asPosition(position)];
    const asked = vscode.commands.executeCommand<vscode.CompletionList | undefined>("vscode.executeCompletionItemProvider", ...place);
    const list = await within(PATIENCE_MS, Promise.resolve(asked));
    return { names: list?.items.filter((item) => !NOT_MEMBERS.has(item.kind)).flatMap(nameOf) ?? [] };
  });
}

/** A label may hold a signature or a marker too, as in `push(…)` and `• size`. */
function nameOf({ label, filterText }: vscode.CompletionItem): string[] {
  return (filterText ?? (typeof label === "string" ? label : label.label)).match(/[\p{L}\p{N}_]+/u)?.slice(0, 1) ?? [];
}
