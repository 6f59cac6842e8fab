a number:
  commits:
    2026-01-05: {pyproject.toml: "", CLAUDE.md: "- `MAX_RETRIES` is 3, over 3 days.\n", a.py: "MAX_RETRIES = 3\n"}
    2026-02-06: {a.py: "MAX_RETRIES: int = 5  # more\n"}
  found: ["CLAUDE.md:1"]
  says: "`MAX_RETRIES` is 5 at a.py:1"
  is_safe: false
  fixed: {CLAUDE.md: "- `MAX_RETRIES` is 5, over 3 days.\n"}
other units, and two definitions:
  commits:
    2026-01-05: {pyproject.toml: "", CLAUDE.md: "- `TIMEOUT` (30 seconds)\n- `MAX_SIZE` is 3.\n", a.py: "TIMEOUT = 30_000\nMAX_SIZE = 4\n", b.py: "MAX_SIZE = 3\n"}
