-- The doctor's bundled rules. They run and are listed in this order: causes before symptoms.
local rules = {}
for i, name in ipairs {
  "handle_growth",
  "finalizer_backlog",
  "managed_leak",
  "pinning",
  "induced_gcs",
  "loh_triggers_gen2",
  "mid_life_crisis",
  "gen2_fragmentation",
  "loh_fragmentation",
  "near_hard_limit",
  "high_memory_load",
  "provisional_mode",
  "futile_full_gcs",
  "more_heaps_than_cpus",
  "heap_count_flapping",
  "heap_imbalance",
  "slow_suspension",
  "long_pause_little_work",
  "mostly_full_blocking",
  "long_pause",
  "time_paused",
} do
  rules[i] = require("gcmon.rules." .. name)
end
return rules --[[@as gcmon.Rule[] ]]
