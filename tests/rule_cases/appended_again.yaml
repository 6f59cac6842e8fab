a section:
  files:
    memory/2026-03-02.md: |
      # Monday

      ## Summary
      - Ordered forty bags of stoneware clay from the mill.
      - Agreed with Ben to move the glazing class to the annex.

      ## Later
      - Ben called.

      ## Summary
      - Ordered forty bags of stoneware clay from the mill.
      - Agreed with Ben to move the glazing class to the annex.
  found: ["memory/2026-03-02.md:10"]
  fixed:
    memory/2026-03-02.md: |+
      # Monday

      ## Summary
      - Ordered forty bags of stoneware clay from the mill.
      - Agreed with Ben to move the glazing class to the annex.

      ## Later
      - Ben called.

a short section in the prompt:
  files: {MEMORY.md: "## Van\n- It is red.\n## Kiln\n- It is blue.\n## Van\n- It is red.\n"}
  found: ["MEMORY.md:5"]
  fixed: {MEMORY.md: "## Van\n- It is red.\n## Kiln\n- It is blue.\n"}
at another time of day:
  files:
    memory/2026-03-02.md: |
      ## 09:00 Round
      - Watered the seedlings in the greenhouse and in both of the cold frames.
      - Opened the vents on the south side by a hand's width.
      ## 17:00 Round
      - Watered the seedlings in the greenhouse and in both of the cold frames.
      - Opened the vents on the south side by a hand's width.
  found: ["memory/2026-03-02.md:4"]
  is_safe: false
  fixed:
    memory/2026-03-02.md: |
      ## 09:00 Round
      - Watered the seedlings in the greenhouse and in both of the cold frames.
      - Opened the vents on the south side by a hand's width.
a block straight after itself:
  files:
    TOOLS.md: &block "- Printer: upstairs, beside the long window\n- Scanner: in the office, under the desk\n- Label maker: in the packing room drawer\n"
  times: {TOOLS.md: 3}
  found: ["TOOLS.md:4"]
  fixed: {TOOLS.md: *block}
a field of two records, and a state that came back:
  files:
    MEMORY.md: "## Shop\n### Status\n- Open.\n## Van\n### Status\n- Open.\n## Now\n- Up.\n## Now\n- Down.\n## Now\n- Up.\n"
