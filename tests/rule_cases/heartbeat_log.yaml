the first, the last and each change stay:
  files:
    memory/2026-03-02.md: |
      ## 09:00 Heartbeat
      - Kiln: warm
      ## 10:00 Heartbeat
      - Kiln: warm
      ## 11:00 Heartbeat
      - Kiln: cold
      ## 12:00 Heartbeat
      - Kiln: warm
      ## 13:00 Heartbeat
      - HEARTBEAT_OK
      ## 14:00 Heartbeat
      - Kiln: warm
  found: ["memory/2026-03-02.md:3"]
  fixed:
    memory/2026-03-02.md: |
      ## 09:00 Heartbeat
      - Kiln: warm
      ## 11:00 Heartbeat
      - Kiln: cold
      ## 12:00 Heartbeat
      - Kiln: warm
      ## 14:00 Heartbeat
      - Kiln: warm
in Japanese:
  files: {memory/2026-03-02.md: "## 10:00 Heartbeat\n- 変更なし\n## 11:00 Heartbeat\n- 変更なし\n## 12:00 Heartbeat\n- 変更なし\n"}
  found: ["memory/2026-03-02.md:3"]
  fixed: {memory/2026-03-02.md: "## 10:00 Heartbeat\n- 変更なし\n## 12:00 Heartbeat\n- 変更なし\n"}
figures that change, and a rule about the reply:
  files:
    memory/2026-03-02.md: "## 10:00 Heartbeat\n- 3 orders\n## 11:00 Heartbeat\n- 4 orders\n## 12:00 Heartbeat\n- 5 orders\n"
    AGENTS.md: "If nothing needs doing, reply:\n\nHEARTBEAT_OK\n"
