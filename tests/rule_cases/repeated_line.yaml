twice in one list:
  files: {MEMORY.md: "- The kiln must be cold before anybody opens it.\n- The van is red.\n* The kiln must be **cold** before anybody opens it\n"}
  found: ["MEMORY.md:3"]
  fixed: {MEMORY.md: "- The kiln must be cold before anybody opens it.\n- The van is red.\n"}
a short line that a later commit added again:
  commits:
    2026-01-05: {MEMORY.md: "- Ana likes oat milk\n- The van is red\n"}
    2026-02-06: {MEMORY.md: "- Ana likes oat milk\n- The van is red\n- Ana likes oat milk\n"}
  found: ["MEMORY.md:3"]
  fixed: {MEMORY.md: "- Ana likes oat milk\n- The van is red\n"}
the copy that subagents get stays:
  files:
    AGENTS.md: "# Agents\n- Never send an email without asking Ana first.\n"
    MEMORY.md: "# Memory\n- Never send an email without asking Ana first.\n- Clay comes monthly.\n"
  found: ["MEMORY.md:2"]
  fixed: {MEMORY.md: "# Memory\n- Clay comes monthly.\n"}
under different headings, or of two people:
  files:
    AGENTS.md: "## In groups\n- Never send a message without asking Ana first.\n"
    SOUL.md: "## At night\n- Never send a message without asking Ana first.\n"
    USER.md: "- Likes short answers with no small talk at all\n"
    IDENTITY.md: "- Likes short answers with no small talk at all\n"
a copy with a child of its own:
  files: {MEMORY.md: "- The kiln must be cold before anybody opens it.\n- The kiln must be cold before anybody opens it.\n  - Ben has the key.\n"}
