a script and a target:
  commits:
    2026-01-05: {CLAUDE.md: "- Seed with `bin/seed.py`.\n- Try `make smoke`.\n", bin/seed.py: "pass\n", Makefile: "smoke:\n\ttrue\nall:\n\ttrue\n"}
    2026-02-06: {bin/seed.py: null, Makefile: "all:\n\ttrue\n"}
  found: ["CLAUDE.md:1", "CLAUDE.md:2"]
a file that left Git and is ignored, and a name that two files had:
  commits:
    2026-01-05: {CLAUDE.md: "- Read `bin/local.py`.\n- Each skill has a `SKILL.md`.\n", bin/local.py: "pass\n", a/SKILL.md: "A\n", b/SKILL.md: "B\n"}
    2026-02-06: {bin/local.py: null, a/SKILL.md: null, b/SKILL.md: null, .gitignore: "bin/local.py\n"}
