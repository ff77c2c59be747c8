-- Next edits. A nearby one shows in place, and the accept key applies it. A distant one shows as a hint, and the
-- key first goes there. So nothing is changed that was not on the screen.
local change = require("moorline.change")
local config = require("moorline.config")
local drawing = require("moorline.drawing")
local edits = require("moorline.edits")
local ghost = require("moorline.ghost")
local keys = require("moorline.keys")
local paths = require("moorline.paths")
local progress = require("moorline.progress")
local rivals = require("moorline.rivals")
local site_list = require("moorline.site_list")
local undo = require("moorline.undo")

local M = { yields_to_any_menu = true }

-- Longer than the gap between two keys of a word, so that half a name is not offered.
local PAUSE_MS = 250
-- Further from the cursor than this, a difference may go unnoticed.
local NEARBY_LINES = 5
-- So much of a long line stays in sight before its edit.
local NEARBY_COLUMNS = 20
local NAME = "[%w_$\128-\255]"
-- The request that it answers, with: `edit` or else `note`, `client`, `count`, the `origin` and `arrival` of a jump,
-- and `drawn` = "difference" or "hint"
local offer
-- The latest request: { bufnr, tick, is_awaited, follows_skip, led_to: where the last key of ours left the cursor }
local asked = {}
local beginning = {} -- where the user was typing when the change with this `id` was first heard of

local function here(fields)
  return vim.tbl_extend("force", fields or {}, { bufnr = vim.api.nvim_get_current_buf(), tick = vim.b.changedtick })
end

local function is_current(it)
  return it.bufnr == vim.api.nvim_get_current_buf() and it.tick == vim.b.changedtick
end

local function cursor()
  return vim.api.nvim_win_get_cursor(0)
end

local function mode()
  return (vim.api.nvim_get_mode().mode:gsub("^i.*", "i"))
end

local function report(outcome)
  offer.client:notify("moorline/nextEditOutcome", { id = offer.edit.id, outcome = outcome })
end

local function span_of(it)
  return edits.span_of(0, it.edit, it.client.offset_encoding)
end

local function is_on_screen(row, column)
  row = math.min(row + 1, vim.fn.line("$"))
  local is_in_window = row >= vim.fn.line("w0") and row <= vim.fn.line("w$") and vim.fn.foldclosed(row) == -1
  return is_in_window and vim.fn.screenpos(0, row, column + 1).row > 0
end

-- Once the key has gone there, as much of an edit is in sight as can be.
local function is_nearby(span)
  local row, column, end_row, end_column = unpack(span)
  local distance = math.abs(math.min(row + 1, vim.fn.line("$")) - vim.fn.line("."))
  if distance == 0 and vim.fn.foldclosed(".") == -1 and vim.deep_equal(offer.arrival, cursor()) then
    return true
  end
  return distance <= NEARBY_LINES and is_on_screen(row, column) and is_on_screen(end_row, math.max(0, end_column - 1))
end

-- At a line's start Tab indents, unless going from edit to edit has led there.
local function is_indenting(it)
  local is_at_start = not vim.api.nvim_get_current_line():sub(1, cursor()[2]):find("%S")
  return mode() == "i" and is_at_start and not vim.deep_equal(it.led_to, cursor())
end

-- Whether the edit spreads the name at the cursor. The user has then retyped that, and is not writing new code.
local function is_at_new_name(edit)
  local line, column = vim.api.nvim_get_current_line(), cursor()[2]
  local name = line:sub(1, column):reverse():match("^" .. NAME .. "*"):reverse() .. line:match("^" .. NAME .. "*", column + 1)
  local function is_in(text)
    return vim.iter(text:gmatch(NAME .. "+")):find(name) ~= nil
  end
  return edit.rule ~= "import" and edit.oldText ~= "" and is_in(edit.text) and not is_in(edit.oldText)
end

local function is_at_its_cause(edit)
  local is_at_beginning = beginning.bufnr == vim.api.nvim_get_current_buf() and beginning.row == vim.fn.line(".")
  return (edit.site and is_at_beginning) or is_at_new_name(edit)
end

local function hold_keys()
  keys.hold(M, mode(), { accept = M.accept, [mode() == "i" and "dismiss" or "dismiss_edit"] = M.dismiss })
end

local function draw_edit(is_key_theirs)
  local edit = offer.edit
  local key = is_key_theirs and "" or (config.options.keys.accept or "Next"):gsub("^<(.*)>$", "%1") .. ": "
  local count = offer.count and (" (%s)"):format(offer.count) or ""
  local is_here = paths.is_current_buffer(edit.textDocument.uri)
  local span = is_here and span_of(offer)
  if is_here and not span then
    return M.clear()
  elseif span and is_nearby(span) then
    drawing.difference(span, edit.text)
    drawing.hint(math.min(span[1], vim.fn.line("$") - 1), key .. edit.label .. count, edit.text:match("[^\n]*"))
    offer.drawn = "difference"
  else
    drawing.hint(vim.fn.line(".") - 1, ("%s%s%s, at %s"):format(key, edit.label, count, edit.place))
    offer.drawn = "hint"
  end
  hold_keys()
  if not offer.is_reported then
    offer.is_reported = true
    report("shown")
  end
end

function M.draw()
  local is_key_theirs = offer and rivals.have(config.options.keys.accept or "", M.yields_to_any_menu)
  if not offer then
    return
  elseif not is_current(offer) or (offer.note and offer.row ~= vim.fn.line(".")) then
    return M.clear()
  elseif offer.edit and ghost.is_shown() and not ghost.is_invoked() and is_at_its_cause(offer.edit) then
    return ghost.withdraw() -- which draws again
  end
  drawing.clear(offer.bufnr, drawing.EDIT)
  offer.drawn = nil
  if ghost.is_shown() or config.is_paused or (mode() ~= "i" and mode() ~= "n") or (offer.edit and is_indenting(offer)) then
    keys.release(M)
  elseif offer.note then
    drawing.hint(offer.row - 1, offer.note)
  else
    draw_edit(is_key_theirs)
  end
end

local function receive(request, client, result)
  local edit = result.edits[1]
  local heard = type(result.change) == "table" and result.change or nil
  local is_news = not vim.deep_equal(heard, change.progress)
  change.hear(heard, request.bufnr)
  if heard and heard.id ~= beginning.id then
    beginning = here({ id = heard.id, row = vim.fn.line(".") })
  end
  if heard and is_news and site_list.is_open() then
    change.fetch(site_list.update)
  end
  offer = vim.tbl_extend("force", request, { edit = edit, client = client })
  if heard and edit and edit.site then
    offer.count = progress.count(heard, edit)
    change.go_on()
  else
    offer.follows_skip = nil
    local outcome = change.tell() -- in Insert mode, the name of the mode soon covers a message
    offer = (edit and offer) or (outcome and here({ note = outcome, row = vim.fn.line(".") })) or nil
  end
  M.draw()
end

-- With `led_to`, the user is going from edit to edit, so a key that comes before the reply is not for indenting.
local function ask(fields)
  local client = vim.lsp.get_clients({ name = "moorline", bufnr = 0 })[1]
  local request = here(fields)
  asked = request
  if not client or config.is_paused then
    return
  end
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  params.textDocument.version = vim.lsp.util.buf_versions[request.bufnr]
  request.is_awaited = client:request("textDocument/copilotInlineEdit", params, function(_, result)
    if request == asked then
      M.clear()
      if result and is_current(request) then
        receive(request, client, result)
      end
    end
  end) and request.led_to ~= nil
  if request.is_awaited then
    hold_keys()
  end
end

local function go_there()
  local followed = offer
  local bufnr = edits.buffer_of(offer.edit.textDocument.uri)
  followed.origin = bufnr == followed.bufnr and cursor() or nil
  M.clear()
  vim.cmd("normal! m'")
  local window = bufnr ~= followed.bufnr and vim.fn.bufwinid(bufnr) or -1
  if window ~= -1 then
    vim.api.nvim_set_current_win(window)
  elseif bufnr ~= followed.bufnr then
    vim.bo[bufnr].buflisted = true
    vim.cmd("hide buffer " .. bufnr)
  end
  local span = span_of(followed)
  local version = followed.edit.textDocument.version
  if not span or (type(version) == "number" and not edits.is_at(bufnr, version)) then
    return vim.notify("Moorline: this file has changed since the edit was offered.", vim.log.levels.WARN)
  end
  vim.api.nvim_win_set_cursor(0, { math.min(span[1] + 1, vim.fn.line("$")), span[2] })
  if vim.fn.foldclosed(".") ~= -1 then
    vim.cmd(".foldopen!")
  end
  if not is_on_screen(span[3], math.max(0, span[4] - 1)) then
    local leftcol = vim.wo.wrap and 0 or math.max(0, vim.fn.virtcol(".") - NEARBY_COLUMNS)
    vim.fn.winrestview({ topline = math.max(1, vim.fn.line(".") - 1), leftcol = leftcol })
  end
  ghost.dismiss()
  offer = here(followed)
  offer.arrival, offer.led_to, offer.follows_skip = cursor(), cursor(), nil
  asked = here()
  M.draw()
end

local function apply()
  local edit, origin = offer.edit, offer.origin
  local span = span_of(offer)
  local lines = vim.split(edit.text, "\n", { plain = true })
  report("accepted")
  undo.cut(offer.bufnr)
  vim.lsp.util.apply_text_edits({ { range = edit.range, newText = edit.text } }, offer.bufnr, offer.client.offset_encoding)
  undo.cut(offer.bufnr)
  M.clear()
  if edit.needsValue then
    vim.cmd.startinsert()
  end
  if edit.rule ~= "import" then
    local row = math.min(span[1] + #lines, vim.fn.line("$"))
    vim.api.nvim_win_set_cursor(0, { row, (#lines == 1 and span[2] or 0) + #lines[#lines] })
  elseif origin then -- the user goes on where they were typing
    vim.api.nvim_win_set_cursor(0, { origin[1] + #lines - 1 - (span[3] - span[1]), origin[2] })
  end
  if edit.needsValue then
    asked = here() -- the user or ghost text fills it in, before the next call is offered
  else
    ghost.dismiss()
    ask({ led_to = cursor() })
  end
end

function M.clear()
  if offer then
    drawing.clear(offer.bufnr, drawing.EDIT)
  end
  offer, asked.is_awaited = nil, nil
  keys.release(M)
end

M.give_way = M.draw

--- Ask again, since the change has moved on.
function M.renew()
  M.clear()
  ask()
end

--- Each of these returns whether there was an offer to act on.
function M.accept()
  local was_drawn = offer and offer.drawn
  M.draw() -- the window may have scrolled since
  local drawn = was_drawn and offer and offer.drawn
  if drawn == "difference" and was_drawn == drawn then
    apply()
  elseif drawn then
    go_there()
  end
  return (drawn or (asked.is_awaited and is_current(asked) and not is_indenting(asked))) and true or false
end

--- A site of a change is skipped, and the next one is offered. Straight after that, the change is paused.
function M.dismiss()
  local shown = offer and offer.drawn and is_current(offer) and offer
  local follows_skip = (shown or asked.is_awaited and is_current(asked) and asked or {}).follows_skip
  if shown and not follows_skip then
    report("dismissed")
  end
  M.clear()
  asked = { bufnr = asked.bufnr, tick = asked.tick }
  if follows_skip then
    change.choose("pause", nil, function(now)
      site_list.update(now)
      change.tell(true)
    end)
  elseif shown and shown.edit.site then
    ask({ led_to = cursor(), follows_skip = true })
  end
  return (shown or follows_skip) and true or false
end

function M.attach(on)
  ghost.on_change = M.draw
  on({ "TextChanged", "TextChangedI", "TextChangedP", "BufWritePost" }, function()
    local changed = here()
    M.draw()
    vim.defer_fn(function()
      if is_current(changed) and not is_current(asked) then
        ask()
      end
    end, PAUSE_MS)
  end)
  on({ "CursorMoved", "CursorMovedI", "ModeChanged", "WinScrolled" }, M.draw)
  on("BufLeave", M.clear)
end

return M
