"""The model and its tokenizer. Importing this registers them with the Auto classes."""

from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoTokenizer

from .configuration_poet import PoetConfig
from .modeling_poet import PoetForCausalLM, PoetModel
from .tokenization_poet import PoetTokenizer

__all__ = ["PoetConfig", "PoetForCausalLM", "PoetModel", "PoetTokenizer"]

AutoConfig.register(PoetConfig.model_type, PoetConfig, exist_ok=True)
AutoModel.register(PoetConfig, PoetModel, exist_ok=True)
AutoModelForCausalLM.register(PoetConfig, PoetForCausalLM, exist_ok=True)
AutoTokenizer.register(PoetConfig, PoetTokenizer, exist_ok=True)

# Saving then copies the source files, so that a folder loads where hf_poet is not installed.
PoetConfig.register_for_auto_class()
PoetModel.register_for_auto_class("AutoModel")
PoetForCausalLM.register_for_auto_class("AutoModelForCausalLM")
PoetTokenizer.register_for_auto_class()
