-- Start the language server, and talk to it.
local config = require("moorline.config")
local ghost = require("moorline.ghost")
local installer = require("moorline.installer")
local next_edit = require("moorline.next_edit")
local programs = require("moorline.programs")

local M = { on_answer = function(_) end }

local MARKERS = { { ".git", ".hg", ".jj" }, "moorline.toml", "pyproject.toml" }
local LOOKUPS = { ["textDocument/definition"] = true, ["textDocument/references"] = true, ["workspace/symbol"] = true }
local statuses = {}
local has_told_of_cmd = false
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
    local remedy = programs.server() and "Open a file, or see :checkhealth moorline." or "Run :Moorline install."
    return vim.notify("Moorline is not running. " .. remedy, vim.log.levels.WARN)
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

local function restart(code, signal)
  local was_stopped = code == 0 and (signal == 0 or signal == 15)
  if was_stopped or vim.v.exiting ~= vim.NIL then
    return
  elseif restarts_left == 0 then
    return vim.notify("Moorline's server keeps crashing. Run `moorline doctor` in a shell.", vim.log.levels.ERROR)
  end
  restarts_left = restarts_left - 1
  M.attach_all()
end

local function report_missing()
  if not programs.is_chosen() then
    installer.consider(nil, M.attach_all)
  elseif not has_told_of_cmd then
    has_told_of_cmd = true
    local message = "Moorline: `%s` was not found. Mend `cmd`, or leave it out to have the server installed."
    vim.notify(message:format(config.options.cmd[1]), vim.log.levels.ERROR)
  end
end

function M.attach_all()
  for _, bufnr in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, vim.api.nvim_list_bufs())) do
    local client = vim.lsp.get_client_by_id(vim.b[bufnr].moorline_attached or -1)
    vim.b[bufnr].moorline_attached = client and not client:is_stopped() and client.id or nil
    M.attach(bufnr)
  end
end

function M.attach(bufnr)
  local is_blank = vim.api.nvim_buf_get_name(bufnr) == "" and vim.bo[bufnr].filetype == ""
  if installer.step or is_blank or vim.bo[bufnr].buftype ~= "" or vim.b[bufnr].moorline_attached then
    return
  elseif not config.is_enabled_for(vim.bo[bufnr].filetype) then
    return
  end
  local program = programs.server()
  if not program then
    return report_missing()
  end
  vim.b[bufnr].moorline_attached = vim.lsp.start({
    name = "moorline",
    cmd = { program, unpack(config.options.cmd, 2) },
    root_dir = root_of(bufnr),
    init_options = config.settings(),
    on_init = function(client, result)
      hide_methods(client)
      installer.consider(vim.tbl_get(result, "serverInfo", "version") or "unknown", M.attach_all)
      client:request("workspace/executeCommand", { command = "moorline.status" }, function() end)
    end,
    on_attach = follow,
    on_exit = vim.schedule_wrap(restart),
    handlers = {
      ["moorline/status"] = function(_, status, context)
        local was_loaded = vim.tbl_get(statuses, context.client_id, "model_state") == "ready"
        statuses[context.client_id] = status
        if status.model_state == "ready" and not was_loaded then
          ghost.refresh() -- a request that came during the download got nothing
        end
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
