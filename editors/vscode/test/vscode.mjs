// A stand-in for the parts of VS Code's API that the tested modules use. Tests set and read `state`.
export const state = {};

/** `user`, `workspace` and each of `folders` hold settings. `choice` is the button that is pressed in any message. */
export function reset(values = {}) {
  Object.assign(state, { user: {}, workspace: {}, folders: [], isTrusted: true, choice: undefined, messages: [], applied: [] }, values);
}

export class Position {
  constructor(line, character) {
    Object.assign(this, { line, character });
  }
}

export class Range {
  constructor(line, character, endLine, endCharacter) {
    this.start = new Position(line, character);
    this.end = new Position(endLine, endCharacter);
  }
}

export class EventEmitter {
  fire() {}
}

export class ThemeColor {}

export class WorkspaceEdit {
  edits = [];
  replace(uri, range, text, metadata) {
    this.edits.push({ place: `${uri}:${range.start.line}`, text, ...metadata });
  }
}

export const Uri = { parse: (text) => text };
export const StatusBarAlignment = {};

export const workspace = {
  /** `state.files` has the lines of each. */
  openTextDocument: async (uri) => ({
    uri,
    version: 1,
    getText: ({ start, end }) => state.files[uri][start.line].slice(start.character, end.character),
  }),
  applyEdit: async ({ edits }) => state.applied.push(edits) > 0,
  get isTrusted() {
    return state.isTrusted;
  },
  get workspaceFolders() {
    return state.folders.map((settings) => ({ uri: settings }));
  },
  getConfiguration: (_section, folder) => ({
    inspect: (name) => ({ globalValue: state.user[name], workspaceValue: state.workspace[name], workspaceFolderValue: folder?.[name] }),
    update: async (name, value, isGlobal) => ((isGlobal ? state.user : state.workspace)[name] = value),
  }),
};

async function showMessage(message) {
  state.messages.push(message);
  return state.choice;
}

export const ProgressLocation = {};

export const window = {
  createStatusBarItem: () => (state.item = { show() {}, hide() {} }),
  showInformationMessage: showMessage,
  showWarningMessage: showMessage,
  showErrorMessage: showMessage,
  /** Cancel is pressed when the step `state.cancelAt` is reported. */
  withProgress({ cancellable }, work) {
    let onCancel;
    const token = { isCancellationRequested: false, onCancellationRequested: (listener) => (onCancel = listener) };
    function report({ message }) {
      token.isCancellationRequested = cancellable && message === state.cancelAt;
      if (token.isCancellationRequested) onCancel();
    }
    return work({ report }, token);
  },
};
