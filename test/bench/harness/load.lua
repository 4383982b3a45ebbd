-- Sends the requests of a file in round-robin order. Records the first response of each status, and a sample of the
-- distinct responses.
local threads = {}
local requests = {}
local request_index = 0
local sampled_bodies = {}
local sample_interval = 1
local MAX_SAMPLES = 2000
local response_count = 0
-- These two are global, because `done` reads them from the thread.
first_responses = {}
samples = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  local file = assert(io.open(args[1], "rb"))
  for length in file:lines() do
    table.insert(requests, file:read(tonumber(length)))
  end
end

function request()
  request_index = request_index % #requests + 1
  return requests[request_index]
end

-- When MAX_SAMPLES is reached, drops every second sample and doubles the interval, so the samples cover the whole run.
local function record_sample(status, body)
  if #samples >= MAX_SAMPLES then
    local retained = {}
    for index = 1, #samples, 2 do table.insert(retained, samples[index]) end
    samples = retained
    sampled_bodies = {}
    sample_interval = sample_interval * 2
  end
  sampled_bodies[body] = true
  table.insert(samples, status .. " " .. body)
end

function response(status, _, body)
  response_count = response_count + 1
  first_responses[status] = first_responses[status] or status .. " " .. body
  if response_count % sample_interval == 0 and not sampled_bodies[body] then record_sample(status, body) end
end

function done(summary)
  local errors = summary.errors
  io.write(string.format('\0{"responseCount":%d,"durationMicroseconds":%d,"errorCount":%d}',
    summary.requests, summary.duration, errors.connect + errors.read + errors.write + errors.timeout))
  for _, table_name in ipairs({ "first_responses", "samples" }) do
    for _, sample in pairs(threads[1]:get(table_name)) do io.write("\0", sample) end
  end
end
