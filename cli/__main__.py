"""`python -m memlens.cli`, by which clients start the server with no need of the path."""

from .main import main

if __name__ == "__main__":
    main()
