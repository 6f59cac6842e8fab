ticked later:
  commits:
    2026-01-05: {MEMORY.md: "- [ ] Order clay from the mill\n"}
    2026-02-05: {memory/2026-02-05.md: "- [x] Order clay from the mill\n"}
  found: ["MEMORY.md:1"]
  is_safe: false
  fixed: {MEMORY.md: "- [x] Order clay from the mill\n"}
opened again later:
  commits:
    2026-01-05: {memory/2026-01-05.md: "- [x] Order clay from the mill\n"}
    2026-02-05: {MEMORY.md: "- [ ] Order clay from the mill\n"}
