-- Keep a server running for each project: start it, start it again after a crash, and say why if it does not run.
local child = require("moorline.child")
local config = require("moorline.config")
local ghost = require("moorline.ghost")
local installer = require("moorline.installer")
local next_edit = require("moorline.next_edit")
local paths = require("moorline.paths")
local programs = require("moorline.programs")
local server = require("moorline.server")

local M = {}

local MARKERS = { { ".git", ".hg", ".jj" }, "moorline.toml", "pyproject.toml" }
local LOOKUPS = { ["textDocument/definition"] = true, ["textDocument/references"] = true, ["workspace/symbol"] = true }
-- A server answers within two seconds. One that is slower than this is reported, and still used if it does answer.
local START_SECONDS = 15
-- The server gives its indexer six seconds to put its files away.
local LEAVE_MS = 8000
-- A server that crashes more often than this is left stopped.
local MOST_RESTARTS = 4
local RESTARTS_MS = 10 * 60 * 1000
local stages = {} -- by client: "starting", "running", or "stopped" if that was asked for
local crash_times = {} -- by root
local is_given_up = false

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
  local here = vim.fn.getcwd()
  local running = server.client()
  local file = vim.api.nvim_buf_get_name(bufnr)
  if file == "" then
    return running and running.root_dir or here
  end
  local key = paths.key(file)
  local is_library = (key:find("site%-packages") or key:find("/lib/")) and not vim.startswith(key, paths.key(here) .. "/")
  if running and is_library then
    return running.root_dir
  end
  return vim.fs.root(bufnr, MARKERS) or (running and running.root_dir) or here
end

local function is_same_server(client, wanted)
  local is_ours = stages[client.id] and not client:is_stopped()
  return is_ours and paths.key(client.root_dir) == paths.key(wanted.root_dir)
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

local function report(failure)
  if failure ~= server.failure then
    server.failure = failure
    vim.notify("Moorline: " .. failure, vim.log.levels.ERROR)
    vim.cmd("redrawstatus!")
  end
end

local function report_start(cause)
  local remedy = programs.is_chosen() and "Mend `cmd`, or leave it out to have the server installed." or "Run :Moorline install."
  report(cause .. " " .. remedy)
end

-- Neovim keeps a server's errors in its log, so the program is run once more for them.
local function explain_failed_start(command)
  if is_given_up then
    return
  end
  is_given_up = true
  child.run(command, { cwd = vim.fn.getcwd(), timeout = 1000 * START_SECONDS }, function(failure)
    if is_given_up then
      report_start(("`%s` failed. %s"):format(table.concat(command, " "), failure or "It exited without an answer."))
    end
  end)
end

local function attach_all()
  for _, bufnr in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, vim.api.nvim_list_bufs())) do
    local client = vim.lsp.get_client_by_id(vim.b[bufnr].moorline_attached or -1)
    vim.b[bufnr].moorline_attached = client and not client:is_stopped() and client.id or nil
    M.attach(bufnr)
  end
end

-- The new client opens every buffer again, and the new server's status says what the crash cost.
local function restart_after_crash(root)
  crash_times[root] = vim.tbl_filter(function(time)
    return vim.uv.now() - time < RESTARTS_MS
  end, crash_times[root] or {})
  table.insert(crash_times[root], vim.uv.now())
  if #crash_times[root] <= MOST_RESTARTS then
    return attach_all()
  end
  is_given_up = true
  report("The server keeps crashing. Run `moorline doctor` in a shell, then :Moorline restart.")
end

local function on_init(client, result)
  stages[client.id] = "running"
  if not is_given_up then
    server.failure = nil
  end
  hide_methods(client)
  installer.consider(vim.tbl_get(result, "serverInfo", "version") or "unknown", M)
  client:request("workspace/executeCommand", { command = "moorline.status" }, function() end) -- this loads the model
end

local function launch(command, bufnr)
  local root = root_of(bufnr)
  local function on_exit(code, signal, client_id)
    local stage = stages[client_id]
    stages[client_id] = nil
    server.forget(client_id)
    if stage == "stopped" or vim.v.exiting ~= vim.NIL then
      return
    elseif stage ~= "running" then
      explain_failed_start(command)
    elseif code ~= 0 or (signal ~= 0 and signal ~= vim.uv.constants.SIGTERM) then
      restart_after_crash(root)
    end
  end
  local client_id = vim.lsp.start({
    name = "moorline",
    cmd = command,
    root_dir = root,
    init_options = config.settings(),
    capabilities = { experimental = { moorlineLookup = true } },
    handlers = server.handlers,
    on_init = on_init,
    on_attach = follow,
    on_exit = vim.schedule_wrap(on_exit),
  }, { bufnr = bufnr, reuse_client = is_same_server, silent = true })
  if not client_id then
    return explain_failed_start(command)
  end
  stages[client_id] = stages[client_id] or "starting"
  vim.defer_fn(function()
    if stages[client_id] == "starting" then
      report_start(("`%s` has not answered in %d seconds."):format(table.concat(command, " "), START_SECONDS))
    end
  end, 1000 * START_SECONDS)
  return client_id
end

function M.attach(bufnr)
  local is_blank = vim.api.nvim_buf_get_name(bufnr) == "" and vim.bo[bufnr].filetype == ""
  local is_wanted = not is_blank and vim.bo[bufnr].buftype == "" and config.is_enabled_for(vim.bo[bufnr].filetype)
  if installer.step or is_given_up or not is_wanted or vim.b[bufnr].moorline_attached then
    return
  end
  local program = programs.server()
  if program then
    vim.b[bufnr].moorline_attached = launch({ program, unpack(config.options.cmd, 2) }, bufnr)
  elseif programs.is_chosen() then
    report_start(("`%s` was not found."):format(config.options.cmd[1]))
  else
    installer.consider(nil, M)
  end
end

--- Give every buffer that has no server one, whatever failed before. A server that has never answered is replaced.
function M.start()
  if server.failure then
    M.stop()
  end
  crash_times = {}
  is_given_up = false
  server.failure = nil
  attach_all()
end

function M.stop()
  for client_id in pairs(stages) do
    stages[client_id] = "stopped"
    local client = vim.lsp.get_client_by_id(client_id)
    if client then
      client:stop(LEAVE_MS)
    end
  end
end

return M
