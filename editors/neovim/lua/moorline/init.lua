-- Moorline for Neovim 0.12. See `:help moorline`.
local change = require("moorline.change")
local config = require("moorline.config")
local ghost = require("moorline.ghost")
local installer = require("moorline.installer")
local next_edit = require("moorline.next_edit")
local progress = require("moorline.progress")
local rivals = require("moorline.rivals")
local server = require("moorline.server")
local supervisor = require("moorline.supervisor")

local M = {
  accept_word = ghost.accept_word,
  accept_line = ghost.accept_line,
  trigger = ghost.trigger,
  next = ghost.next,
}

function M.accept()
  return ghost.accept() or next_edit.accept()
end

function M.dismiss()
  return ghost.dismiss() or next_edit.dismiss()
end

function M.setup(options)
  if not vim.lsp.inline_completion then
    return vim.notify("Moorline needs Neovim 0.12 or later. Upgrade Neovim.", vim.log.levels.ERROR)
  end
  config.apply(options or {})
  require("moorline.commands").define()
  require("moorline.drawing").define_highlights()
  local group = vim.api.nvim_create_augroup("moorline", {})
  vim.api.nvim_create_autocmd({ "FileType", "BufEnter" }, {
    group = group,
    callback = function(event)
      supervisor.attach(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd("VimLeavePre", { group = group, callback = installer.cancel })
  rivals.watch(group, next_edit.draw)
  server.push_settings()
  supervisor.start()
end

--- For a status line, in which it is safe to use as it is.
function M.status()
  local status = server.status()
  if installer.step then
    return "Moorline: installing"
  elseif not status then
    return ""
  elseif config.is_paused and status.state ~= "failed" then
    return "Moorline: paused"
  end
  local is_busy = status.state ~= "ready" and status.state ~= "failed"
  local text = is_busy and status.message or status.state
  local remote = status.code_leaves_this_machine and " (remote)" or ""
  local is_unfinished = change.progress and not progress.is_finished(change.progress)
  local left = is_unfinished and (", %d left to change"):format(change.progress.total - change.progress.done) or ""
  return ("Moorline: %s%s%s"):format((text:gsub("%%", "")), remote, left)
end

return M
