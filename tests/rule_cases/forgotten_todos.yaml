left while the agent wrote on:
  commits:
    2026-01-05: {MEMORY.md: &todos "- [ ] Order clay\n- [ ] Call Ben\n- [ ] Mend the wheel\n"}
    2026-06-05: {memory/2026-06-05.md: "- Swept.\n"}
  found: ["MEMORY.md:1"]
in a memory that is no longer written to:
  commits:
    2026-01-05: {MEMORY.md: *todos}
