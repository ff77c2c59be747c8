// A stand-in for the parts of VS Code's API that the tested modules use. Tests set and read `state`.
export const state = {};

/** `user`, `workspace` and each of `folders` hold settings. `choice` is the button that is pressed in any message. */
export function reset(values = {}) {
  Object.assign(state, { user: {}, workspace: {}, folders: [], isTrusted: true, choice: undefined, messages: [] }, values);
}

export const workspace = {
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
