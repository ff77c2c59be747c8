-- The :Moorline command.
local change_commands = require("moorline.change_commands")
local config = require("moorline.config")
local installer = require("moorline.installer")
local pages = require("moorline.pages")
local server = require("moorline.server")
local supervisor = require("moorline.supervisor")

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
    local prompt = hits[1].weak and "Nothing matches well. These are the nearest." or title
    vim.ui.select(hits, { prompt = prompt, format_item = label }, function(hit)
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

local actions = { change = change_commands.run }

function actions.reindex(text)
  server.run("reindex", { rebuild = text == "rebuild" }, function(report)
    local message = "Moorline indexed %d files: %d chunks, %d newly embedded, %d problems."
    vim.notify(message:format(report.files, report.chunks, report.embedded, #report.problems))
  end)
end

function actions.explain()
  server.run("explain", nil, function(explanation)
    local note = config.is_paused and "Moorline is paused, so it suggests only when asked.\n\n" or ""
    pages.new("explanation").fill(note .. explanation.markdown, explanation.context)
  end)
end

function actions.stats(text)
  local function show(stats)
    pages.new("statistics").fill(stats.markdown, {})
  end
  if text ~= "reset" then
    return server.run("stats", nil, show)
  end
  local prompt = "Reset Moorline's statistics, with what it has learned of the model's confidence?"
  vim.ui.select({ "Reset", "Cancel" }, { prompt = prompt }, function(choice)
    if choice == "Reset" then
      server.run("stats", { reset = true }, function(stats)
        show(stats)
        vim.notify("Moorline's statistics were reset.")
      end)
    end
  end)
end

function actions.status()
  server.run("status", nil, function(status)
    local head = ("Moorline is %s: %s"):format(config.is_paused and "paused" or status.state, status.message)
    vim.notify(table.concat(vim.list_extend({ head }, status.notices), "\n"))
  end)
end

function actions.install(text)
  if text ~= "cancel" then
    installer.install(supervisor)
  elseif not installer.cancel() then
    vim.notify("Moorline is not being installed.")
  end
end

function actions.restart()
  supervisor.stop()
  supervisor.start()
end

function actions.pause()
  config.is_paused = not config.is_paused
  require("moorline.ghost").withdraw()
  require("moorline.next_edit").clear()
  vim.cmd("redrawstatus!")
  vim.notify(config.is_paused and "Moorline is paused. Run :Moorline pause again to resume." or "Moorline has resumed.")
end

actions.search = with_text("Search: ", function(query)
  server.run("search", { query = query, limit = 20 }, pick(query))
end)

local tell_of_newer_question = function() end

actions.ask = with_text("Ask: ", function(question)
  local page = pages.new("answer")
  local heading = ("# %s\n\n"):format(question)
  local text = heading
  local is_settled = false
  local function fail(reason)
    is_settled = true
    page.fill(heading .. reason, {})
  end
  -- The server drops a question for a newer one, and Neovim does not pass that on.
  tell_of_newer_question()
  function tell_of_newer_question()
    if not is_settled then
      fail("A newer question took this one's place.")
    end
  end
  page.fill(text .. "...", {})
  function server.on_answer(part)
    if part.question == question then
      text = text .. part.text
      page.fill(text, {})
    end
  end
  server.run("ask", { question = question }, function(answer)
    is_settled = true
    local lines = { "# " .. question, "", answer.answer, "" }
    for number, hit in ipairs(answer.citations) do
      table.insert(lines, ("[%d] `%s`"):format(number, vim.trim(pages.place_of(hit) .. " " .. hit.symbol)))
    end
    page.fill(table.concat(lines, "\n"), answer.citations)
  end, fail)
end)

-- Where the word under the cursor has namesakes, it is qualified by its file and class, as in `config.py:Config.dump`.
local function with_name_at_cursor(action)
  local word = vim.fn.expand("<cword>")
  local client = vim.lsp.get_clients({ name = "moorline", bufnr = 0 })[1]
  if not client then
    return action(word)
  end
  client:request("textDocument/definition", vim.lsp.util.make_position_params(0, client.offset_encoding), function(_, places)
    local place = places and #places == 1 and places[1]
    server.run("symbol", { name = word }, function(namesakes)
      local meant = place and #namesakes > 1 and vim.iter(namesakes):find(function(hit)
        return hit.uri == place.uri and hit.start_line <= place.range.start.line + 1 and place.range.start.line < hit.end_line
      end)
      action(meant and ("%s:%s"):format(meant.path, meant.symbol) or word)
    end)
  end)
end

for _, relation in ipairs({ "definitions", "references", "callers", "callees", "importers", "subclasses" }) do
  local function look_up(name)
    server.run("symbol", { name = name, relation = relation }, pick(("The %s of %s"):format(relation, name)))
  end
  actions[relation] = function(text)
    if text ~= "" then
      return look_up(text)
    end
    with_name_at_cursor(look_up)
  end
end

function M.define()
  local names = vim.tbl_keys(actions)
  table.sort(names)
  vim.api.nvim_create_user_command("Moorline", function(command)
    local name, text = command.args:match("^(%S*)%s*(.*)$")
    local action = actions[name == "" and "status" or name]
    if action then
      action(text, command.line1, command.line2)
    else
      vim.notify("Moorline's commands are " .. table.concat(names, ", ") .. ".", vim.log.levels.WARN)
    end
  end, {
    nargs = "*",
    range = true,
    desc = "Moorline",
    complete = function(start, line)
      return vim.tbl_filter(function(name)
        return vim.startswith(name, start)
      end, line:find("%schange%s") and change_commands.WORDS or names)
    end,
  })
end

return M
