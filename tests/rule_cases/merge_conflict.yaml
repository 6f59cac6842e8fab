two versions:
  files: {MEMORY.md: "# Memory\n<<<<<<< HEAD\n- The van is red.\n=======\n- The van is blue.\n>>>>>>> laptop\n"}
  found: ["MEMORY.md:2"]
  says: Lines 2 to 6
an example in a code block:
  files: {MEMORY.md: "```\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n```\n"}
