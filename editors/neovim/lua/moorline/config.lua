-- The options given to `setup`, over their defaults.
local defaults = {
  cmd = { "moorline", "serve" },
  settings = {},
  filetypes = {},
  keys = {
    accept = "<Tab>",
    accept_word = "<M-Right>",
    accept_line = "<M-Down>",
    dismiss = "<C-]>",
    dismiss_edit = "<Esc>",
    next = "<M-]>",
    explain = "<M-?>",
    trigger = "<M-\\>",
  },
}

local M = { options = defaults, is_paused = false }

local function as_list(value)
  return type(value) == "table" and value or { value }
end

-- A project's own call of `setup`, as in its .nvim.lua, must not bring back what an earlier call left out.
local function added_up(earlier, later)
  local patterns = vim.list_extend({}, as_list(earlier))
  for _, pattern in ipairs(as_list(later)) do
    if not (vim.list_contains(patterns, pattern) or tostring(pattern):find("^%s*!")) then
      table.insert(patterns, pattern)
    end
  end
  return patterns
end

function M.apply(options)
  vim.validate("options", options, "table")
  for name, value in pairs(options) do
    if defaults[name] == nil then
      local message = "Moorline: `%s` is not an option of setup(). The server's settings go under `settings`."
      vim.notify(message:format(name), vim.log.levels.WARN)
    else
      vim.validate(name, value, "table")
    end
  end
  local excluded = M.options.settings.exclude
  M.options = vim.deepcopy(vim.tbl_deep_extend("force", defaults, options))
  if excluded then
    M.options.settings.exclude = added_up(excluded, M.options.settings.exclude)
  end
end

function M.is_enabled_for(filetype)
  local switch = M.options.filetypes[filetype]
  if switch == nil then
    switch = M.options.filetypes["*"]
  end
  return switch ~= false
end

function M.settings()
  return next(M.options.settings) and M.options.settings or vim.empty_dict()
end

return M
