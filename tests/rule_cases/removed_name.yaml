a function that was renamed:
  commits:
    2026-01-05: {package.json: "{}", CLAUDE.md: "- Totals come from `cartSlice`.\n", src/a.js: "export const cartSlice = make(1);\n"}
    2026-02-06: {src/a.js: "export const basketSlice = make(1);\n"}
  found: ["CLAUDE.md:1"]
  says: "`cartSlice` became `basketSlice` in src/a.js in commit"
  is_safe: false
  fixed: {CLAUDE.md: "- Totals come from `basketSlice`.\n"}
a flag and a variable, in a nested file that was edited since:
  commits:
    2026-01-05:
      {pyproject.toml: "", AGENTS.md: "Hello.\n", tools/AGENTS.md: "- Pass `--slow-cool` to it.\n- Set `KILN_MODE` first.\n",
       tools/a.py: "parser.add_argument('--slow-cool')\nmode = os.environ['KILN_MODE']\n"}
    2026-02-06: {tools/a.py: "pass\n"}
    2026-03-06: {tools/AGENTS.md: "- Pass `--slow-cool` to the tool.\n- Set `KILN_MODE` first.\n"}
  found: ["tools/AGENTS.md:1", "tools/AGENTS.md:2"]
one that moved, one that never was, and one that is forbidden:
  commits:
    2026-01-05:
      {package.json: "{}", CLAUDE.md: "- See `cartSlice` and `useEffect`.\n- Do not use `oldCart`.\n", a.js: "const cartSlice = 1;\nconst oldCart = 2;\n"}
    2026-02-06: {a.js: null, b.js: "const cartSlice = 1;\n"}
