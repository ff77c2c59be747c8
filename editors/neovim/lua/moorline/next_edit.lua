-- Next edits. A nearby one shows in place, and the accept key applies it. A distant one shows as a hint, and the
-- key first goes there. So nothing is changed that was not on the screen. Ghost text hides either.
local config = require("moorline.config")
local drawing = require("moorline.drawing")
local ghost = require("moorline.ghost")
local keys = require("moorline.keys")
local paths = require("moorline.paths")

local M = {}

-- Longer than the gap between two keys of a word, so that half a name is not offered.
local PAUSE_MS = 250
-- Further from the cursor than this, a difference may go unnoticed.
local NEARBY_LINES = 5
-- { edit, client, bufnr and tick where it is offered, is_followed, origin of a jump, drawn = "difference" or "hint" }
local offer
local asked = {} -- the latest request: { bufnr, tick, is_awaited }

local function is_current(it)
  return it.bufnr == vim.api.nvim_get_current_buf() and it.tick == vim.b.changedtick
end

local function report(outcome)
  offer.client:notify("moorline/nextEditOutcome", { id = offer.edit.id, outcome = outcome })
end

local function buffer_of(edit)
  local uri = edit.textDocument.uri
  return paths.is_current_buffer(uri) and vim.api.nvim_get_current_buf() or vim.uri_to_bufnr(uri)
end

-- The edit's range in the current buffer, in bytes, or nil if the buffer no longer holds what the server saw.
local function span_of(edit, client)
  local span = {}
  for _, position in ipairs({ edit.range.start, edit.range["end"] }) do
    local line = vim.api.nvim_buf_get_lines(0, position.line, position.line + 1, false)[1] or ""
    vim.list_extend(span, { position.line, vim.str_byteindex(line, client.offset_encoding, position.character, false) })
  end
  local lines = vim.api.nvim_buf_get_lines(0, span[1], span[3] + 1, false)
  lines[span[3] - span[1] + 1] = (lines[span[3] - span[1] + 1] or ""):sub(1, span[4]) -- it may end after the last line
  local is_within = span[3] <= vim.api.nvim_buf_line_count(0)
  return is_within and table.concat(lines, "\n"):sub(span[2] + 1) == edit.oldText and span or nil
end

local function is_nearby(edit)
  local row = edit.range.start.line + 1
  local last = math.min(edit.range["end"].line + 1, vim.fn.line("$"))
  local is_on_screen = row >= vim.fn.line("w0") and last <= vim.fn.line("w$") and vim.fn.foldclosed(row) == -1
  return math.abs(row - vim.fn.line(".")) <= NEARBY_LINES and (is_on_screen or row == vim.fn.line("."))
end

local function is_in_the_way()
  local mode = vim.api.nvim_get_mode().mode
  local is_indenting = mode == "i" and not offer.is_followed and not vim.api.nvim_get_current_line():find("%S")
  return ghost.is_shown() or is_indenting or config.is_paused or vim.snippet.active() or (mode ~= "i" and mode ~= "n")
end

local function hold_keys()
  keys.hold(M, { i = { accept = M.accept, dismiss = M.dismiss }, n = { accept = M.accept, dismiss_edit = M.dismiss } })
end

local function draw()
  if not offer then
    return
  elseif not is_current(offer) then
    return M.clear()
  end
  drawing.clear(offer.bufnr, drawing.EDIT)
  offer.drawn = nil
  if is_in_the_way() then
    return keys.release(M)
  end
  local edit = offer.edit
  local key = (config.options.keys.accept or "Next"):gsub("^<(.*)>$", "%1")
  if paths.is_current_buffer(edit.textDocument.uri) and is_nearby(edit) then
    local span = span_of(edit, offer.client)
    if not span then
      return M.clear()
    end
    drawing.difference(span, edit.text)
    drawing.hint(math.min(span[1], vim.fn.line("$") - 1), ("%s: %s"):format(key, edit.label))
    offer.drawn = "difference"
  else
    drawing.hint(vim.fn.line(".") - 1, ("%s: %s, at %s"):format(key, edit.label, edit.place))
    offer.drawn = "hint"
  end
  hold_keys()
  if not offer.is_reported then
    offer.is_reported = true
    report("shown")
  end
end

-- `is_followed`: the user is going from edit to edit, so a key that comes before the reply is not for indenting.
local function ask(is_followed)
  local client = vim.lsp.get_clients({ name = "moorline", bufnr = 0 })[1]
  local request = { bufnr = vim.api.nvim_get_current_buf(), tick = vim.b.changedtick }
  asked = request
  if not client or config.is_paused then
    return
  end
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  params.textDocument.version = vim.lsp.util.buf_versions[request.bufnr]
  request.is_awaited = client:request("textDocument/copilotInlineEdit", params, function(_, result)
    if request == asked then
      M.clear()
      local edit = is_current(request) and result and result.edits[1]
      offer = edit and { edit = edit, client = client, bufnr = request.bufnr, tick = request.tick, is_followed = is_followed } or nil
      draw()
    end
  end) and is_followed
  if request.is_awaited then
    hold_keys()
  end
end

local function go_there()
  local followed = offer
  local bufnr = buffer_of(offer.edit)
  followed.origin = bufnr == followed.bufnr and vim.api.nvim_win_get_cursor(0) or nil
  M.clear()
  vim.cmd("normal! m'")
  local window = bufnr ~= followed.bufnr and vim.fn.bufwinid(bufnr) or -1
  if window ~= -1 then
    vim.api.nvim_set_current_win(window)
  elseif bufnr ~= followed.bufnr then
    vim.bo[bufnr].buflisted = true
    vim.cmd("hide buffer " .. bufnr)
  end
  local span = span_of(followed.edit, followed.client)
  local version = followed.edit.textDocument.version
  if not span or (type(version) == "number" and version ~= vim.lsp.util.buf_versions[bufnr]) then
    return vim.notify("Moorline: this file has changed since the edit was offered.", vim.log.levels.WARN)
  end
  vim.api.nvim_win_set_cursor(0, { math.min(span[1] + 1, vim.fn.line("$")), span[2] })
  if vim.fn.foldclosed(".") ~= -1 then
    vim.cmd(".foldopen!")
  end
  ghost.dismiss()
  offer = vim.tbl_extend("force", followed, { bufnr = bufnr, tick = vim.b.changedtick, is_followed = true })
  asked = { bufnr = bufnr, tick = offer.tick }
  draw()
end

local function apply()
  local edit, origin = offer.edit, offer.origin
  local span = span_of(offer.edit, offer.client)
  local lines = vim.split(edit.text, "\n", { plain = true })
  report("accepted")
  vim.o.undolevels = vim.o.undolevels -- setting it starts a new step of undo
  vim.lsp.util.apply_text_edits({ { range = edit.range, newText = edit.text } }, offer.bufnr, offer.client.offset_encoding)
  vim.o.undolevels = vim.o.undolevels
  if edit.rule ~= "import" then
    local row = math.min(span[1] + #lines, vim.fn.line("$"))
    vim.api.nvim_win_set_cursor(0, { row, (#lines == 1 and span[2] or 0) + #lines[#lines] })
  elseif origin then -- the user goes on where they were typing
    vim.api.nvim_win_set_cursor(0, { origin[1] + #lines - 1 - (span[3] - span[1]), origin[2] })
  end
  M.clear()
  if edit.rule == "signature" and edit.oldText == "" then
    -- Room was made for a new argument. Ghost text fills it in, before the next call is offered.
    asked = { bufnr = vim.api.nvim_get_current_buf(), tick = vim.b.changedtick }
    vim.cmd.startinsert()
  else
    ghost.dismiss()
    ask(true)
  end
end

function M.clear()
  if offer then
    drawing.clear(offer.bufnr, drawing.EDIT)
  end
  offer, asked.is_awaited = nil, nil
  keys.release(M)
end

--- Each of these returns whether there was an offer to act on.
function M.accept()
  local drawn = offer and is_current(offer) and offer.drawn
  if drawn == "hint" then
    go_there()
  elseif drawn then
    apply()
  end
  return (drawn or (asked.is_awaited and is_current(asked))) and true or false
end

function M.dismiss()
  local was_shown = offer ~= nil and offer.drawn ~= nil and is_current(offer)
  if was_shown then
    report("dismissed")
  end
  M.clear()
  asked = { bufnr = asked.bufnr, tick = asked.tick }
  return was_shown
end

function M.attach(on)
  ghost.on_change = draw
  on({ "TextChanged", "TextChangedI", "TextChangedP" }, function()
    local change = { bufnr = vim.api.nvim_get_current_buf(), tick = vim.b.changedtick }
    draw()
    vim.defer_fn(function()
      if is_current(change) and not is_current(asked) then
        ask(false)
      end
    end, PAUSE_MS)
  end)
  on({ "CursorMoved", "CursorMovedI", "ModeChanged", "WinScrolled" }, draw)
  on("BufLeave", M.clear)
end

return M
