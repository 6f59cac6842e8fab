fields with no value:
  files: {USER.md: "- **Name:** Ana\n- **Pronouns:** _(optional)_\n- **Home town:**\n"}
  found: ["USER.md:2"]
  is_safe: false
  fixed: {USER.md: "- **Name:** Ana\n"}
fields whose values are lists:
  files: {USER.md: "- **Likes:**\n  - Trains\n- **Dislikes:**\n  - Planes\n"}
