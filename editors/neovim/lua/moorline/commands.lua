-- The :Moorline command.
local config = require("moorline.config")
local pages = require("moorline.pages")
local server = require("moorline.server")

local M = {}

local function pick(title)
  return function(hits)
    if #hits == 0 then
      return vim.notify("Moorline found nothing.")
    end
    local function label(hit)
      local doubt = hit.exact == false and " (by name only)" or ""
      return ("%s  %s%s  %s"):format(pages.place_of(hit), hit.symbol, doubt, vim.trim(hit.excerpt):match("[^\n]*"))
    end
    vim.ui.select(hits, { prompt = title, format_item = label }, function(hit)
      if hit then
        pages.open_hit(hit)
      end
    end)
  end
end

local function with_text(prompt, action)
  return function(text)
    if text ~= "" then
      return action(text)
    end
    vim.ui.input({ prompt = prompt }, function(typed)
      if typed and typed ~= "" then
        action(typed)
      end
    end)
  end
end

local actions = {}

function actions.reindex(text)
  server.run("reindex", { rebuild = text == "rebuild" }, function(report)
    local message = "Moorline indexed %d files: %d chunks, %d newly embedded, %d problems."
    vim.notify(message:format(report.files, report.chunks, report.embedded, #report.problems))
  end)
end

function actions.explain()
  server.run("explain", nil, function(explanation)
    pages.new("explanation").fill(explanation.markdown, explanation.context)
  end)
end

function actions.status()
  server.run("status", nil, function(status)
    local head = ("Moorline is %s: %s"):format(config.is_paused and "paused" or status.state, status.message)
    vim.notify(table.concat(vim.list_extend({ head }, status.notices), "\n"))
  end)
end

function actions.pause()
  config.is_paused = not config.is_paused
  require("moorline.ghost").dismiss()
  vim.notify(config.is_paused and "Moorline is paused. Run :Moorline pause again to resume." or "Moorline has resumed.")
end

actions.search = with_text("Search: ", function(query)
  server.run("search", { query = query, limit = 20 }, pick(query))
end)

actions.ask = with_text("Ask: ", function(question)
  local page, text = pages.new("answer"), ("# %s\n\n"):format(question)
  page.fill(text .. "...", {})
  function server.on_answer(part)
    if part.question == question then
      text = text .. part.text
      page.fill(text, {})
    end
  end
  server.run("ask", { question = question }, function(answer)
    local lines = { "# " .. question, "", answer.answer, "" }
    for number, hit in ipairs(answer.citations) do
      table.insert(lines, ("[%d] %s %s"):format(number, pages.place_of(hit), hit.symbol))
    end
    page.fill(table.concat(lines, "\n"), answer.citations)
  end)
end)

for _, relation in ipairs({ "definitions", "callers", "callees", "importers", "subclasses" }) do
  actions[relation] = function(text)
    local name = text ~= "" and text or vim.fn.expand("<cword>")
    server.run("symbol", { name = name, relation = relation }, pick(("The %s of %s"):format(relation, name)))
  end
end

function M.define()
  local names = vim.tbl_keys(actions)
  table.sort(names)
  vim.api.nvim_create_user_command("Moorline", function(command)
    local name, text = command.args:match("^(%S*)%s*(.*)$")
    local action = actions[name == "" and "status" or name]
    if action then
      action(text)
    else
      vim.notify("Moorline's commands are " .. table.concat(names, ", ") .. ".", vim.log.levels.WARN)
    end
  end, {
    nargs = "*",
    desc = "Moorline",
    complete = function(start)
      return vim.tbl_filter(function(name)
        return vim.startswith(name, start)
      end, names)
    end,
  })
end

return M
