two rules and one lock file:
  commits:
    2026-01-05:
      {package.json: "{}", package-lock.json: "{}", CLAUDE.md: "Always use yarn to install packages.\n",
       .claude/rules/tooling.md: "Always use npm to install packages.\n"}
  found: ["CLAUDE.md:1"]
  says: has package-lock.json, and no lock file of yarn
a ban, and a tool for the whole machine:
  commits:
    2026-01-05: {package.json: "{}", yarn.lock: "#\n", CLAUDE.md: "- Do not use npm.\n- Run `npm install -g corepack`.\n"}
