"""Models and broken files, shared by the tests of the Python reader and of the page's."""

import base64
import json

import numpy as np

from hf_poet.formats.browser import BrowserModel, Shape, to_json


def random_model(alphabet="\n #abc", *, name="sft", seed=0, **sizes):
    shape = Shape(**{"vocab_size": len(alphabet), "block_size": 16, "n_layer": 2, "n_head": 2, "n_embd": 8, **sizes})
    generator = np.random.default_rng(seed)
    weights = {key: generator.normal(0, 0.3, size).astype(np.float32) for key, size in shape.tensors()}
    return BrowserModel(shape, list(alphabet), weights, name)


def reciter(script, *, name="sft"):
    """A model that looks at nothing but its position, and is sure that `script` (prompt included) goes on."""
    alphabet = sorted({*script, *"\n #"})
    model = random_model(alphabet, name=name, block_size=len(script), n_embd=len(script) + 32, n_layer=1, n_head=1)
    for values in model.weights.values():
        values[:] = 0
    model.weights["ln_f.weight"][:] = 1
    for position, following in enumerate(script[1:]):
        model.weights["pos_emb.weight"][position, position] = 1
        model.weights["head.weight"][alphabet.index(following), position] = 5
    return model


def _changed(*path, to):
    file = json.loads(to_json(random_model()))
    holder = file
    for key in path[:-1]:
        holder = holder[key]
    if to is None:
        del holder[path[-1]]
    else:
        holder[path[-1]] = to
    return json.dumps(file)


def _halves(value):
    return base64.b64encode(np.full(8, value, "<f2").tobytes()).decode()


_BIAS = ("tensors", "ln_f.bias")
_BYTES = {"shape": [8], "dtype": "i8", "data": base64.b64encode(b"\x7f" * 8).decode()}

# The file's text, and a pattern for the cause that both readers must name.
BROKEN_FILES = {
    "empty": ("", "cut short"),
    "truncated": (to_json(random_model())[:-40], "cut short"),
    "other JSON": ('{"poems": []}', "config"),
    "a billion layers": (_changed("config", "n_layer", to=10**9), "blocks.2.ln1.weight is missing"),
    "a vast width": (_changed("config", "n_embd", to=10**12), "tok_emb.weight .*shape"),
    "no heads": (_changed("config", "n_head", to=0), "n_head"),
    "uneven heads": (_changed("config", "n_head", to=3), "multiple of n_head"),
    "short vocab": (_changed("vocab", 5, to=None), "vocab_size"),
    "repeated character": (_changed("vocab", 5, to="a"), "more than once"),
    "word in vocab": (_changed("vocab", 5, to="word"), "not one character"),
    "no newline": (_changed("vocab", 0, to="z"), "no newline"),
    "wrong count": (_changed("n_params", to=7), "n_params"),
    "missing tensor": (_changed(*_BIAS, to=None), "ln_f.bias is missing"),
    "extra tensor": (_changed("tensors", "head.bias", to=_BYTES), "no place"),
    "wrong shape": (_changed(*_BIAS, "shape", to=[2, 4]), "ln_f.bias .*shape"),
    "unknown type": (_changed(*_BIAS, "dtype", to="f32"), "ln_f.bias.*f16"),
    "bad base64": (_changed(*_BIAS, "data", to="?!ஃ"), "base64"),
    "short data": (_changed(*_BIAS, "data", to="AAAA"), "bytes"),
    "NaN": (_changed(*_BIAS, "data", to=_halves(np.nan)), "NaN"),
    "infinity": (_changed(*_BIAS, "data", to=_halves(np.inf)), "infinite"),
    "no scale": (_changed(*_BIAS, to=_BYTES), "no scale"),
    "vast scale": (_changed(*_BIAS, to={**_BYTES, "scale": 1e300}), "enormous"),
    "loss in words": (_changed("loss", to=[{"step": 1, "val": "low"}]), "loss"),
    "sample is no text": (_changed("samples", to={"0": 1}), "samples"),
}
