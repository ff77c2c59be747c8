-- Talk to the language server.
local config = require("moorline.config")
local ghost = require("moorline.ghost")
local members = require("moorline.members")
local programs = require("moorline.programs")

--- `failure` is why no server runs or answers, and `on_answer` gets the parts of an answer as it grows.
local M = { failure = nil, on_answer = function(_) end }

local statuses = {} -- by client
local unanswered = {} -- from the function that fails a command to its client

function M.client()
  return vim.lsp.get_clients({ name = "moorline", bufnr = 0 })[1] or vim.lsp.get_clients({ name = "moorline" })[1]
end

function M.status()
  if M.failure then
    return { state = "failed", message = M.failure, notices = {}, problems = {} }
  end
  local client = M.client()
  return client and statuses[client.id]
end

local function warn(reason)
  vim.notify("Moorline: " .. reason, vim.log.levels.WARN)
end

--- Run one of the server's commands. One of the two functions is called. By default, a failure is shown.
function M.run(command, argument, on_result, on_failure)
  on_failure = on_failure or warn
  local client = M.client()
  if not client then
    local remedy = programs.server() and "Open a file, or see :checkhealth moorline." or "Run :Moorline install."
    return on_failure(M.failure or "The server is not running. " .. remedy)
  end
  local function cut_off()
    on_failure("The server stopped before it answered. Try again.")
  end
  unanswered[cut_off] = client.id
  local params = { command = "moorline." .. command, arguments = { argument } }
  client:request("workspace/executeCommand", params, function(failure, result)
    unanswered[cut_off] = nil
    if failure then
      on_failure(failure.message)
    else
      on_result(result)
    end
  end)
end

--- A client's server has ended. Neovim would leave its requests waiting for ever.
function M.forget(client_id)
  statuses[client_id] = nil
  for cut_off, id in pairs(unanswered) do
    if id == client_id then
      unanswered[cut_off] = nil
      cut_off()
    end
  end
  vim.cmd("redrawstatus!")
end

function M.push_settings()
  for _, client in ipairs(vim.lsp.get_clients({ name = "moorline" })) do
    client:notify("workspace/didChangeConfiguration", { settings = { moorline = config.settings() } })
  end
end

--- For what the server sends unasked.
M.handlers = {
  ["moorline/status"] = function(_, status, context)
    local was_loaded = vim.tbl_get(statuses, context.client_id, "model_state") == "ready"
    statuses[context.client_id] = status
    if status.model_state == "ready" and not was_loaded then
      ghost.refresh() -- a request that came during the download got nothing
    end
    vim.cmd("redrawstatus!")
  end,
  ["workspace/applyEdit"] = function(failure, params, context)
    return vim.lsp.handlers["workspace/applyEdit"](failure, { edit = params.edit }, context) -- a label would be printed
  end,
  ["moorline/lookup"] = members.look_up,
  ["moorline/refresh"] = ghost.refresh,
  ["moorline/answer"] = function(_, part)
    M.on_answer(part)
  end,
}

return M
