"""An Obsidian vault of the memory. It lies here because every purge must draw it again."""
