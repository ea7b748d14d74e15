"""Teach a poet to please a judge, by DPO, running the earlier stages first if need be."""

import sys

from hf_poet.cli import recipe

if __name__ == "__main__":
    sys.exit(recipe("judged", __doc__))
