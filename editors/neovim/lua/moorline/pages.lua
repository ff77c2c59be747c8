-- A read-only page in a split, on which <CR> opens the source that a line names.
local M = {}

function M.place_of(hit)
  if hit.commit then
    return "commit " .. hit.commit:sub(1, 10)
  end
  return hit.page and ("%s, page %d"):format(hit.path, hit.page) or ("%s:%d"):format(hit.path, hit.line or hit.start_line)
end

function M.open_hit(hit)
  if type(hit.uri) ~= "string" then
    M.new("commit").fill(hit.excerpt, {})
  elseif hit.page or hit.path:lower():match("%.docx$") then
    vim.ui.open(vim.uri_to_fname(hit.uri))
  else
    local position = { line = (hit.line or hit.start_line) - 1, character = 0 }
    vim.lsp.util.show_document({ uri = hit.uri, range = { start = position, ["end"] = position } }, "utf-8")
  end
end

function M.new(title)
  local origin = vim.api.nvim_get_current_win()
  local bufnr = vim.api.nvim_create_buf(false, true)
  local sources = {}
  vim.cmd.stopinsert()
  local window = vim.api.nvim_open_win(bufnr, true, { split = "below" })
  pcall(vim.api.nvim_buf_set_name, bufnr, "moorline://" .. title)
  vim.bo[bufnr].modeline = false
  vim.bo[bufnr].bufhidden = "wipe"
  vim.bo[bufnr].filetype = "markdown"
  vim.wo[window].wrap, vim.wo[window].linebreak = true, true
  vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = bufnr })
  vim.keymap.set("n", "<CR>", function()
    local line = vim.api.nvim_get_current_line():gsub("`", " ") .. " "
    for _, hit in ipairs(sources) do
      if line:find(M.place_of(hit) .. " ", 1, true) then
        pcall(vim.api.nvim_set_current_win, origin)
        return M.open_hit(hit)
      end
    end
  end, { buffer = bufnr, desc = "Open the source on this line" })
  return {
    fill = function(text, hits)
      if vim.api.nvim_buf_is_valid(bufnr) then
        sources = hits
        vim.bo[bufnr].modifiable = true
        vim.api.nvim_buf_set_lines(bufnr, 0, -1, false, vim.split(text, "\n", { plain = true }))
        vim.bo[bufnr].modifiable = false
      end
    end,
  }
end

return M
