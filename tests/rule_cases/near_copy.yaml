in Russian:
  files:
    MEMORY.md: "## Печь\n- Печь нужно остужать двенадцать часов перед открытием двери.\n## Правила\n- Перед открытием двери печь нужно остужать двенадцать часов!\n"
  found: ["MEMORY.md:4"]
in Chinese:
  files:
    SOUL.md: "- 开窑门之前必须让窑冷却十二个小时以上\n"
    MEMORY.md: "- 开窑门之前必须让窑冷却十二个小时\n"
  found: ["SOUL.md:1"]
an exact copy under another heading:
  files:
    MEMORY.md: "## Mail\n- Never send a message to a supplier without asking Ana.\n## Lessons\n- Be brief.\n- Never send a message to a supplier without asking Ana.\n"
  found: ["MEMORY.md:5"]
  is_safe: false
  fixed: {MEMORY.md: "## Mail\n- Never send a message to a supplier without asking Ana.\n## Lessons\n- Be brief.\n"}
with another figure:
  files:
    SOUL.md: "- The delivery van parks in bay 4 behind the shop.\n"
    MEMORY.md: "- The delivery van parks in bay 5 behind the shop.\n"
