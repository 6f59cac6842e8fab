a well-known default:
  files: {MEMORY.md: "- The test database has POSTGRES_PASSWORD=postgres\n"}
  found: ["MEMORY.md:1"]
a sure one:
  files: {MEMORY.md: "- The wifi password is Otter-4417x.\n"}
