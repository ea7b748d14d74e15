"""Pretrain a poet on the text of its poems."""

import sys

from hf_poet.cli import recipe

if __name__ == "__main__":
    sys.exit(recipe("base", __doc__))
