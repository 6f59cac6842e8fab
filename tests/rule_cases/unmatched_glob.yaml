the folder has gone:
  commits:
    2026-01-05: {package.json: "{}", .cursor/rules/a.mdc: "---\nglobs: web/**/*.{ts,tsx}\n---\nStrict.\n", web/a.ts: "1\n"}
    2026-02-06: {web/a.ts: null, app/a.ts: "1\n"}
  found: [".cursor/rules/a.mdc:1"]
  says: so Cursor never loads
one of two matches, and one is ignored:
  commits:
    2026-01-05:
      {package.json: "{}", .gitignore: "dist/\n", app/a.ts: "1\n", .claude/rules/a.md: "---\npaths: web/**, *.ts\n---\nStrict.\n",
       .claude/rules/b.md: "---\npaths: [\"dist/**\"]\n---\nBuilt.\n"}
