a wikilink to nothing:
  files: {memory/2026-03-02.md: "- See [[Glazes]].\n"}
  found: ["memory/2026-03-02.md:1"]
a wikilink to a name in front matter:
  files: {memory/index.md: "- See [[backups]].\n", memory/feedback_1.md: "---\nname: backups\n---\nNightly.\n"}
