from the wrong folder, and to nothing:
  files:
    .claude/CLAUDE.md: "@docs/style.md\n\n@../docs/gone.md\n\nSee @../docs/release.md: read it first.\n"
    docs/style.md: "Short lines.\n"
    docs/release.md: "Tag first.\n"
  found: [".claude/CLAUDE.md:1", ".claude/CLAUDE.md:3"]
  is_safe: false
  fixed: {.claude/CLAUDE.md: "@../docs/style.md\n\n@../docs/gone.md\n\nSee @../docs/release.md: read it first.\n"}
too deep:
  files: {CLAUDE.md: "@a.md\n", a.md: "A @b.md\n", b.md: "B @c.md\n", c.md: "C @d.md\n", d.md: "D @e.md\n", e.md: "Far.\n"}
  found: ["d.md:1"]
  says: more than 4 imports deep
people, packages, code and comments:
  files: {CLAUDE.md: "Ask @imre about @scope/pkg and `@a.md`.\n\n<!--\n@b.md\n-->\n\n@~/mine.md\n"}
