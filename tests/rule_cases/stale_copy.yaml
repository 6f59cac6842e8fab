two backups:
  files:
    MEMORY.md: "- The van is red.\n- The kiln is blue.\n- Clay comes weekly.\n"
    MEMORY.md.bak: &old "- The van is red.\n- The kiln is blue.\n- Clay comes monthly.\n"
    memory/MEMORY-old.md: *old
  found: ["MEMORY.md:1", "memory/MEMORY-old.md:1"]
another note with a like name:
  files:
    MEMORY.md: "- The van is red.\n- The kiln is blue.\n"
    MEMORY-old.md: "- The shop opened in May.\n- The first wheel was a gift.\n"
a namesake that is newer:
  commits:
    2026-01-05: {MEMORY.md: "- The van is red.\n- The kiln is blue.\n"}
    2026-02-05: {memory/MEMORY.md: "- The van is red.\n- The kiln is blue.\n- Clay comes weekly.\n", SOUL.md: "Be brief.\n"}
