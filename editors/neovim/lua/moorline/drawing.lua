-- Draw ghost text and next edits as extmarks. Nothing here changes a buffer.
local M = {}

-- Neovim's own namespace for ghost text, so that beside another source there is never more than one suggestion.
M.GHOST = vim.api.nvim_create_namespace("nvim.lsp.inline_completion")
M.EDIT = vim.api.nvim_create_namespace("moorline.next_edit")

local LINKS = { MoorlineRemoved = "DiffDelete", MoorlineAdded = "DiffAdd", MoorlineHint = "DiagnosticVirtualTextHint" }

function M.define_highlights()
  for name, link in pairs(LINKS) do
    vim.api.nvim_set_hl(0, name, { link = link, default = true })
  end
end

function M.clear(bufnr, namespace)
  if vim.api.nvim_buf_is_valid(bufnr) then
    vim.api.nvim_buf_clear_namespace(bufnr, namespace, 0, -1)
  end
end

local function inline(namespace, row, column, text, highlight)
  local mark = { virt_text = { { text, highlight } }, virt_text_pos = "inline", hl_mode = "combine" }
  vim.api.nvim_buf_set_extmark(0, namespace, row, column, mark)
end

local function as_lines(lines, highlight)
  return vim.tbl_map(function(line)
    return { { line, highlight } }
  end, lines)
end

--- Show the line as accepting `rest` would leave it. See suggestion.lua for its fields.
function M.ghost(rest)
  local row, column = rest.row - 1, rest.column
  local run = ""
  local first, others = rest.text:match("^([^\n]*)\n?(.*)$")
  for offset = 1, #first do
    if rest.is_there[offset] then
      if run ~= "" then
        inline(M.GHOST, row, column, run, "ComplHint")
      end
      column = column + 1
      run = ""
    else
      run = run .. first:sub(offset, offset)
    end
  end
  if first == rest.text then
    return run ~= "" and inline(M.GHOST, row, column, run, "ComplHint")
  end
  -- The end of the line moves down to the suggestion's last line, so it is blanked out here and drawn there.
  local moved = vim.fn.strdisplaywidth(vim.api.nvim_get_current_line():sub(column + 1))
  local lines = as_lines(vim.split(others, "\n", { plain = true }), "ComplHint")
  table.insert(lines[#lines], { rest.suffix })
  vim.api.nvim_buf_set_extmark(0, M.GHOST, row, column, {
    virt_text = { { run, "ComplHint" }, { (" "):rep(moved - vim.fn.strdisplaywidth(run)) } },
    virt_text_pos = moved > 0 and "overlay" or "inline",
    virt_lines = lines,
  })
end

--- Show an edit in place. `span` is its start row and column and its end row and column, in bytes and from 0.
function M.difference(span, text)
  local row, column, end_row, end_column = unpack(span)
  vim.api.nvim_buf_set_extmark(0, M.EDIT, row, column, { end_row = end_row, end_col = end_column, hl_group = "MoorlineRemoved" })
  local lines = vim.split(text, "\n", { plain = true })
  if #lines > 1 and lines[#lines] == "" and end_column == 0 then -- whole lines
    local is_top = end_row == 0
    local mark = { virt_lines = as_lines({ unpack(lines, 1, #lines - 1) }, "MoorlineAdded"), virt_lines_above = is_top }
    vim.api.nvim_buf_set_extmark(0, M.EDIT, is_top and 0 or end_row - 1, 0, mark)
    if is_top then
      vim.fn.winrestview({ topfill = #lines - 1 }) -- or Neovim leaves them above the window
    end
  elseif text ~= "" then
    inline(M.EDIT, end_row, end_column, table.remove(lines, 1), "MoorlineAdded")
    vim.api.nvim_buf_set_extmark(0, M.EDIT, end_row, end_column, { virt_lines = as_lines(lines, "MoorlineAdded") })
  end
end

--- At the end of a line, within which `added` is drawn. If the window would cut it off, it lies over the line beside
--- that one instead: a line of its own could push the edit out of sight.
function M.hint(row, text, added)
  local room = vim.api.nvim_win_get_width(0) - vim.fn.getwininfo(vim.api.nvim_get_current_win())[1].textoff
  local beside = row >= vim.fn.line("w0") and row - 1 or row + 1
  local is_cut_off = vim.fn.strdisplaywidth(("%s%s  %s"):format(vim.fn.getline(row + 1), added or "", text)) > room
  local is_moved = is_cut_off and beside < vim.fn.line("w$") and vim.fn.foldclosed(beside + 1) == -1
  local mark = { virt_text = { { " " .. text, "MoorlineHint" } }, virt_text_pos = is_moved and "right_align" or "eol" }
  vim.api.nvim_buf_set_extmark(0, M.EDIT, is_moved and beside or row, 0, mark)
end

return M
