-- Start the language server, and talk to it.
local config = require("moorline.config")
local ghost = require("moorline.ghost")

local M = { on_answer = function(_) end }

local MARKERS = { { ".git", ".hg", ".jj" }, "moorline.toml", "pyproject.toml" }
local LOOKUPS = { ["textDocument/definition"] = true, ["textDocument/references"] = true, ["workspace/symbol"] = true }
local statuses = {}
local is_missing = false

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
local function yield_lookups(client)
  local supports = client.supports_method
  function client.supports_method(self, method, bufnr)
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

function M.attach(bufnr)
  local is_blank = vim.api.nvim_buf_get_name(bufnr) == "" and vim.bo[bufnr].filetype == ""
  if is_missing or is_blank or vim.bo[bufnr].buftype ~= "" or vim.b[bufnr].moorline_attached then
    return
  elseif not config.is_enabled_for(vim.bo[bufnr].filetype) then
    return
  elseif vim.fn.executable(config.options.cmd[1]) == 0 then
    is_missing = true
    local message = "Moorline: `%s` was not found. Install it as its README says, or give its path in `cmd`."
    return vim.notify(message:format(config.options.cmd[1]), vim.log.levels.ERROR)
  end
  vim.b[bufnr].moorline_attached = vim.lsp.start({
    name = "moorline",
    cmd = config.options.cmd,
    root_dir = root_of(bufnr),
    init_options = config.settings(),
    on_init = function(client)
      yield_lookups(client)
      ghost.adopt(client)
      client:request("workspace/executeCommand", { command = "moorline.status" }, function() end)
    end,
    on_attach = ghost.attach,
    handlers = {
      ["moorline/status"] = function(_, status, context)
        statuses[context.client_id] = status
        vim.cmd.redrawstatus()
      end,
      ["moorline/answer"] = function(_, part)
        M.on_answer(part)
      end,
    },
  }, { bufnr = bufnr })
end

return M
