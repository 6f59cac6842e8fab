"""Write the hashes by which OpenClaw's unfilled templates are known. Their wording is not shipped.

    python training/templates.py FOLDER...

Each FOLDER is `docs/reference/templates` from one release of the npm package `openclaw`. The shipped hashes are from
2026.1.29, 2026.2.26, 2026.3.28, 2026.4.29 and 2026.5.28. Later releases ship instructions in these files, and no forms.
"""

import sys
from pathlib import Path

from memlens.quality.notes.parsing import plain
from memlens.quality.notes.templates import line_hash
from memlens.sources.parsing.markdown import front_matter

# The other templates are instructions that work as they stand. These are forms.
FORMS = ("USER.md", "IDENTITY.md", "TOOLS.md")
HASHES = Path(__file__).parent.parent / "quality" / "notes" / "template_lines.txt"

if __name__ == "__main__":
    found = set()
    for path in (Path(folder, name) for folder in sys.argv[1:] for name in FORMS):
        text = path.read_text(encoding="utf-8")
        found.update(line_hash(plain(line)) for line in text[front_matter(text).end :].split("\n"))
    HASHES.write_text("".join(f"{one}\n" for one in sorted(filter(None, found))))
