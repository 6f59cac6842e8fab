stray tags:
  files: {MEMORY.md: "- The van is red.\n</content>\n</invoke>\n"}
  found: ["MEMORY.md:2"]
  fixed: {MEMORY.md: "- The van is red.\n"}
lines joined by an escape:
  files: {MEMORY.md: "- The van is red.\\n- The kiln is blue.\n"}
  found: ["MEMORY.md:1"]
a pair of tags, and syntax in a code block:
  files: {MEMORY.md: "<content>\nThe van is red.\n</content>\n\n```sh\ncat <<EOF\n*** Begin Patch\nEOF\n```\n"}
an arrow between two numbers:
  files: {MEMORY.md: "900→1200 is the ramp for a glaze firing.\n"}
