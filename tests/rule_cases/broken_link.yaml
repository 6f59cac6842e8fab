a link to nothing:
  files: {MEMORY.md: "- Prices are in [the list](prices.md).\n"}
  found: ["MEMORY.md:1"]
links to a note, its built page and the web:
  files: {MEMORY.md: "- See [it](prices.md), [its page](prices.html) and [the shop](https://example.com/a.md).\n", prices.md: "Low.\n"}
a note that is planned:
  files: {MEMORY.md: "- [Prices](prices.md) (planned)\n"}
