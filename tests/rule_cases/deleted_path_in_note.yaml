in a note of the memory:
  commits:
    2026-01-05: {memory/seeding.md: "- Seed with `bin/seed.py`.\n", bin/seed.py: "pass\n"}
    2026-02-06: {bin/seed.py: null}
  found: ["memory/seeding.md:1"]
a line that knows it:
  commits:
    2026-01-05: {memory/seeding.md: "- `bin/seed.py` is no longer used.\n", bin/seed.py: "pass\n"}
    2026-02-06: {bin/seed.py: null}
