"""One warm server for each home: `memlens serve`."""
