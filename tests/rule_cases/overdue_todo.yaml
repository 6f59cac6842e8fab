a day that lay ahead, in any language:
  commits:
    2026-01-05: {MEMORY.md: "- [ ] Miete zahlen 2026-02-01\n- [ ] Renew the lease 2099-01-01\n- [x] Pay the tax 2026-02-01\n"}
  found: ["MEMORY.md:1"]
the day on which it was added:
  commits:
    2026-01-05: {MEMORY.md: "- [ ] Order clay (2026-01-05)\n- [ ] Read `plans/2026-02-01.md`\n"}
