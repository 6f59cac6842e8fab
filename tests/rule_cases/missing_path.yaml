a file that is not in its folder:
  files: {CLAUDE.md: "- Styles are in `docs/style.md`.\n", docs/guide.md: "A guide.\n"}
  found: ["CLAUDE.md:1"]
a file that is to be made:
  files: {CLAUDE.md: "- The build writes `docs/style.md`.\n", docs/guide.md: "A guide.\n"}
