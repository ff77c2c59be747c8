-- How far a change has come, in words. A `progress` has the change's `id`, `label` and `paused`, and counts its sites:
-- `total`, `done`, `sure`, `skipped`, `unsure` and `manual`.
local M = {}

--- Of a change that comes with its sites.
function M.of(change)
  local progress = { id = change.id, label = change.label, paused = change.paused, total = #change.sites }
  for _, name in ipairs({ "done", "sure", "skipped", "unsure", "manual" }) do
    progress[name] = 0
  end
  for _, site in ipairs(change.sites) do
    local name = site.skipped and site.state == "sure" and "skipped" or site.state
    progress[name] = progress[name] + 1
  end
  return progress
end

--- For the hint of an edit: "3 of 12, and 2 to check". Calls that need a value are unsure, yet Tab leads to them.
function M.count(progress, edit)
  local to_check = progress.manual + (edit.needsValue and 0 or progress.unsure)
  local count = ("%d of %d"):format(progress.done + progress.skipped + 1, progress.total - to_check)
  return to_check > 0 and ("%s, and %d to check"):format(count, to_check) or count
end

function M.is_finished(progress)
  return progress.done == progress.total
end

--- "Finished: Rename a to b (12 done)", or what is left. Given a `width`, the label is cut to fit.
function M.outcome(progress, width)
  local counts = {
    { progress.done, "done" },
    { progress.sure, "to apply" },
    { progress.skipped, "skipped" },
    { progress.unsure + progress.manual, "to check" },
  }
  local parts = vim.iter(counts):map(function(count)
    return count[1] > 0 and ("%d %s"):format(unpack(count)) or nil
  end):join(", ")
  local head = M.is_finished(progress) and "Finished" or progress.paused and "Paused" or "Not finished"
  local label = progress.label
  local room = (width or math.huge) - #head - #parts - #":  ()"
  if vim.fn.strchars(label) > room then
    label = vim.fn.strcharpart(label, 0, room - 1) .. "…"
  end
  return ("%s: %s (%s)"):format(head, label, parts)
end

return M
