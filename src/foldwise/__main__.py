"""`python -m foldwise` is the `foldwise` command."""

import sys

from foldwise.cli import main

if __name__ == "__main__":
    sys.exit(main())
