-- :checkhealth moorline
local M = {}

function M.check()
  local health = vim.health
  local program = require("moorline.programs").server()
  health.start("Moorline")
  if not vim.lsp.inline_completion then
    return health.error("This Neovim has no inline completion.", "Upgrade to Neovim 0.12 or later.")
  elseif not program then
    return health.error("The server was not found.", "Run :Moorline install, or give its path in `cmd`.")
  end
  health.ok("The server is " .. program)
  local status = require("moorline.server").status()
  if not status then
    return health.warn("The server is not running.", "Call require('moorline').setup() and open a file.")
  end
  local found = vim.tbl_get(require("moorline.server").client() or {}, "server_info", "version")
  local wanted = require("moorline.installer").version() or found
  if found and found ~= wanted then
    health.warn(("The server is version %s, and the plugin %s."):format(found, wanted), "Run :Moorline install.")
  end
  local report = status.state == "failed" and health.error or health.ok
  report(("%s: %s"):format(status.state, status.message))
  for _, notice in ipairs(status.notices) do
    health.warn(notice)
  end
  health.info(("%d files skipped. `moorline doctor` checks the build, the speed and the watcher."):format(#status.problems))
end

return M
