nearly a function's name:
  commits:
    2026-01-05: {pyproject.toml: "", CLAUDE.md: "- See `mix_glaze_batch_slowly`.\n", a.py: "def mix_glaze_batch(): ...\n"}
  found: ["CLAUDE.md:1"]
  says: which has `mix_glaze_batch`
another project's name:
  commits:
    2026-01-05: {pyproject.toml: "", CLAUDE.md: "- See `read_csv_auto_detect`.\n", a.py: "def mix_glaze_batch(): ...\n"}
