-- wrk script: replay the requests of a file, one to a line as METHOD, path and body between tabs.
-- Its arguments are the file, the API key, and "once" to send each in turn and then stop.
-- Otherwise they are drawn at random.
local ffi = require("ffi")
ffi.cdef("int clock_gettime(int clock, long *time);")

local function now()
  local time = ffi.new("long[2]")
  ffi.C.clock_gettime(1, time)
  return tonumber(time[0]) + tonumber(time[1]) / 1e9
end

local requests, position, answered, started, worker, once = {}, 0, 0, nil, nil, false

function setup(thread)
  worker = thread
end

function init(args)
  local headers = {["Content-Type"] = "application/json", ["Authorization"] = "Bearer " .. args[2]}
  for line in io.lines(args[1]) do
    local method, path, body = line:match("([^\t]*)\t([^\t]*)\t(.*)")
    requests[#requests + 1] = wrk.format(method, path, headers, body ~= "" and body or nil)
  end
  once = args[3] == "once"
  if once then
    function response()
      started, answered = started or now(), answered + 1
      if answered == #requests - 16 then -- Before the connections in flight start over.
        rate_once = answered / (now() - started)
        wrk.thread:stop()
      end
    end
  else
    math.randomseed(now() * 1000 % 2^31) -- So that a run does not repeat the warm-up's users.
  end
end

function request()
  position = once and position % #requests + 1 or math.random(#requests)
  return requests[position]
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("%f %f %d\n",
    worker:get("rate_once") or summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1000, errors.status + errors.connect + errors.read + errors.write))
end
