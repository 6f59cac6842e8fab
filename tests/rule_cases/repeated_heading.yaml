two versions of a section:
  files: {MEMORY.md: "# Memory\n## Suppliers\n- Alder\n## Van\n- Red\n## Suppliers\n- Birch\n"}
  found: ["MEMORY.md:6"]
under two parents:
  files: {MEMORY.md: "## Shop\n### Notes\n- Alder\n## Van\n### Notes\n- Red\n"}
