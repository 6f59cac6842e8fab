a staged candidate:
  files: {MEMORY.md: "- The boat is named Petrel.\n- Candidate: User: hi confidence: 0.00\n"}
  found: ["MEMORY.md:2"]
  is_safe: false
  fixed: {MEMORY.md: "- The boat is named Petrel.\n"}
a candidate for a job:
  files: {MEMORY.md: "- Candidate: Ida Brandt, to see on Friday.\n"}
