a heading and a piece of JSON:
  files:
    MEMORY.md: |
      ## Promoted From Short-Term Memory
      - ## Ben's Pick [score=0.811 recalls=0]
      - "tries": 2, "kiln": { "cone": 6 }, } [score=0.802 recalls=0]
      - The glaze needs two coats. [score=0.850 recalls=2]
  found: ["MEMORY.md:2", "MEMORY.md:3"]
  is_safe: false
  fixed: {MEMORY.md: "## Promoted From Short-Term Memory\n- The glaze needs two coats. [score=0.850 recalls=2]\n"}
a heading with a fact after it:
  files: {MEMORY.md: "- ## Glaze - It needs two coats. [score=0.811 recalls=0]\n"}
