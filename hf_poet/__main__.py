"""`python -m hf_poet` is `hf-poet`."""

import sys

from hf_poet.cli import main

if __name__ == "__main__":
    sys.exit(main())
