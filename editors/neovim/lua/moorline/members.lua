-- Answer `moorline/lookup`: the names that the buffer's other language servers would list after a dot.
local M = {}

local KINDS = vim.lsp.protocol.CompletionItemKind
local NOT_MEMBERS = { [KINDS.Text] = true, [KINDS.Keyword] = true, [KINDS.Snippet] = true, [KINDS.File] = true }
-- Beyond ASCII, 'iskeyword' tells letters from signs in any buffer.
local NAME = [[\v(\w|[^\x00-\x7f]&\k)+]]
-- By then the user has typed the name.
local PATIENCE_MS = 2000

--- A label may hold a signature or a marker too, as in `push(…)` and `•size`.
local function name_of(item)
  if type(item.kind) ~= "number" or NOT_MEMBERS[item.kind] then
    return nil
  end
  return vim.fn.matchstr(type(item.filterText) == "string" and item.filterText or item.label, NAME)
end

--- Neovim runs a handler in a coroutine, so the user types on while this waits.
function M.look_up(_, params, context)
  local ours = vim.lsp.get_client_by_id(context.client_id)
  local bufnr = ours and vim.iter(vim.tbl_keys(ours.attached_buffers)):find(function(it)
    return vim.uri_from_bufnr(it) == params.textDocument.uri
  end)
  local row = params.position.line
  local line = bufnr and vim.api.nvim_buf_get_lines(bufnr, row, row + 1, false)[1]
  local names, under_way = {}, {}
  if not line then
    return { names = names }
  end
  local waiting = coroutine.running()
  local function finish()
    local woken = waiting
    waiting = nil
    if woken then
      coroutine.resume(woken)
    end
  end
  local byte = vim.str_byteindex(line, ours.offset_encoding, params.position.character, false)
  for _, client in ipairs(vim.lsp.get_clients({ bufnr = bufnr, method = "textDocument/completion" })) do
    local position = { line = row, character = vim.str_utfindex(line, client.offset_encoding, byte, false) }
    local question = { textDocument = params.textDocument, position = position }
    local _, id = client:request("textDocument/completion", question, vim.schedule_wrap(function(_, result)
      under_way[client] = nil
      vim.list_extend(names, vim.iter(result and (result.items or result) or {}):map(name_of):totable())
      if not next(under_way) then
        finish()
      end
    end), bufnr)
    under_way[client] = id
  end
  if next(under_way) then
    vim.defer_fn(finish, PATIENCE_MS)
    coroutine.yield()
  end
  for client, id in pairs(under_way) do
    client:cancel_request(id)
  end
  return { names = names }
end

return M
