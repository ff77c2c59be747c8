-- A change's sites in the quickfix list, by file. Each entry shows its state, its line, its edit and its reason.
local paths = require("moorline.paths")
local progress = require("moorline.progress")

local M = {}

local LEGEND = "a apply, x keep, s skip, A apply all sure, u undo"
local TYPES = { unsure = "W", manual = "E" }
local shown = {} -- { list: the id of the quickfix list, change: the id of the change in it }

local function one_line(text)
  return (text:gsub("%s*\n%s*", " "))
end

local function entry_of(site, encoding)
  local state = site.skipped and site.state == "sure" and "skipped" or site.state
  local parts = { ("[%s] %s"):format(state, vim.trim(site.line)) }
  if site.state ~= "done" and type(site.text) == "string" then
    table.insert(parts, (site.oldText == "" and "+ " or "→ ") .. (site.text == "" and "(removed)" or one_line(site.text)))
  end
  if site.reason ~= "" then
    table.insert(parts, ("(%s)"):format(site.reason))
  end
  return {
    filename = vim.uri_to_fname(site.uri),
    module = site.path, -- shown in place of the file's name
    lnum = site.range.start.line + 1,
    col = vim.str_byteindex(site.line, encoding, site.range.start.character, false) + 1,
    text = table.concat(parts, "  "),
    type = TYPES[site.state],
    user_data = site.id,
  }
end

-- While it is Neovim's current list.
local function list(what)
  local found = vim.fn.getqflist(vim.tbl_extend("force", { id = 0 }, what))
  return found.id == shown.list and found or nil
end

function M.is_open()
  local found = list({ winid = 0 })
  return found ~= nil and found.winid ~= 0
end

--- Bring the list up to date, if it is still the current one. Its cursor stays. With no `change`, it is emptied.
function M.update(change)
  local found = list({ winid = 0, idx = 0 })
  if not found then
    return
  end
  local view = found.winid ~= 0 and vim.api.nvim_win_call(found.winid, vim.fn.winsaveview)
  local items = vim.tbl_map(function(site)
    return entry_of(site, change.encoding)
  end, change and change.sites or {})
  local title = change and ("%s  %s"):format(progress.outcome(progress.of(change)), LEGEND) or "No change is in progress"
  vim.fn.setqflist({}, "r", { id = shown.list, items = items, title = title, idx = math.max(1, math.min(found.idx, #items)) })
  shown.change = change and change.id
  if view then
    vim.api.nvim_win_call(found.winid, function()
      vim.fn.winrestview(view)
    end)
  end
end

--- `keys` has the word of `:Moorline change` for each key of the list's window.
function M.open(change, keys)
  if not list({}) then
    vim.fn.setqflist({}, " ", { nr = "$", title = change.label })
    shown.list = vim.fn.getqflist({ id = 0 }).id
  end
  M.update(change)
  vim.cmd("stopinsert | botright copen")
  vim.fn.cursor(1, 1)
  vim.fn.search([[| \[\%(done\]\)\@!]], "cW")
  vim.fn.cursor(0, 1)
  for key, word in pairs(keys) do
    vim.keymap.set({ "n", "x" }, key, function() -- every quickfix list is shown in this one buffer
      return list({}) and (":Moorline change %s<CR>"):format(word) or key
    end, { buffer = true, expr = true, silent = true, desc = "Moorline: " .. word })
  end
end

--- A function from a change to the ids of its sites on these lines of the current window, be that the list or a file.
function M.sites_on(first, last)
  local found = vim.bo.buftype == "quickfix" and list({ items = 0 })
  if found then
    local change_id = shown.change
    local ids = vim.iter(found.items):slice(first, last):map(function(item)
      return item.user_data
    end):totable()
    return function(change)
      return change.id == change_id and ids or {}
    end
  end
  local file = paths.key(vim.api.nvim_buf_get_name(0))
  return function(change)
    return vim.iter(change.sites):map(function(site)
      local row = site.range.start.line + 1
      return first <= row and row <= last and paths.key(vim.uri_to_fname(site.uri)) == file and site.id or nil
    end):totable()
  end
end

return M
