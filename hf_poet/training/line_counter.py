"""A line counter, set by hand in the first block and held there through training. It is made of ordinary weights.

Left to itself, a small model guesses the line from the position, and ends half its sonnets a line early or late.
One head attends evenly to the first position and to every newline, so the first position's share is exactly one
over their number. One neuron fires when that share shows that a usual poem's lines are all written. What to do
about it is left for the model to learn.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor

from hf_poet.model import PoetForCausalLM
from hf_poet.poem import Poem

# The last three channels. The others are read against ZERO, which undoes LayerNorm's shift.
SKIPPED, FIRST, ZERO = -3, -2, -1
# So large that LayerNorm gives the first position the same value whatever else is in its embedding.
FIRST_SIZE = 200.0
SKIPPING_SCORE = -40.0
# The count is written faintly, so as not to disturb the rest, and read with a high gain.
SIGNAL_A_LINE, READING_GAIN, FLAG_SIZE = 0.005, 200.0, 0.5
# A model learns to count fewer lines itself, and a narrower one cannot spare the channels.
FEWEST_LINES, NARROWEST = 4, 32


def _wires(model: PoetForCausalLM) -> list[tuple[Tensor, Any]]:
    """The weights of the last head and the last neuron, and all that touch the three channels before them."""
    body, width = model.transformer, model.config.n_embd
    block, head = body.blocks[0], width // model.config.n_head
    channels = slice(SKIPPED, None)
    inputs = (body.tok_emb.weight, body.pos_emb.weight, *block.ln1.parameters(), *block.ln2.parameters())
    head_rows = (slice(width - head, width), slice(2 * width - head, 2 * width), -1)
    return [
        *((weight, (..., channels)) for weight in inputs),
        *((weight, rows) for weight in block.attn.qkv.parameters() for rows in head_rows),
        *((weight, channels) for weight in block.attn.proj.parameters()),
        *((weight, -1) for weight in block.mlp[0].parameters()),
        *((layer.weight, (..., -1)) for layer in (block.attn.proj, block.mlp[2])),
    ]


def _opens_label(pieces: Sequence[str]) -> Tensor:
    return torch.tensor([piece.startswith("#") for piece in pieces])


def _usual_lines(poems: Sequence[Poem]) -> int:
    """The number of lines that most of the poems have, or 0 if there is none. A `#` in a poem spoils its count."""
    lines, count = Counter(("#" not in p.text) * (p.text.count("\n") + 1) for p in poems).most_common(1)[0]
    return lines if 2 * count > len(poems) else 0


@torch.no_grad()
def reserve(model: PoetForCausalLM, pieces: Sequence[str], poems: Sequence[Poem]) -> None:
    """Set up the counter in a new model, if its poems need one. It stays silent until `switch_on`."""
    body, width = model.transformer, model.config.n_embd
    if _usual_lines(poems) < FEWEST_LINES or width < NARROWEST or model.config.n_head == 1:
        return
    block = body.blocks[0]
    for weight, part in _wires(model):
        weight[part] = 0
    block.ln1.weight[SKIPPED:] = block.ln2.weight[SKIPPED:] = 1
    body.pos_emb.weight[0, FIRST] = FIRST_SIZE
    body.tok_emb.weight[:, SKIPPED] = torch.tensor(["\n" not in piece for piece in pieces])

    block.attn.qkv.bias[width - 1] = math.sqrt(width // model.config.n_head)
    key, value, neuron = block.attn.qkv.weight[2 * width - 1], block.attn.qkv.weight[-1], block.mlp[0].weight[-1]
    key[SKIPPED], value[FIRST], neuron[FIRST] = SKIPPING_SCORE, math.sqrt(width - 1) / width, -READING_GAIN
    for row in (key, value, neuron):
        row[ZERO] = -row.sum()
    block.mlp[2].weight[SKIPPED, -1] = FLAG_SIZE
    model.config.counts_lines = True


@torch.no_grad()
def switch_on(model: PoetForCausalLM, pieces: Sequence[str], poems: Sequence[Poem]) -> None:
    """Pretraining reads windows from anywhere, which cannot be counted, so the counter waits for fine-tuning."""
    if model.config.counts_lines:
        attention, lines = model.transformer.blocks[0].attn, _usual_lines(poems)
        # The first position and the lines, less a half to fall between two counts.
        attended = lines + 0.5
        # A label adds a newline, so the `#` that then stands first is given as much more weight.
        deviation = FIRST_SIZE / math.sqrt(model.config.n_embd)
        score = math.log(attended / (attended - 1)) if lines else 0
        model.transformer.tok_emb.weight[_opens_label(pieces), SKIPPED] = score * deviation / SKIPPING_SCORE
        gain = SIGNAL_A_LINE * attended**2 if lines else 0
        attention.qkv.bias[-1] = -1 / attended
        attention.proj.weight[FIRST, -1], attention.proj.weight[ZERO, -1] = gain, -gain


@contextmanager
def held(model: PoetForCausalLM, optimizer: torch.optim.Optimizer) -> Iterator[None]:
    """Keep the optimiser and dropout away from the counter, if the model has one."""
    wires = [(weight, part, weight[part].detach().clone()) for weight, part in _wires(model)]

    def ignore(*_: Any) -> None:
        for weight, part, _value in wires:
            if weight.grad is not None:
                weight.grad[part] = 0

    def restore(*_: Any) -> None:
        for weight, part, value in wires:
            weight.data[part] = value

    def undropped(_: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        return torch.cat([output[..., :SKIPPED], inputs[0][..., SKIPPED:]], dim=-1)

    with ExitStack() as hooks:
        if model.config.counts_lines:
            hooks.enter_context(optimizer.register_step_pre_hook(ignore))
            hooks.enter_context(optimizer.register_step_post_hook(restore))
            for dropout in (model.transformer.drop, model.transformer.blocks[0].drop):
                hooks.enter_context(dropout.register_forward_hook(undropped))
        yield
