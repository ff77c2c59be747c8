-- `:Moorline change` and its words.
local change = require("moorline.change")
local next_edit = require("moorline.next_edit")
local site_list = require("moorline.site_list")
local undo = require("moorline.undo")

local M = { WORDS = { "all", "apply", "end", "keep", "list", "pause", "resume", "skip", "undo" } }

local KEYS = { a = "apply", x = "keep", s = "skip", A = "all", u = "undo" }

-- The change has moved on.
local function show(now)
  site_list.update(now)
  change.tell(true)
  next_edit.renew()
end

-- An action for the sites on the command's lines.
local function for_sites(action)
  return function(first, last)
    local ids_in = site_list.sites_on(first, last)
    change.fetch(function(now)
      local ids = ids_in(now)
      if #ids > 0 then
        return action(now, ids)
      end
      site_list.update(now)
      vim.notify("Moorline: the change has no site here. :Moorline change lists them.", vim.log.levels.WARN)
    end)
  end
end

local actions = {}

function actions.list()
  change.fetch(function(now)
    site_list.open(now, KEYS)
  end)
end

function actions.all()
  change.fetch(function(now)
    change.apply(now, function(site)
      return site.state == "sure" and not site.skipped
    end, show)
  end)
end

actions.apply = for_sites(function(now, ids)
  local function is_chosen(site)
    return vim.list_contains(ids, site.id) and site.state ~= "done" and site.state ~= "manual"
  end
  if not vim.iter(now.sites):any(is_chosen) then
    return vim.notify("Moorline has no edit for this site. Change it by hand, or keep it.", vim.log.levels.WARN)
  end
  change.apply(now, is_chosen, show)
end)

for _, word in ipairs({ "keep", "skip" }) do
  actions[word] = for_sites(function(_, ids)
    change.choose(word, ids, show)
  end)
end

function actions.pause()
  change.choose("pause", nil, show)
end

function actions.resume()
  if vim.bo.buftype == "quickfix" then
    vim.cmd.wincmd("p") -- offers come in a file
  end
  change.choose("resume", nil, function(now)
    site_list.update(now)
    change.go_on()
    next_edit.renew() -- its reply gives the next site, or says what is left
  end)
end

actions["end"] = function()
  change.forget(function()
    site_list.update(nil)
    next_edit.renew()
  end)
end

function actions.undo()
  undo.take_back()
  change.fetch(show)
end

function M.run(word, first, last)
  local action = actions[word == "" and "list" or word]
  if not action then
    return vim.notify(":Moorline change takes " .. table.concat(M.WORDS, ", ") .. ".", vim.log.levels.WARN)
  end
  action(first, last)
end

return M
