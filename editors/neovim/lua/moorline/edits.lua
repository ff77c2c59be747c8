-- The server's edits, as ranges of buffers. Each has a `range`, the `oldText` that this held, and a new `text`.
local paths = require("moorline.paths")

local M = {}

function M.buffer_of(uri)
  return paths.is_current_buffer(uri) and vim.api.nvim_get_current_buf() or vim.uri_to_bufnr(uri)
end

--- The edit's start row and column and its end row and column, in bytes and from 0. Nil if the buffer does not hold
--- what the server saw.
function M.span_of(bufnr, edit, encoding)
  local span = {}
  for _, position in ipairs({ edit.range.start, edit.range["end"] }) do
    local line = vim.api.nvim_buf_get_lines(bufnr, position.line, position.line + 1, false)[1] or ""
    vim.list_extend(span, { position.line, vim.str_byteindex(line, encoding, position.character, false) })
  end
  local lines = vim.api.nvim_buf_get_lines(bufnr, span[1], span[3] + 1, false)
  lines[span[3] - span[1] + 1] = (lines[span[3] - span[1] + 1] or ""):sub(1, span[4]) -- it may end after the last line
  local is_within = span[3] <= vim.api.nvim_buf_line_count(bufnr)
  return is_within and table.concat(lines, "\n"):sub(span[2] + 1) == edit.oldText and span or nil
end

--- Whether the buffer is as the server saw it. Of a file that was not open, it has no version and read the disk.
function M.is_at(bufnr, version)
  if type(version) == "number" then
    return version == vim.lsp.util.buf_versions[bufnr]
  end
  return not vim.bo[bufnr].modified
end

return M
