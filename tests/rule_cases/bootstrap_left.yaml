weeks later:
  files:
    SOUL.md: "Be brief.\n"
    BOOTSTRAP.md: "Choose a name, and then delete this file.\n"
    memory/2026-03-01.md: "- Began.\n"
    memory/2026-04-01.md: "- Swept.\n"
  found: ["BOOTSTRAP.md:1"]
made into a file of rules:
  commits:
    2026-03-01: {SOUL.md: "Be brief.\n", memory/2026-03-01.md: "- Began.\n"}
    2026-04-01: {BOOTSTRAP.md: "Never guess a price.\n", memory/2026-04-01.md: "- Swept.\n"}
