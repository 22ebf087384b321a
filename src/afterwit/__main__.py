"""`python -m afterwit`."""

import sys

from afterwit.cli import main

if __name__ == "__main__":
    sys.exit(main())
