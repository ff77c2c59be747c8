-- Start the language server, and talk to it.
local config = require("moorline.config")
local ghost = require("moorline.ghost")
local next_edit = require("moorline.next_edit")

local M = { on_answer = function(_) end }

local MARKERS = { { ".git", ".hg", ".jj" }, "moorline.toml", "pyproject.toml" }
local LOOKUPS = { ["textDocument/definition"] = true, ["textDocument/references"] = true, ["workspace/symbol"] = true }
local statuses = {}
local is_missing = false
-- A server that keeps crashing is left stopped.
local restarts_left = 4

function M.client()
  return vim.lsp.get_clients({ name = "moorline", bufnr = 0 })[1] or vim.lsp.get_clients({ name = "moorline" })[1]
end

function M.status()
  local client = M.client()
  return client and statuses[client.id]
end

--- Run one of the server's commands. A failure is shown, and `on_result` is then not called.
function M.run(command, argument, on_result)
  local client = M.client()
  if not client then
    return vim.notify("Moorline is not running. Open a file, or see :checkhealth moorline.", vim.log.levels.WARN)
  end
  local params = { command = "moorline." .. command, arguments = { argument } }
  client:request("workspace/executeCommand", params, function(failure, result)
    if failure then
      vim.notify("Moorline: " .. failure.message, vim.log.levels.WARN)
    elseif on_result then
      on_result(result)
    end
  end)
end

function M.push_settings()
  for _, client in ipairs(vim.lsp.get_clients({ name = "moorline" })) do
    client:notify("workspace/didChangeConfiguration", { settings = { moorline = config.settings() } })
  end
end

-- Neovim lists what every client answers, so lookups are left to another server that offers them.
-- And ghost.lua asks for suggestions, so Neovim must not, even if the user has enabled that for every server.
local function hide_methods(client)
  local supports = client.supports_method
  function client.supports_method(self, method, bufnr)
    if method == "textDocument/inlineCompletion" then
      return false
    end
    for _, other in ipairs(LOOKUPS[method] and vim.lsp.get_clients({ bufnr = bufnr or 0 }) or {}) do
      if other.name ~= "moorline" and other:supports_method(method, bufnr) then
        return false
      end
    end
    return supports(self, method, bufnr)
  end
end

-- A file outside the project, such as a library's, must not make its own folder a workspace.
local function root_of(bufnr)
  local here, running = vim.fn.getcwd(), M.client()
  local file = vim.api.nvim_buf_get_name(bufnr)
  if running and not vim.fs.relpath(here, file) and (file == "" or file:find("site%-packages") or file:find("/lib/")) then
    return running.root_dir
  end
  return file ~= "" and vim.fs.root(bufnr, MARKERS) or (running and running.root_dir) or here
end

local function follow(_, bufnr)
  local group = vim.api.nvim_create_augroup("moorline." .. bufnr, {})
  local function on(events, callback)
    vim.api.nvim_create_autocmd(events, { group = group, buffer = bufnr, callback = callback })
  end
  ghost.attach(bufnr, on)
  next_edit.attach(on)
  on("BufUnload", function()
    vim.b[bufnr].moorline_attached = nil
  end)
end

local function restart(code, signal, client_id)
  local was_stopped = code == 0 and (signal == 0 or signal == 15)
  if was_stopped or vim.v.exiting ~= vim.NIL then
    return
  elseif restarts_left == 0 then
    return vim.notify("Moorline's server keeps crashing. Run `moorline doctor` in a shell.", vim.log.levels.ERROR)
  end
  restarts_left = restarts_left - 1
  for _, bufnr in ipairs(vim.api.nvim_list_bufs()) do
    if vim.b[bufnr].moorline_attached == client_id then
      vim.b[bufnr].moorline_attached = nil
      M.attach(bufnr)
    end
  end
end

function M.attach(bufnr)
  local is_blank = vim.api.nvim_buf_get_name(bufnr) == "" and vim.bo[bufnr].filetype == ""
  if is_missing or is_blank or vim.bo[bufnr].buftype ~= "" or vim.b[bufnr].moorline_attached then
    return
  elseif not config.is_enabled_for(vim.bo[bufnr].filetype) then
    return
  elseif vim.fn.executable(config.command()[1]) == 0 then
    is_missing = true
    local message = "Moorline: `%s` was not found. Install it as its README says, or give its path in `cmd`."
    return vim.notify(message:format(config.options.cmd[1]), vim.log.levels.ERROR)
  end
  vim.b[bufnr].moorline_attached = vim.lsp.start({
    name = "moorline",
    cmd = config.command(),
    root_dir = root_of(bufnr),
    init_options = config.settings(),
    on_init = function(client)
      hide_methods(client)
      client:request("workspace/executeCommand", { command = "moorline.status" }, function() end)
    end,
    on_attach = follow,
    on_exit = vim.schedule_wrap(restart),
    handlers = {
      ["moorline/status"] = function(_, status, context)
        statuses[context.client_id] = status
        vim.cmd.redrawstatus()
      end,
      ["workspace/applyEdit"] = function(failure, params, context)
        return vim.lsp.handlers["workspace/applyEdit"](failure, { edit = params.edit }, context) -- a label would be printed
      end,
      ["moorline/refresh"] = ghost.refresh,
      ["moorline/answer"] = function(_, part)
        M.on_answer(part)
      end,
    },
  }, { bufnr = bufnr })
end

return M
