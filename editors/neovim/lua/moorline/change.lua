-- The change in progress: a rename or a new signature, whose sites the server lists. This applies many at once, passes
-- on the user's choices, and says how the change stands.
local edits = require("moorline.edits")
local progress = require("moorline.progress")
local server = require("moorline.server")
local undo = require("moorline.undo")

--- `progress` is the last that was heard of, in the buffer `bufnr`.
local M = { progress = nil, bufnr = nil }

local SEE = " See :Moorline change"
local told -- the last outcome that the user was given

local function warn(text)
  vim.notify("Moorline: " .. text, vim.log.levels.WARN)
end

-- From a window with no server of its own, such as the list's, the question goes to the change's.
local function run(argument, on_change)
  local is_served = #vim.lsp.get_clients({ name = "moorline", bufnr = 0 }) > 0
  vim.api.nvim_buf_call(not is_served and M.bufnr and vim.api.nvim_buf_is_loaded(M.bufnr) and M.bufnr or 0, function()
    local client, bufnr = server.client(), vim.api.nvim_get_current_buf()
    server.run("change", argument, function(change)
      M.hear(change and progress.of(change), bufnr)
      if not change then
        return vim.notify("Moorline: no change is in progress.")
      end
      change.encoding = client.offset_encoding
      on_change(change)
    end)
  end)
end

-- All of the sites, or none: then the result is the file that is in the way.
local function apply_together(sites, encoding, steps)
  local by_buffer = vim.defaulttable(function()
    return {}
  end)
  local bufnrs = {} -- by URI
  for _, site in ipairs(sites) do
    local bufnr = bufnrs[site.uri] or edits.buffer_of(site.uri)
    bufnrs[site.uri] = bufnr
    vim.fn.bufload(bufnr)
    if not (vim.bo[bufnr].modifiable and edits.is_at(bufnr, site.version) and edits.span_of(bufnr, site, encoding)) then
      return site.path
    end
    table.insert(by_buffer[bufnr], { range = site.range, newText = site.text })
  end
  undo.record(steps, vim.tbl_keys(by_buffer), function()
    for bufnr, changes in pairs(by_buffer) do
      vim.bo[bufnr].buflisted = true
      vim.lsp.util.apply_text_edits(changes, bufnr, encoding)
    end
  end)
end

function M.hear(heard, bufnr)
  M.progress, M.bufnr = heard, heard and bufnr
  vim.cmd("redrawstatus!")
end

--- Say how the change stands, unless that was the last thing said and not `is_asked`. Returns the words, if it did.
function M.tell(is_asked)
  local heard = M.progress
  if not heard or (not is_asked and vim.deep_equal(heard, told)) then
    return nil
  end
  told = heard
  local see = progress.is_finished(heard) and "" or SEE
  local level = see ~= "" and not heard.paused and vim.log.levels.WARN or vim.log.levels.INFO
  vim.notify(progress.outcome(heard, vim.v.echospace - #see) .. see, level) -- a longer one would wait for a key
  return progress.outcome(heard) .. see
end

--- The change goes on, so its end will be news even if it is the same as before.
function M.go_on()
  told = nil
end

--- In each of these, `on_change` gets the change as it then stands, with its sites. It is not called if there is none.
function M.fetch(on_change)
  run(nil, on_change)
end

--- `action` is "pause", "resume", or "skip" or "keep" for the sites with these `ids`.
function M.choose(action, ids, on_change)
  run({ action = action, sites = ids }, on_change)
end

function M.forget(on_done)
  M.fetch(function(change)
    M.hear(nil)
    server.run("change", { action = "end" }, function()
      vim.notify("Ended: " .. change.label)
      on_done()
    end)
  end)
end

--- Apply the sites of `change` that `is_wanted`. One that lies inside another is listed only after that, so the server
--- is asked again until there are no more.
function M.apply(change, is_wanted, on_change)
  local steps, applied = {}, {}
  local function round(now)
    local sites = vim.tbl_filter(function(site)
      return site.state ~= "done" and type(site.text) == "string" and not applied[site.id] and is_wanted(site)
    end, now.id == change.id and now.sites or {})
    if #sites == 0 then
      return on_change(now)
    end
    local obstacle = apply_together(sites, now.encoding, steps)
    if obstacle then
      return warn(("%s has changed, or cannot be changed. Try again."):format(obstacle))
    end
    for _, site in ipairs(sites) do
      applied[site.id] = true
    end
    M.fetch(round)
  end
  round(change)
end

return M
