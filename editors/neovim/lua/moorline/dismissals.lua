-- Suggestions that the user dismissed, so that none comes back unasked on its line. An extmark follows each line.
local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("moorline.dismissals")
local held = vim.defaulttable(function()
  return {}
end) -- by buffer, then by extmark

local function marks_on(row)
  local marks = vim.api.nvim_buf_get_extmarks(0, NAMESPACE, { row - 1, 0 }, { row - 1, -1 }, {})
  return vim.iter(marks):map(function(mark)
    return mark[1]
  end)
end

function M.add(suggestion)
  local options = { invalidate = true, undo_restore = false } -- it goes when its line is deleted
  held[vim.api.nvim_get_current_buf()][vim.api.nvim_buf_set_extmark(0, NAMESPACE, suggestion.row - 1, 0, options)] = suggestion
end

--- Asking outright takes the line's dismissals back.
function M.forget(row)
  vim.api.nvim_buf_clear_namespace(0, NAMESPACE, row - 1, row)
end

--- Whether it is a dismissed one again: as it was, grown, cut short, or with its start typed meanwhile.
function M.covers(suggestion)
  local whole = suggestion.prefix .. suggestion.text
  return marks_on(suggestion.row):any(function(id)
    local old = held[vim.api.nvim_get_current_buf()][id]
    local dismissed = old.prefix .. old.text
    local agrees = vim.startswith(whole, dismissed) or (vim.startswith(dismissed, whole) and #whole > #old.prefix)
    return #suggestion.prefix < #dismissed and agrees
  end)
end

return M
