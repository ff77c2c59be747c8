-- One suggestion against the line as it is now: what is left of it, and where that goes.
--
-- A suggestion is `{ row, prefix, text, suffix, command }`. Accepting all of it always makes the row
-- `prefix .. text .. suffix`, whatever was typed along the way, so nothing can be doubled or lost.
local M = {}

local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}" }

--- From an LSP item, whose range may reach past the cursor on its line.
function M.from(item, encoding)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local line = vim.api.nvim_get_current_line()
  local from, to = column, column
  if item.range then
    from = vim.str_byteindex(line, encoding, item.range.start.character, false)
    to = vim.str_byteindex(line, encoding, item.range["end"].character, false)
  end
  return { row = row, prefix = line:sub(1, from), text = item.insertText, suffix = line:sub(to + 1), command = item.command }
end

-- Where the string that starts at `start` ends, if it does so on its line.
local function end_of_string(code, start)
  local quote = code:sub(start, start)
  local offset = code:find("[\\\n" .. quote .. "]", start + 1)
  while offset and code:sub(offset, offset) == "\\" do
    offset = code:find("[\\\n" .. quote .. "]", offset + 2)
  end
  return offset and code:sub(offset, offset) == quote and offset or nil
end

-- The brackets and quotes that `text` both opens and closes, as `{ open, close }`, in the order in which they close.
-- `head` is the line before it, in which a string may have begun.
local function pairs_in(head, text)
  local code = head .. text
  local found = {}
  local open = {}
  local function add(start, close)
    if start > #head then
      table.insert(found, { open = start - #head, close = close - #head })
    end
  end
  local offset = 1
  while offset <= #code do
    local sign = code:sub(offset, offset)
    local close = sign:find("[\"'`]") and end_of_string(code, offset)
    if close then
      add(offset, close)
    elseif CLOSERS[sign] then
      table.insert(open, offset)
    elseif #open > 0 and sign == CLOSERS[code:sub(open[#open], open[#open])] then
      add(table.remove(open), offset)
    end
    offset = (close or offset) + 1
  end
  return found
end

local function without(own_pairs, text)
  for _, pair in ipairs(own_pairs) do
    text = text:sub(1, pair.open - 1) .. ("\0"):rep(pair.close - pair.open + 1) .. text:sub(pair.close + 1)
  end
  return text
end

-- The set of offsets in `text` at which it repeats the characters of `covered` in order, as late as it can.
local function repeats_in(text, covered)
  local offsets, last = {}, #text
  for _, character in ipairs(vim.fn.reverse(vim.fn.split(covered, [[\zs]]))) do
    while last > 0 and text:sub(last - #character + 1, last) ~= character do
      last = last - 1
    end
    if last == 0 then
      return nil
    end
    for _ = 1, #character do
      offsets[last], last = true, last - 1
    end
  end
  return offsets
end

--- What is left at the cursor, or nil if the line disagrees with the suggestion or holds all of it.
---
--- `text` is the part not yet typed. It replaces the text after the cursor that it repeats: the closers in
--- the item's range, and those that an auto-pairs plugin has added since. `is_there[n]` says that its nth byte is one of them.
--- Blanks from the cursor to the line's end are not repeated but dropped, and `blanks` counts them.
function M.rest_of(suggestion)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local line = vim.api.nvim_get_current_line()
  local head, tail = line:sub(1, column), line:sub(column + 1)
  if row ~= suggestion.row or not vim.startswith(head, suggestion.prefix) or not vim.endswith(tail, suggestion.suffix) then
    return nil
  end
  local typed = head:sub(#suggestion.prefix + 1)
  local covered = tail:sub(1, #tail - #suggestion.suffix)
  local text = suggestion.text:sub(#typed + 1)
  if not vim.startswith(suggestion.text, typed) or text == "" or text == covered then
    return nil
  end
  local blanks = tail:find("%S") and 0 or #covered
  local closers = covered:sub(blanks + 1)
  local own_pairs = pairs_in(head, text)
  -- A closer on the line stands for one that the text does not open itself, on its first line if it can.
  local outer = without(own_pairs, text)
  local is_there = repeats_in(outer:match("^[^\n]*"), closers) or repeats_in(outer, closers) or repeats_in(text, closers)
  return is_there
    and { row = row, column = column, text = text, is_there = is_there, blanks = blanks, own_pairs = own_pairs, suffix = suggestion.suffix }
end

-- What an auto-pairs plugin would have added, had the first `length` bytes been typed. Such a plugin maps each opener.
local function closers_after(rest, length)
  local closers = ""
  for _, pair in ipairs(rest.own_pairs) do
    local is_left_open = pair.open <= length and length < pair.close and not rest.is_there[pair.close]
    if is_left_open and vim.fn.maparg(rest.text:sub(pair.open, pair.open), "i") ~= "" then
      closers = closers .. rest.text:sub(pair.close, pair.close)
    end
  end
  return closers
end

--- Put the first `length` bytes of a rest into the buffer, and return the suggestion that follows them.
function M.insert(rest, length)
  local replaced = rest.blanks + #vim.tbl_filter(function(offset)
    return offset <= length
  end, vim.tbl_keys(rest.is_there))
  local lines = vim.split(rest.text:sub(1, length), "\n", { plain = true })
  local row = rest.row + #lines - 1
  local column = (#lines == 1 and rest.column or 0) + #lines[#lines]
  lines[#lines] = lines[#lines] .. closers_after(rest, length)
  vim.o.undolevels = vim.o.undolevels -- setting it starts a new step of undo
  vim.api.nvim_buf_set_text(0, rest.row - 1, rest.column, rest.row - 1, rest.column + replaced, lines)
  vim.api.nvim_win_set_cursor(0, { row, column })
  local prefix = vim.api.nvim_get_current_line():sub(1, column)
  return { row = row, prefix = prefix, text = rest.text:sub(length + 1), suffix = rest.suffix }
end

return M
