on four days:
  files:
    memory/2026-03-01.md: &beat "## Heartbeat\n- Looked at the inbox.\n"
    memory/2026-03-02.md: "## Heartbeat\n- Looked at the inbox.\n- Ben called.\n"
    memory/2026-03-03.md: *beat
    memory/2026-03-04.md: *beat
  found: ["memory/2026-03-02.md:2"]
  is_safe: false
  fixed: {memory/2026-03-01.md: *beat, memory/2026-03-02.md: "## Heartbeat\n- Ben called.\n", memory/2026-03-04.md: *beat}
a person's own record:
  files:
    memory/2026-03-01.md: &run "## Running\n- Ran round the park.\n"
    memory/2026-03-02.md: *run
    memory/2026-03-03.md: *run
    memory/2026-03-04.md: *run
