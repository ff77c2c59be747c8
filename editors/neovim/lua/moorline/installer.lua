-- Offer to install the server where it is missing or old, and do so with the install.py of the plugin's own clone.
local child = require("moorline.child")
local programs = require("moorline.programs")

--- `step` is what the installer is doing, while it runs.
local M = { step = nil }

local CLONE = vim.fs.normalize(vim.uv.fs_realpath(debug.getinfo(1, "S").source:sub(2)) .. "/../../../../..")
local STATE = vim.fs.joinpath(vim.fn.stdpath("state"), "moorline")
local DECLINED = STATE .. "/declined-version"
local LOG = STATE .. "/install.log"
local has_spoken = false
local under_way -- { stop, is_cancelled }

local function read(path)
  return vim.fn.filereadable(path) == 1 and table.concat(vim.fn.readfile(path), "\n") or ""
end

local function write(path, text)
  vim.fn.mkdir(STATE, "p")
  vim.fn.writefile(vim.split(text, "\n"), path)
end

--- The server's version that the plugin was written for. Nil if the plugin was copied out of its clone.
function M.version()
  return read(CLONE .. "/pyproject.toml"):match('\nname = "moorline"\nversion = "(.-)"')
end

local function run(python, on_end)
  local bar = { kind = "progress", source = "moorline", title = "Installing Moorline", status = "running" }
  local function tell(text, status)
    bar.status = status or bar.status
    bar.id = vim.api.nvim_echo({ { text } }, false, bar)
    vim.cmd.redrawstatus()
  end
  local on_output = vim.schedule_wrap(function(_, text)
    local step = text and text:match("([^\r\n]+)%s*$")
    if step and M.step then
      M.step = step
      tell(step:sub(1, math.max(10, vim.v.echospace - #bar.title - 2))) -- a longer line would wait for Enter
    end
  end)
  M.step = "Starting the installer."
  local command = { python, "-I", "-X", "utf8", CLONE .. "/install.py", "--standalone" }
  under_way = {}
  under_way.stop = child.run(command, { stdout = on_output }, function(failure, errors)
    local is_cancelled = under_way.is_cancelled
    under_way = nil
    M.step = nil
    tell(is_cancelled and "Cancelled." or failure and "Failed." or "Done.", failure and "failed" or "success")
    if failure and not is_cancelled then
      write(LOG, errors)
      vim.notify(("Moorline: %s See %s, then run :Moorline install."):format(failure, LOG), vim.log.levels.ERROR)
    end
    on_end()
  end)
  tell("Started. :Moorline install cancel stops it.")
end

--- Stop the installer, with pip and the compiler under it. Returns whether it was running.
function M.cancel()
  if not under_way then
    return false
  end
  under_way.is_cancelled = true
  under_way.stop()
  return true
end

--- The `supervisor` is told to stop the server, and afterwards to start it.
function M.install(supervisor)
  has_spoken = true
  if M.step then
    return vim.notify("Moorline is being installed, and :Moorline install cancel stops that. " .. M.step)
  elseif not M.version() then
    return vim.notify("Moorline: load the plugin from a whole clone, which has the server's source.", vim.log.levels.ERROR)
  end
  local python = programs.python()
  if not python then
    local remedy = "Install Python 3.13 from python.org, open Neovim again, and run :Moorline install."
    return vim.notify("Moorline needs Python, and found none. " .. remedy, vim.log.levels.ERROR)
  end
  supervisor.stop() -- Windows does not let a running program be replaced
  run(python, supervisor.start)
end

--- `found` is the version of the server at hand, if there is one. A "No" holds until the plugin is upgraded.
function M.consider(found, supervisor)
  local wanted = M.version()
  if has_spoken or (found and found == (wanted or found)) or read(DECLINED) == wanted then
    return
  end
  has_spoken = true
  local mismatch = ("Moorline's server is version %s, and this plugin is version %s."):format(found, wanted)
  if found and vim.version.parse(found) and vim.version.gt(found, wanted) then
    return vim.notify(mismatch .. " Upgrade the plugin.", vim.log.levels.WARN)
  elseif programs.is_chosen() then
    return vim.notify(mismatch .. " Upgrade the one that `cmd` names, or leave `cmd` out.", vim.log.levels.WARN)
  end
  local question = found and mismatch .. " Upgrade the server?"
    or "Moorline needs its server, which runs on this machine. Install it? With its model it takes 2 GB, and a few minutes."
  vim.schedule(function()
    vim.ui.select({ found and "Upgrade" or "Install", "No" }, { prompt = question }, function(choice)
      if choice == "No" then
        write(DECLINED, wanted or "")
      elseif choice then
        M.install(supervisor)
      end
    end)
  end)
end

return M
