a skill that is not there:
  files: {AGENTS.md: "- Use the `tide-table` skill for tides.\n- Use the `rota` skill for shifts.\n", skills/rota/SKILL.md: "Makes the rota.\n"}
  found: ["AGENTS.md:1"]
  says: tide-table
a workspace with no skills of its own:
  files: {AGENTS.md: "- Use the `weather` skill for rain.\n"}
