a heading that went:
  commits:
    2026-01-05: {package.json: "{}", CLAUDE.md: "See [why](README.md#philosophy).\n", README.md: "# Shop\n"}
  found: ["CLAUDE.md:1"]
one with marks, and a line:
  commits:
    2026-01-05: {package.json: "{}", CLAUDE.md: "See [how](README.md#build--test) and [this](README.md#L3).\n", README.md: "## `Build` & test\n"}
