-- Keys are mapped only while something is offered, so at all other times they mean what they did.
local config = require("moorline.config")

local M = {}

local held -- { holder, bufnr, mappings }, where each mapping remembers the buffer's own that it displaced

--- Give the keys back, if `holder` has them.
function M.release(holder)
  if not held or held.holder ~= holder then
    return
  end
  local bufnr, mappings = held.bufnr, held.mappings
  held = nil
  for _, mapping in ipairs(vim.api.nvim_buf_is_valid(bufnr) and mappings or {}) do
    pcall(vim.keymap.del, mapping.mode, mapping.key, { buffer = bufnr })
    if mapping.displaced.buffer == 1 then
      vim.api.nvim_buf_call(bufnr, function()
        vim.fn.mapset(mapping.displaced)
      end)
    end
  end
end

local function is_choosing_from_menu()
  return vim.fn.pumvisible() == 1 and vim.fn.complete_info({ "selected" }).selected >= 0
end

--- Map keys in the current buffer. `actions` is `{ [mode] = { [name of a key in the options] = function } }`.
--- An action returns whether it had anything to act on. If not, the key does what it would have done.
function M.hold(holder, actions)
  local bufnr = vim.api.nvim_get_current_buf()
  if held and held.holder == holder and held.bufnr == bufnr then
    return
  end
  M.release(held and held.holder)
  held = { holder = holder, bufnr = bufnr, mappings = {} }
  for mode, named in pairs(actions) do
    for name, action in pairs(named) do
      local key = config.options.keys[name]
      if key then
        table.insert(held.mappings, { mode = mode, key = key, displaced = vim.fn.maparg(key, mode, false, true) })
        vim.keymap.set(mode, key, function()
          if is_choosing_from_menu() or not action() then
            holder.clear()
            vim.api.nvim_feedkeys(vim.keycode(key), "im", false)
          end
        end, { buffer = bufnr, desc = "Moorline: " .. name:gsub("_", " ") })
      end
    end
  end
end

--- These two are there whether or not anything is offered.
function M.map_lasting(bufnr, trigger)
  for name, action in pairs({ trigger = trigger, explain = "<Cmd>Moorline explain<CR>" }) do
    if config.options.keys[name] then
      vim.keymap.set("i", config.options.keys[name], action, { buffer = bufnr, desc = "Moorline: " .. name })
    end
  end
end

return M
