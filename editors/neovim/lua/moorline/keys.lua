-- Keys are mapped only while a suggestion is shown, so at all other times they mean what they did.
local config = require("moorline.config")

local M = {}

local displaced = {} -- by buffer and key: the buffer's own mapping, or false

local function release(bufnr)
  local held = displaced[bufnr] or {}
  displaced[bufnr] = nil
  for key, mapping in pairs(held) do
    pcall(vim.keymap.del, "i", key, { buffer = bufnr })
    if mapping then
      vim.api.nvim_buf_call(bufnr, function()
        vim.fn.mapset(mapping)
      end)
    end
  end
end

--- Map the keys to `actions`, or with none, give them back.
function M.hold(bufnr, actions)
  if not actions then
    return release(bufnr)
  elseif displaced[bufnr] then
    return
  end
  displaced[bufnr] = {}
  for name, key in pairs(config.options.keys) do
    if key and name ~= "trigger" and actions[name] then
      local mapping = vim.fn.maparg(key, "i", false, true)
      displaced[bufnr][key] = mapping.buffer == 1 and mapping
      vim.keymap.set("i", key, function()
        if not actions[name]() then
          actions.dismiss()
          vim.api.nvim_feedkeys(vim.keycode(key), "im", false)
        end
      end, { buffer = bufnr, desc = "Moorline: " .. name:gsub("_", " ") })
    end
  end
end

function M.map_trigger(bufnr, trigger)
  if config.options.keys.trigger then
    vim.keymap.set("i", config.options.keys.trigger, trigger, { buffer = bufnr, desc = "Moorline: suggest" })
  end
end

return M
