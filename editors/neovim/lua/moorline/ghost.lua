-- Ghost text. Neovim draws it; this module decides when to ask, what is stale, and what a key inserts.
--
-- Left alone, Neovim asks 200 ms after a key, never cancels, shows a late reply at the new cursor, and on
-- accepting repeats what was typed since the reply. So its requests pass through here, and the callback that
-- comes with them is kept, to draw replies to requests of our own.
local config = require("moorline.config")
local keys = require("moorline.keys")

local M = {}

local METHOD = "textDocument/inlineCompletion"
local INVOKED, AUTOMATIC = 1, 2
local DELAY_MS = 30
local buffers = {}

local function current()
  return buffers[vim.api.nvim_get_current_buf()]
end

local function moment()
  return vim.inspect({ vim.api.nvim_get_current_buf(), vim.b.changedtick, vim.api.nvim_win_get_cursor(0) })
end

local function is_inserting()
  return vim.api.nvim_get_mode().mode:sub(1, 1) == "i"
end

-- Neovim misses the keys that come before it has attached, and then sends no request whose callback could be kept.
local function nudge(buffer)
  local group = "nvim.lsp.inline_completion:" .. buffer.number
  pcall(vim.api.nvim_exec_autocmds, "CursorMovedI", { group = group, buffer = buffer.number, modeline = false })
end

local function show(buffer, items)
  buffer.items = items
  if not buffer.draw and #items > 0 then
    nudge(buffer)
  elseif buffer.draw and is_inserting() then
    buffer.draw(nil, { items = items }, { client_id = buffer.client.id })
  end
  keys.hold(buffer.number, #items > 0 and M or nil)
end

-- The part of the first item that has not been typed yet, or nothing if what was typed differs from it.
local function rest_of(buffer)
  local item = buffer and buffer.items[1]
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local line = vim.api.nvim_get_current_line()
  if not item or row ~= buffer.row or not vim.startswith(line:sub(1, column), buffer.before) then
    return nil
  end
  local typed = line:sub(#buffer.before + 1, column)
  local is_same_place = line:sub(column + 1) == buffer.after and vim.startswith(item.insertText, typed)
  return is_same_place and #typed < #item.insertText and item.insertText:sub(#typed + 1) or nil
end

local function ask(buffer, kind)
  local now = moment()
  if not is_inserting() or (kind == AUTOMATIC and (buffer.asked == now or config.is_paused)) then
    return
  end
  if buffer.pending then
    buffer.client:cancel_request(buffer.pending)
  end
  local params = vim.lsp.util.make_position_params(0, buffer.client.offset_encoding)
  params.context = { triggerKind = kind }
  local _, id
  _, id = buffer.client:request(METHOD, params, function(failure, result)
    local is_latest = buffer.pending == id
    buffer.pending = not is_latest and buffer.pending or nil
    if is_latest and not failure and moment() == now and is_inserting() then
      local row, column = unpack(vim.api.nvim_win_get_cursor(0))
      local line = vim.api.nvim_get_current_line()
      buffer.row, buffer.before, buffer.after = row, line:sub(1, column), line:sub(column + 1)
      show(buffer, result and result.items or {})
    end
  end, buffer.number, true)
  buffer.asked, buffer.pending = now, id
end

local function take(pattern)
  local buffer = current()
  local rest = rest_of(buffer)
  if not rest then
    return false
  end
  local text, command = rest:match(pattern) or rest, buffer.items[1].command
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local lines = vim.split(text, "\n", { plain = true })
  show(buffer, {})
  vim.o.undolevels = vim.o.undolevels -- setting it starts a new step of undo
  vim.api.nvim_buf_set_text(0, row - 1, column, row - 1, column, lines)
  vim.api.nvim_win_set_cursor(0, { row + #lines - 1, (#lines == 1 and column or 0) + #lines[#lines] })
  for _, statement in ipairs(command and command.arguments[1].imports or {}) do
    if (buffer.before .. text):find(statement:match("%S+$"), 1, true) then
      local argument = { uri = command.arguments[1].uri, imports = { statement } }
      buffer.client:exec_cmd({ title = "", command = command.command, arguments = { argument } }, { bufnr = buffer.number })
    end
  end
  return true
end

--- Each of these returns whether there was a suggestion to act on.
function M.accept()
  return take("^.+")
end

function M.accept_word()
  return take("^[^%w_\128-\255]*[%w_\128-\255]+")
end

function M.accept_line()
  return take("^\n*[^\n]+")
end

function M.dismiss()
  local buffer = current()
  local was_shown = rest_of(buffer) ~= nil
  if buffer then
    buffer.asked, buffer.pending = moment(), nil
    show(buffer, {})
  end
  return was_shown
end

function M.next()
  local buffer = current()
  if not rest_of(buffer) then
    return false
  elseif #buffer.items == 1 then
    return M.trigger()
  end
  table.insert(buffer.items, table.remove(buffer.items, 1))
  show(buffer, buffer.items)
  return true
end

function M.trigger()
  local buffer = current()
  if buffer then
    ask(buffer, INVOKED)
  end
  return buffer ~= nil
end

function M.adopt(client)
  local request = client.request
  function client.request(self, method, params, handler, bufnr, is_ours)
    local buffer = method == METHOD and not is_ours and buffers[bufnr]
    if not buffer then
      return request(self, method, params, handler, bufnr)
    end
    local is_first = not buffer.draw
    buffer.draw = handler
    if buffer == current() then
      if is_first and rest_of(buffer) then
        show(buffer, buffer.items)
      end
      ask(buffer, AUTOMATIC)
    end
    return true
  end
end

function M.attach(client, bufnr)
  local buffer = { client = client, number = bufnr, items = {} }
  buffers[bufnr] = buffer
  vim.lsp.inline_completion.enable(true, { bufnr = bufnr })
  keys.map_trigger(bufnr, M.trigger)
  local group = vim.api.nvim_create_augroup("moorline." .. bufnr, {})

  local function on(events, callback)
    vim.api.nvim_create_autocmd(events, { group = group, buffer = bufnr, callback = callback })
  end

  on({ "CursorMovedI", "TextChangedI" }, function()
    if #buffer.items > 0 and not rest_of(buffer) then
      show(buffer, {})
    end
    local now = moment()
    vim.defer_fn(function()
      if moment() == now and not client:is_stopped() then
        ask(buffer, AUTOMATIC)
      end
    end, DELAY_MS)
  end)
  on("InsertLeave", function()
    buffer.asked, buffer.pending = nil, nil
    show(buffer, {})
  end)
  on("BufUnload", function()
    buffers[bufnr], vim.b[bufnr].moorline_attached = nil, nil
  end)
  -- The user may have begun to type while the server was starting.
  vim.schedule(function()
    if buffer == current() then
      ask(buffer, AUTOMATIC)
    end
  end)
end

return M
