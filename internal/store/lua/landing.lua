-- Ends a lease, and moves its delivery to where the outcome sends it. The
-- outcome is "succeeded", "failed", or "again" after wait milliseconds; entry
-- is the attempt for the journal, or empty if none was made.
local function land(lane, ref, outcome, entry, wait)
  local position, word = positionOf(ref), lane.marks and lane.marks[ref]
  later('ZREM', leasesKey, leaseOf(lane, ref))
  lane.flying = lane.flying - 1
  if lane.breaker and lane.breaker.probe == ref then
    lane.breaker.probe = nil
  end
  if word then
    mark(lane, ref, nil)
  end

  if word == 'ended' then
    release(lane, ref)
    flush()
    local status = entry ~= '' and statusOf(lane, position)
    if status then -- the receiver did get a request, so history shows it
      reopen(lane, ref, status)
      record(lane, position, entry)
      finish(lane, ref, outcome == 'succeeded' and outcome or status)
      flush()
    end
    return
  end

  if word == 'again' then
    outcome, entry, wait = 'again', entry .. restarted, 0
  end
  if entry ~= '' then
    record(lane, position, entry)
  end
  if outcome == 'again' then
    push(lane, 'retries', int(now + wait), ref)
  else
    release(lane, ref)
    finish(lane, ref, outcome)
    if outcome == 'failed' then
      countFailed(lane)
    end
  end
end
