two blocks:
  files: {kiln.md: "---\ntitle: One\n---\n---\ntags: [two]\n---\nThe kiln is blue.\n"}
  found: ["kiln.md:1"]
one block:
  files: {kiln.md: "---\ntitle: One\n---\nThe kiln is blue.\n"}
