-- Run another program, so that it can be stopped with all that it has started, and says why it failed.
local M = {}

local IS_WINDOWS = vim.fn.has("win32") == 1
-- After an interrupt, the installer ends pip and the compiler, and removes its temporary folder.
local TIDY_MS = 3000

local function failure_of(done)
  if done.signal ~= 0 then
    return ("It was ended by signal %d."):format(done.signal)
  elseif done.code ~= 0 then
    local last_line = vim.trim(done.stderr):match("[^\n]+$")
    return last_line and last_line:gsub("[^.!?]$", "%0.") or ("It exited with code %d."):format(done.code)
  end
end

--- `options` are those of `vim.system`. `on_end` gets the reason if the program failed, and all that it wrote as errors.
--- Returns a function that stops the whole tree of processes.
function M.run(command, options, on_end)
  -- Outside the project, so that no program in it can be found in place of ours. `detach` gives it a process group.
  options = vim.tbl_extend("keep", options, { cwd = vim.uv.os_homedir(), text = true, detach = not IS_WINDOWS })
  local has_ended = false
  local has_started, job = pcall(vim.system, command, options, function(done)
    has_ended = true
    vim.schedule(function()
      on_end(failure_of(done), done.stderr)
    end)
  end)
  if not has_started then
    vim.schedule(function()
      on_end(("It cannot be run (%s)."):format(job:match("E%u+: [^(]*%w") or job), job)
    end)
  end
  return function()
    if not has_started or has_ended then
      return
    elseif IS_WINDOWS then
      local taskkill = vim.fs.joinpath(vim.env.SystemRoot or "C:/Windows", "System32/taskkill.exe")
      vim.system({ taskkill, "/T", "/F", "/PID", tostring(job.pid) }):wait()
      return
    end
    vim.uv.kill(-job.pid, "sigint")
    vim.wait(TIDY_MS, function()
      return not vim.uv.kill(-job.pid, 0)
    end, 50)
    vim.uv.kill(-job.pid, "sigkill")
  end
end

--- Whether a program ends well within `seconds`. If it hangs, it is stopped.
function M.succeeds(command, seconds)
  local has_worked
  local stop = M.run(command, {}, function(failure)
    has_worked = not failure
  end)
  vim.wait(1000 * seconds, function()
    return has_worked ~= nil
  end, 10)
  local answer = has_worked == true
  stop()
  return answer
end

return M
