-- Argo CD's health check for every kind of awx.ansible.com. Its Lua has no string library.
local status = obj.status or {}

local function holding(name)
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == name and condition.status == "True" then
      return condition
    end
  end
end

-- Upstream's CRDs drop a condition's message.
local function answer(health, condition)
  local words = condition.reason or condition.type
  if condition.message ~= nil and condition.message ~= "" then
    words = words .. ": " .. condition.message
  end
  return { status = health, message = words }
end

if status.observedGeneration ~= nil and status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "The operator has not acted on the latest change yet" }
end

local stalled, reconciling, ready = holding("Stalled"), holding("Reconciling"), holding("Ready")
if stalled then
  return answer("Degraded", stalled)
elseif reconciling then
  local on_purpose = reconciling.reason == "Idle" or reconciling.reason == "Paused"
  return answer(on_purpose and "Suspended" or "Progressing", reconciling)
elseif ready then
  return answer(obj.spec ~= nil and obj.spec.suspend == true and "Suspended" or "Healthy", ready)
end

-- Upstream's operator sets only these.
local failure, successful = holding("Failure"), holding("Successful")
if failure then
  return answer("Degraded", failure)
elseif successful then
  return answer("Healthy", successful)
end
return { status = "Progressing", message = "Waiting for the operator" }
