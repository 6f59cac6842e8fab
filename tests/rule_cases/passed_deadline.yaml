a deadline in an undated line:
  files: {MEMORY.md: "- The grant report is due 2026-02-01.\n- [ ] Pay the rent by 1 March 2026\n"}
  found: ["MEMORY.md:1", "MEMORY.md:2"]
one that was met, and one to come:
  files: {MEMORY.md: "- The tax was due 2026-02-01, and is paid.\n- The lease expires on 2099-01-01.\n"}
