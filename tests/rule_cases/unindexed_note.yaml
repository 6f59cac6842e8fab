one that nothing leads to:
  files:
    memory/MEMORY.md: "- [Kiln](kiln.md)\n"
    memory/kiln.md: "See [[backups]].\n"
    memory/disks.md: "---\nname: backups\n---\nNightly.\n"
    memory/feedback_tone.md: "---\nname: Tone\ndescription: How to write\n---\nBe brief.\n"
  found: ["memory/feedback_tone.md:1"]
  is_safe: false
  fixed: {memory/MEMORY.md: "- [Kiln](kiln.md)\n- [Tone](feedback_tone.md) — How to write\n"}
OpenClaw searches its notes:
  files: {SOUL.md: "Be brief.\n", MEMORY.md: "- The kiln works.\n", memory/kiln.md: "It is blue.\n"}
