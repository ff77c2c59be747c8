-- One suggestion against the line as it is now: what is left of it, and where that goes.
--
-- A suggestion is `{ row, prefix, text, suffix, command }`. Accepting all of it always makes the row
-- `prefix .. text .. suffix`, whatever was typed along the way, so nothing can be doubled or lost.
local M = {}

--- From an LSP item, whose range may reach past the cursor on its line.
function M.from(item, encoding)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local line, from, to = vim.api.nvim_get_current_line(), column, column
  if item.range then
    from = vim.str_byteindex(line, encoding, item.range.start.character, false)
    to = vim.str_byteindex(line, encoding, item.range["end"].character, false)
  end
  return { row = row, prefix = line:sub(1, from), text = item.insertText, suffix = line:sub(to + 1), command = item.command }
end

local function without_pairs(text)
  for _, pair in ipairs({ "%b()", "%b[]", "%b{}" }) do
    text = text:gsub(pair, function(inside)
      return ("\0"):rep(#inside)
    end)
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
--- `text` is the part not yet typed. It replaces `covered`, the text after the cursor that it repeats: the closers in
--- the item's range, and those that an auto-pairs plugin has added since. `is_there[n]` says that its nth byte is one of them.
function M.rest_of(suggestion)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local line = vim.api.nvim_get_current_line()
  local head, tail = line:sub(1, column), line:sub(column + 1)
  if row ~= suggestion.row or not vim.startswith(head, suggestion.prefix) or not vim.endswith(tail, suggestion.suffix) then
    return nil
  end
  local typed, covered = head:sub(#suggestion.prefix + 1), tail:sub(1, #tail - #suggestion.suffix)
  local text = suggestion.text:sub(#typed + 1)
  if not vim.startswith(suggestion.text, typed) or text == covered then
    return nil
  end
  -- A closer on the line stands for one that the text does not open itself, on its first line if it can.
  local outer = without_pairs(text)
  local is_there = repeats_in(outer:match("^[^\n]*"), covered) or repeats_in(outer, covered) or repeats_in(text, covered)
  return is_there and { row = row, column = column, text = text, covered = covered, is_there = is_there, suffix = suggestion.suffix }
end

--- Put the first `length` bytes of a rest into the buffer, and return the suggestion that follows them.
function M.insert(rest, length)
  local replaced = #vim.tbl_filter(function(offset)
    return offset <= length
  end, vim.tbl_keys(rest.is_there))
  local lines = vim.split(rest.text:sub(1, length), "\n", { plain = true })
  local row, column = rest.row + #lines - 1, (#lines == 1 and rest.column or 0) + #lines[#lines]
  vim.o.undolevels = vim.o.undolevels -- setting it starts a new step of undo
  vim.api.nvim_buf_set_text(0, rest.row - 1, rest.column, rest.row - 1, rest.column + replaced, lines)
  vim.api.nvim_win_set_cursor(0, { row, column })
  local prefix = vim.api.nvim_get_current_line():sub(1, column)
  return { row = row, prefix = prefix, text = rest.text:sub(length + 1), suffix = rest.suffix }
end

return M
