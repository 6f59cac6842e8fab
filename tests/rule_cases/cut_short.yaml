with no settings in sight:
  files: {USER.md: "- Ana throws tall jugs on the kick wheel, a dozen.\n"}
  times: {USER.md: 100}
  found: ["USER.md:59"]
  says: That limit is assumed
with a higher limit:
  files:
    openclaw.json: '{"agents": {"defaults": {"bootstrapMaxChars": 30000}}}'
    workspace/MEMORY.md: "- Ana throws tall jugs on the kick wheel, a dozen.\n"
  times: {workspace/MEMORY.md: 500}
