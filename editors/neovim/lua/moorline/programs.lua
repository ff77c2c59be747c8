-- Find the server, and a Python to install it with. An editor that was started from the desktop often has a short PATH.
local child = require("moorline.child")
local config = require("moorline.config")

local M = {}

local IS_WINDOWS = vim.fn.has("win32") == 1
-- install.py uses the first, and Homebrew and python.org the others.
local OFF_THE_PATH = IS_WINDOWS and { "~/.local/bin" } or { "~/.local/bin", "/opt/homebrew/bin", "/usr/local/bin" }
-- install.py runs on these, and gets a newer Python for itself if it needs one.
local IS_NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 8))"
-- Python says so in a fraction of a second.
local ANSWER_SECONDS = 10

-- A program from the Microsoft Store is an alias, which can be run but not followed. `executable()` tries to follow it.
local function is_program(path)
  local is_alias = IS_WINDOWS and vim.endswith(path:lower(), ".exe") and vim.uv.fs_lstat(path) ~= nil
  return is_alias or vim.fn.executable(path) == 1
end

-- Never relative to the current folder, where a project could put a program of its own.
local function places_of(name)
  local folders = vim.list_extend(vim.split(vim.env.PATH or "", IS_WINDOWS and ";" or ":"), OFF_THE_PATH)
  return vim
    .iter(folders)
    :map(function(folder)
      return vim.fs.joinpath(vim.fs.normalize(folder), IS_WINDOWS and name .. ".exe" or name)
    end)
    :filter(function(path)
      return vim.fn.isabsolutepath(path) == 1 and is_program(path)
    end)
end

--- Whether `cmd` names a program of the user's own choice.
function M.is_chosen()
  return config.options.cmd[1] ~= "moorline"
end

--- The one in `cmd`, or else the one that was installed last. Nil if it is not there.
function M.server()
  if M.is_chosen() then
    local name = vim.fs.normalize(config.options.cmd[1], { expand_env = false })
    local path = vim.fn.exepath(config.options.cmd[1])
    return path ~= "" and path or is_program(name) and name or places_of((name:gsub("%.exe$", ""))):next()
  end
  return places_of("moorline"):fold(nil, function(latest, path)
    return (not latest or vim.fn.getftime(path) > vim.fn.getftime(latest)) and path or latest
  end)
end

--- Each is run, since Windows and macOS come with a `python3` that only offers to install one.
function M.python()
  for _, name in ipairs(IS_WINDOWS and { "py", "python", "python3" } or { "python3", "python" }) do
    for path in places_of(name) do
      if child.succeeds({ path, "-I", "-c", IS_NEW_ENOUGH }, ANSWER_SECONDS) then
        return path
      end
    end
  end
end

return M
