a package that left:
  commits:
    2026-01-05: {package.json: "{\"dependencies\": {\n\"moment\": \"^2.0.0\"\n}}\n", CLAUDE.md: "- Dates use `moment`.\n- Never use moment in tests.\n"}
    2026-02-06: {package.json: "{\"dependencies\": {\n\"dayjs\": \"^1.0.0\"\n}}\n"}
  found: ["CLAUDE.md:1"]
  says: "`moment` left package.json in commit"
one that went to another manifest:
  commits:
    2026-01-05: {requirements.txt: "httpx==1.0\n", CLAUDE.md: "- Requests go through `httpx`.\n"}
    2026-02-06: {requirements.txt: null, pyproject.toml: "[project]\ndependencies = [\"httpx>=1\"]\n"}
