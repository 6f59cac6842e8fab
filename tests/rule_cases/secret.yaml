a password:
  files: {MEMORY.md: "# Home\n\n- The wifi password is Otter-4417x.\n"}
  found: ["MEMORY.md:3"]
  says: password
where it is kept:
  files: {MEMORY.md: "- The wifi password is in the blue folder.\n"}
copies are one finding, at the value's own line:
  files:
    MEMORY.md: "Password (NAS):\nHeron-9921z\n"
    memory/2026-03-02.md: "- Ran `sshpass -p Heron-9921z ssh nas`.\n"
  found: ["MEMORY.md:2"]
  says: 1 more place
