"""The pages in which the owner reads and fixes the memory: `memlens explore`."""
