-- Ghost text: when to ask, what is stale, and what a key inserts.
--
-- `vim.lsp.inline_completion` is not used. It waits 200 ms, never cancels, shows a late reply at the new cursor,
-- repeats on accepting what was typed since the reply, and draws a range past the cursor over the rest of the line.
local config = require("moorline.config")
local dismissals = require("moorline.dismissals")
local drawing = require("moorline.drawing")
local keys = require("moorline.keys")
local suggestion = require("moorline.suggestion")

--- `on_change` is called whenever ghost text has been drawn or cleared.
local M = { on_change = function() end }

local INVOKED, AUTOMATIC = 1, 2
-- Keys that come closer together than this, as in a macro, make one request.
local DELAY_MS = 30
local shown = { bufnr = 0, suggestions = {} } -- the first is drawn, and the others are its alternatives
local asked = {} -- the latest question: { moment, kind, client, under_way: the ids of its requests }

local function moment()
  return vim.inspect({ vim.api.nvim_get_current_buf(), vim.b.changedtick, vim.api.nvim_win_get_cursor(0) })
end

local function is_inserting()
  return vim.api.nvim_get_mode().mode:sub(1, 1) == "i"
end

local function client_here()
  return vim.lsp.get_clients({ name = "moorline", bufnr = 0 })[1]
end

local function rest()
  local first = shown.bufnr == vim.api.nvim_get_current_buf() and is_inserting() and shown.suggestions[1]
  return first and suggestion.rest_of(first) or nil
end

local function show(suggestions)
  drawing.clear(shown.bufnr, drawing.GHOST)
  shown = { bufnr = vim.api.nvim_get_current_buf(), suggestions = suggestions }
  local left = rest()
  if left then
    drawing.ghost(left)
    keys.hold(M, "i", { accept = M.accept, accept_word = M.accept_word, accept_line = M.accept_line, dismiss = M.dismiss, next = M.next })
  else
    shown.suggestions = {}
    keys.release(M)
  end
  M.on_change()
end

local function forget_request(now)
  for id in pairs(asked.under_way or {}) do
    asked.client:cancel_request(id)
  end
  asked = { moment = now }
end

-- The reply to a refresh never takes away what is shown.
local function send(question, is_refresh)
  local client = question.client
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  params.context = { triggerKind = question.kind }
  local is_sent, id = client:request("textDocument/inlineCompletion", params, function(failure, result, context)
    question.under_way[context.request_id] = nil
    if failure or question ~= asked or question.moment ~= moment() then
      return
    end
    local suggestions = vim.iter(result and result.items or {}):map(function(item)
      local offered = suggestion.from(item, client.offset_encoding)
      return not dismissals.covers(offered) and offered or nil
    end):totable()
    if #suggestions > 0 or not is_refresh then
      show(suggestions)
    end
  end)
  if is_sent then
    question.under_way[id] = true
  end
end

local function ask(kind)
  local client = client_here()
  if not client or not is_inserting() or (kind == AUTOMATIC and config.is_paused) then
    return
  end
  forget_request(moment())
  asked = { moment = asked.moment, kind = kind, client = client, under_way = {} }
  send(asked, false)
end

local function ask_soon()
  local now = moment()
  vim.defer_fn(function()
    if moment() == now and asked.moment ~= now then
      ask(AUTOMATIC)
    end
  end, DELAY_MS)
end

--- The server has more to say at the place of the last request. It may be holding that request until the suggestion is
--- finished, as it does until an editor has shown that it asks again. So this neither waits for it nor cancels it.
function M.refresh()
  if asked.kind ~= AUTOMATIC or asked.moment ~= moment() then
    return
  elseif asked.client == client_here() then
    send(asked, true)
  else
    ask(AUTOMATIC)
  end
end

-- For the names in the statement that ends with `text`, which has just arrived before the cursor.
local function add_imports(text)
  local client = client_here()
  if not client then
    return
  end
  local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local width = vim.str_utfindex(text:match("[^\n]*$"), client.offset_encoding)
  local start = { line = place.position.line, character = math.max(0, place.position.character - width) }
  local argument = { uri = place.textDocument.uri, range = { start = start, ["end"] = place.position } }
  client:request("workspace/executeCommand", { command = "moorline.addImports", arguments = { argument } }, function() end)
end

local function take(pattern)
  local left = rest()
  if not left then
    return false
  end
  local command = shown.suggestions[1].command
  local text = left.text:match(pattern) or left.text
  local following = suggestion.insert(left, #text)
  following.command = command
  show({ following })
  local client = client_here()
  if command and client and #text == #left.text then
    client:exec_cmd(command, { bufnr = shown.bufnr })
  else
    add_imports(text)
  end
  return true
end

function M.is_shown()
  return rest() ~= nil
end

--- Whether the user asked for what is shown.
function M.is_invoked()
  return asked.kind == INVOKED
end

function M.clear()
  show({})
end

M.give_way = M.clear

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

--- Nothing more is asked for at this place.
function M.withdraw()
  forget_request(moment())
  M.clear()
end

--- The text does not come back on this line.
function M.dismiss()
  local was_shown = M.is_shown()
  if was_shown then
    dismissals.add(shown.suggestions[1])
  end
  M.withdraw()
  return was_shown
end

function M.next()
  if not M.is_shown() then
    return false
  elseif #shown.suggestions == 1 then
    return M.trigger()
  end
  table.insert(shown.suggestions, table.remove(shown.suggestions, 1))
  show(shown.suggestions)
  return true
end

function M.trigger()
  dismissals.forget(vim.fn.line("."))
  ask(INVOKED)
  return client_here() ~= nil
end

function M.attach(bufnr, on)
  keys.map_lasting(bufnr, M.trigger)
  on({ "CursorMovedI", "TextChangedI", "TextChangedP" }, function()
    if #shown.suggestions > 0 then
      show(shown.bufnr == bufnr and shown.suggestions or {})
    end
    ask_soon()
  end)
  on("CompleteDone", function()
    local word = vim.v.completed_item.word
    if word and word ~= "" and not config.is_paused then
      add_imports(word)
    end
  end)
  on("InsertEnter", vim.schedule_wrap(ask_soon))
  -- Unlike InsertLeave, this also follows CTRL-C.
  on({ "ModeChanged", "BufLeave" }, function(event)
    if event.event == "BufLeave" or (event.match:find("^i") and not is_inserting()) then
      forget_request(nil)
      M.clear()
    end
  end)
  ask_soon() -- the user may have begun to type while the server was starting
end

return M
