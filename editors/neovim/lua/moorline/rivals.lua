-- What else wants <Tab> in Insert mode: a completion menu, or a snippet. A plugin that is not loaded has neither.
local M = {}

local watched_cmp -- nvim-cmp may be loaded at any time, and has events of its own
local on_menu = function() end

local function is_plugins_menu_open()
  local blink, cmp = package.loaded["blink.cmp"], package.loaded["cmp"]
  if cmp and cmp ~= watched_cmp then
    watched_cmp = cmp
    cmp.event:on("menu_opened", on_menu)
    cmp.event:on("menu_closed", on_menu)
  end
  -- blink.compat poses as nvim-cmp, without its menu.
  return (blink and blink.is_menu_visible()) or (cmp and cmp.visible and cmp.visible())
end

local function can_snippet_jump()
  local blink, luasnip = package.loaded["blink.cmp"], package.loaded["luasnip"]
  local forward = { direction = 1 }
  return vim.snippet.active(forward) or (luasnip and luasnip.locally_jumpable(1)) or (blink and blink.snippet_active(forward))
end

--- Whether `key` is theirs now. Any key is, while an entry of Neovim's own menu is selected. That menu may open by
--- itself at every word, so without a selection it has <Tab> only if `is_any_menu_enough`.
function M.have(key, is_any_menu_enough)
  if vim.api.nvim_get_mode().mode:sub(1, 1) ~= "i" then
    return false
  end
  local is_open = vim.fn.pumvisible() == 1
  if is_open and vim.fn.complete_info({ "selected" }).selected >= 0 then
    return true
  end
  return vim.keycode(key) == "\t" and ((is_open and is_any_menu_enough) or is_plugins_menu_open() or can_snippet_jump()) or false
end

--- Call `callback` soon after a menu has opened or closed.
function M.watch(group, callback)
  on_menu = vim.schedule_wrap(callback)
  vim.api.nvim_create_autocmd({ "CompleteChanged", "CompleteDone" }, { group = group, callback = on_menu })
  vim.api.nvim_create_autocmd("User", { group = group, pattern = { "BlinkCmpMenuOpen", "BlinkCmpMenuClose" }, callback = on_menu })
end

return M
