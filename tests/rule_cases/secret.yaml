a password:
  files: {MEMORY.md: "# Home\n\n- The wifi password is Otter-4417x.\n"}
  found: ["MEMORY.md:3"]
  says: password
where it is kept:
  files: {MEMORY.md: "- The wifi password is in the blue folder.\n"}
