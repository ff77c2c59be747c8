-- :checkhealth moorline
local M = {}

function M.check()
  local health, program = vim.health, require("moorline.config").command()[1]
  health.start("Moorline")
  if not vim.lsp.inline_completion then
    return health.error("This Neovim has no inline completion.", "Upgrade to Neovim 0.12 or later.")
  elseif vim.fn.executable(program) == 0 then
    return health.error(program .. " was not found.", "Install it as its README says, or give its path in `cmd`.")
  end
  health.ok("The server is " .. vim.fn.exepath(program))
  local status = require("moorline.server").status()
  if not status then
    return health.warn("The server is not running.", "Call require('moorline').setup() and open a file.")
  end
  local report = status.state == "failed" and health.error or health.ok
  report(("%s: %s"):format(status.state, status.message))
  for _, notice in ipairs(status.notices) do
    health.warn(notice)
  end
  health.info(("%d files skipped. `moorline doctor` checks the build, the speed and the watcher."):format(#status.problems))
end

return M
