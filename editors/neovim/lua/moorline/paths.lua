-- Compare files' names. On Windows, Neovim keeps the slashes and the case that were typed, while a name that comes from
-- a URI has backslashes. Anywhere, a link gives a file a second name.
local M = {}

local IS_WINDOWS = vim.fn.has("win32") == 1

--- One spelling for all of a file's names. It is for comparing, and not for opening.
function M.key(path)
  local key = vim.fs.normalize(vim.uv.fs_realpath(path) or path, { win = IS_WINDOWS, expand_env = false })
  return IS_WINDOWS and vim.fn.tolower(key) or key
end

function M.is_current_buffer(uri)
  return M.key(vim.uri_to_fname(uri)) == M.key(vim.uri_to_fname(vim.uri_from_bufnr(0)))
end

return M
