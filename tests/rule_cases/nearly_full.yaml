nine tenths of a limit that is set:
  files:
    openclaw.json: '{"agents": {"defaults": {"bootstrapMaxChars": 1000}}}'
    workspace/MEMORY.md: "- Ana throws tall jugs on the kick wheel, a dozen.\n"
  times: {workspace/MEMORY.md: 19}
  found: ["workspace/MEMORY.md:1"]
  says: that OpenClaw allows. Past the limit
with room:
  files: {USER.md: "- Ana throws jugs.\n"}
