"""Fine-tune a poet on `# label` and poem, pretraining it first if need be."""

import sys

from hf_poet.cli import recipe

if __name__ == "__main__":
    sys.exit(recipe("sft", __doc__))
