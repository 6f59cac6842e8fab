near misses:
  files: {package.json: "{}", agent.md: "Be brief.\n", .claude/rules/style.txt: "Keep the lines short.\n", .claude/skills/fire.md: "Steps.\n"}
  found: [".claude/rules/style.txt:1", ".claude/skills/fire.md:1", "agent.md:1"]
imported, and a note about Claude:
  files: {CLAUDE.md: "@agent.md\n", agent.md: "Be brief.\n", docs/claude.md: "A model.\n"}
