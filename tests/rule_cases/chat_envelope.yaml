the label, the sender and the message stay:
  files:
    memory/2026-03-02.md: |
      user: Conversation info (untrusted metadata):
      ```json
      {"message_id": "77", "timestamp": "Mon 2026-03-02 09:00 UTC"}
      ```

      Sender (untrusted metadata):
      ```json
      {"id": "1001", "name": "Ana"}
      ```

      I prefer trains.
  found: ["memory/2026-03-02.md:1"]
  fixed: {memory/2026-03-02.md: "user: (Ana, Mon 2026-03-02 09:00 UTC)\n\nI prefer trains.\n"}
an envelope that holds somebody's words:
  files:
    memory/2026-03-02.md: |
      Conversation info (untrusted metadata):
      ```json
      {"message_id": "77", "body": "Bring rope."}
      ```
