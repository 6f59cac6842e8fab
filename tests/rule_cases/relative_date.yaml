tomorrow, long ago:
  commits:
    2026-03-02: {MEMORY.md: "- The roof survey is tomorrow at nine.\n"}
  found: ["MEMORY.md:1"]
  says: meant 2026-03-03
  is_safe: false
  fixed: {MEMORY.md: "- The roof survey is on 2026-03-03 at nine.\n"}
a habit:
  commits:
    2026-03-02: {MEMORY.md: "- Always lay out the rota for tomorrow.\n"}
