a file, and no longer path that holds its name:
  commits:
    2026-01-05: {CLAUDE.md: "- Run `bin/fire.sh`, and not `bin/fire.sh.example`.\n", bin/fire.sh: "echo fire\n", bin/fire.sh.example: "x\n"}
    2026-02-06: {bin/fire.sh: null, tools/fire.sh: "echo fire\n"}
  found: ["CLAUDE.md:1"]
  says: was renamed to `tools/fire.sh`
  fixed: {CLAUDE.md: "- Run `tools/fire.sh`, and not `bin/fire.sh.example`.\n"}
a link from a note's own folder, and a folder:
  commits:
    2026-01-05: {memory/index.md: "- See [glazes](glazes.md).\n- Plans are in `src/plans/`.\n", memory/glazes.md: "Green.\n", src/plans/a.txt: "A plan.\n"}
    2026-02-06: {memory/glazes.md: null, books/glazes.md: "Green.\n", src/plans/a.txt: null, docs/plans/a.txt: "A plan.\n"}
  found: ["memory/index.md:1", "memory/index.md:2"]
  fixed: {memory/index.md: "- See [glazes](../books/glazes.md).\n- Plans are in `docs/plans/`.\n"}
a line that gives both paths, and a dated entry:
  commits:
    2026-01-05: {MEMORY.md: "- `bin/fire.sh` goes to `tools/fire.sh`.\n\n## 2026-01-04\n- Wrote `bin/fire.sh`.\n", bin/fire.sh: "echo fire\n"}
    2026-02-06: {bin/fire.sh: null, tools/fire.sh: "echo fire\n"}
