a skill, a subagent and a rule:
  files:
    .claude/skills/tides/SKILL.md: "---\ndescription: Builds the table.\n  Trigger: tides\nand more\n---\nSteps.\n"
    .claude/agents/x.md: "---\ndescription: Reviews.\n---\nSteps.\n"
    .claude/rules/ts.md: "---\npaths:\n  - **/*.ts\n---\nStrict.\n"
  found: [".claude/agents/x.md:1", ".claude/rules/ts.md:1", ".claude/skills/tides/SKILL.md:1"]
what hosts forgive:
  files:
    .claude/skills/tides/SKILL.md: "---\ndescription: Builds the table. Trigger words: tides\n---\nSteps.\n"
    .cursor/rules/a.mdc: "---\ndescription:\nglobs: *.ts\nalwaysApply: false\n---\nStrict.\n"
    .claude/agents/README.md: "These are our subagents.\n"
