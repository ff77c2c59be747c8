-- Keys are mapped only while something is offered, so at all other times they mean what they did.
local config = require("moorline.config")
local rivals = require("moorline.rivals")

local M = {}

-- { holder, bufnr, mode, mappings }, where each mapping remembers the buffer's own that it displaced
local held

local function unmap(mode, mapping)
  if vim.fn.maparg(mapping.key, mode, false, true).callback ~= mapping.callback then
    return -- a plugin has mapped the key since
  end
  vim.keymap.del(mode, mapping.key, { buffer = 0 })
  if mapping.displaced.buffer == 1 then
    vim.fn.mapset(mapping.displaced)
  end
end

--- Give the keys back, if `holder` has them.
function M.release(holder)
  if not held or held.holder ~= holder then
    return
  end
  local was = held
  held = nil
  for _, mapping in ipairs(vim.api.nvim_buf_is_valid(was.bufnr) and was.mappings or {}) do
    vim.api.nvim_buf_call(was.bufnr, function()
      unmap(was.mode, mapping)
    end)
  end
end

--- Map keys in the current buffer. `actions` is `{ [name of a key in the options] = function }`. An action returns
--- whether it had anything to act on. If not, or if a menu or a snippet has the key, `holder.give_way` is called and
--- the key does what it would have done.
function M.hold(holder, mode, actions)
  local bufnr = vim.api.nvim_get_current_buf()
  if held and held.holder == holder and held.bufnr == bufnr and held.mode == mode then
    return
  end
  M.release(held and held.holder)
  held = { holder = holder, bufnr = bufnr, mode = mode, mappings = {} }
  for name, action in pairs(actions) do
    local key = config.options.keys[name]
    local function callback()
      if rivals.have(key, holder.yields_to_any_menu) or not action() then
        holder.give_way()
        M.release(held and held.holder) -- not even an offer that has just come into view gets this key
        vim.api.nvim_feedkeys(vim.keycode(key), "im", false)
      end
    end
    if key then
      table.insert(held.mappings, { key = key, callback = callback, displaced = vim.fn.maparg(key, mode, false, true) })
      vim.keymap.set(mode, key, callback, { buffer = bufnr, desc = "Moorline: " .. name:gsub("_", " ") })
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
