"""Turn one text file into a poet.

Importing this is instant: the public names load on first use, and the model joins the Auto classes as soon as
transformers is imported, before or after.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

if TYPE_CHECKING:
    from hf_poet.corpus import read_corpus as read_corpus
    from hf_poet.errors import PoetError as PoetError
    from hf_poet.model import PoetConfig as PoetConfig
    from hf_poet.model import PoetForCausalLM as PoetForCausalLM
    from hf_poet.model import PoetModel as PoetModel
    from hf_poet.model import PoetTokenizer as PoetTokenizer
    from hf_poet.poem import Poem as Poem

_HOMES = {
    "Poem": "poem",
    "PoetConfig": "model",
    "PoetError": "errors",
    "PoetForCausalLM": "model",
    "PoetModel": "model",
    "PoetTokenizer": "model",
    "read_corpus": "corpus",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hf_poet' has no attribute {name!r}")
    return getattr(import_module(f"hf_poet.{_HOMES[name]}"), name)


def _register(_: ModuleType) -> None:
    # If it is the model's own import that brought in transformers, it registers itself when it finishes.
    if "hf_poet.model" not in sys.modules:
        import_module("hf_poet.model")


register_post_import_hook(_register, "transformers")
