-- One `u` for an edit of several buffers. Neovim undoes each buffer by itself, so the others are made to follow.
local M = {}

local last = { steps = {} } -- `steps` has, by buffer, the numbers of its states `before` and `after` the edit

local function state_of(bufnr)
  return vim.fn.undotree(bufnr).seq_cur
end

-- A buffer that has been edited since is left as it is.
local function go_to(side)
  local edited = {}
  last.side = side
  for bufnr, step in pairs(last.steps) do
    local state = vim.api.nvim_buf_is_loaded(bufnr) and state_of(bufnr)
    if state and state >= step.before and state <= step.after then
      vim.api.nvim_buf_call(bufnr, function()
        vim.cmd("silent undo " .. step[side])
      end)
    elseif state and bufnr ~= vim.api.nvim_get_current_buf() then
      table.insert(edited, vim.fn.bufname(bufnr))
    end
  end
  if #edited > 0 then
    vim.notify("Moorline left these as they are, since you have edited them: " .. table.concat(edited, ", "), vim.log.levels.WARN)
  end
end

local function follow(event)
  local step = last.steps[event.buf]
  local state = state_of(event.buf)
  if last.side == "after" and state < step.after then
    go_to("before")
  elseif last.side == "before" and state == step.after then
    go_to("after")
  end
end

--- Start a new step of undo in a buffer.
function M.cut(bufnr)
  vim.api.nvim_buf_call(bufnr, function()
    vim.cmd("let &g:undolevels = &g:undolevels")
  end)
end

-- Make `steps` the edit that one `u` takes back.
local function watch(steps)
  local group = vim.api.nvim_create_augroup("moorline.undo", {})
  last = { steps = steps, side = "after" }
  for bufnr in pairs(steps) do
    vim.api.nvim_create_autocmd("TextChanged", { group = group, buffer = bufnr, callback = follow })
  end
end

--- Call `edit`, which changes the buffers in `bufnrs`, and note that in `steps`. Calls that are given the same table
--- are taken back together, by `u` in any of their buffers or in the current one.
function M.record(steps, bufnrs, edit)
  local here = vim.api.nvim_get_current_buf()
  local is_bystander = not (steps[here] or vim.list_contains(bufnrs, here)) and vim.bo.buftype == "" and vim.bo.modifiable
  local touched = is_bystander and { here, unpack(bufnrs) } or bufnrs
  for _, bufnr in ipairs(touched) do
    M.cut(bufnr)
    steps[bufnr] = steps[bufnr] or { before = state_of(bufnr) }
  end
  if is_bystander then -- an empty step, or `u` here would take back what the user typed
    local was_modified = vim.bo.modified
    vim.api.nvim_buf_set_text(here, 0, 0, 0, 0, {})
    vim.bo.modified = was_modified
  end
  edit()
  for _, bufnr in ipairs(touched) do
    M.cut(bufnr)
    steps[bufnr].after = state_of(bufnr)
  end
  watch(steps)
end

--- Take the last edit back, from a buffer that had no part in it.
function M.take_back()
  if last.side == "after" then
    go_to("before")
  end
end

return M
