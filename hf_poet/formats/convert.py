"""Between a `PoetForCausalLM` and the browser format."""

import torch

from hf_poet.errors import PoetError
from hf_poet.formats.browser import BrowserModel, Shape
from hf_poet.model import PoetConfig, PoetForCausalLM, PoetTokenizer
from hf_poet.model.assembly import assemble
from hf_poet.model.tokens import token_settings

CHARACTERS_ONLY = "the browser format holds one character a token, and this model reads words or subwords"


def _browser_name(parameter: str) -> str:
    return parameter.removeprefix("transformer.").removeprefix("lm_")


def _parameter_name(tensor: str) -> str:
    return f"lm_{tensor}" if tensor == "head.weight" else f"transformer.{tensor}"


def to_browser(model: PoetForCausalLM, tokenizer: PoetTokenizer, name: str) -> BrowserModel:
    if not isinstance(tokenizer, PoetTokenizer):
        raise PoetError(f"This model cannot run in a browser: {CHARACTERS_ONLY}. Train with --tokenizer char.")
    shape = Shape(**{field: getattr(model.config, field) for field in Shape.model_fields})
    weights = {_browser_name(key): value.float().cpu().numpy().copy() for key, value in model.state_dict().items()}
    return BrowserModel(config=shape, vocab=tokenizer.characters, weights=weights, name=name, loss=[], samples={})


def from_browser(file: BrowserModel) -> tuple[PoetForCausalLM, PoetTokenizer]:
    tokenizer = PoetTokenizer(characters=file.vocab)
    fields = file.config.model_dump() | token_settings(tokenizer)
    weights = {_parameter_name(name): torch.from_numpy(values) for name, values in file.weights.items()}
    return assemble(PoetConfig(**fields, labelled=file.name != "base"), weights), tokenizer
