a language and a package:
  commits:
    2026-01-05: {go.mod: "module a\n\ngo 1.21\n", package.json: "{\"dependencies\": {\"react\": \"^18.2.0\"}}\n", CLAUDE.md: "- Go 1.21\n- React 18 draws the pages.\n"}
    2026-02-06: {go.mod: "module a\n\ngo 1.23.1\n", package.json: "{\"dependencies\": {\"react\": \"^19.0.0\"}}\n"}
  found: ["CLAUDE.md:1", "CLAUDE.md:2"]
  is_safe: false
  fixed: {CLAUDE.md: "- Go 1.23\n- React 19 draws the pages.\n"}
the oldest that is supported, and a later one:
  commits:
    2026-01-05: {pyproject.toml: "requires-python = \">=3.10\"\n", .python-version: "3.12\n", CLAUDE.md: "- Python 3.10+\n- Tested on Python 3.13.\n"}
