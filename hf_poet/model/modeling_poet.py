"""GPT-2's network, which the browser page also runs. It travels with saved models, so it imports nothing of hf_poet."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import Cache, DynamicCache, PreTrainedModel
from transformers.masking_utils import create_causal_mask
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.modeling_outputs import BaseModelOutputWithPast, CausalLMOutputWithPast

from .configuration_poet import PoetConfig
from .generation_poet import PoetGenerationMixin

# Past the context each token costs a whole window, so in a long one a single runaway poem would hold up its batch.
WORTH_SLIDING_TO = 512


class Attention(nn.Module):
    def __init__(self, config: PoetConfig, layer: int) -> None:
        super().__init__()
        self.n_head, self.layer = config.n_head, layer
        self.qkv = nn.Linear(config.n_embd, 3 * config.n_embd)
        self.proj = nn.Linear(config.n_embd, config.n_embd)

    def forward(self, x: Tensor, mask: Tensor | None, cache: Cache | None) -> Tensor:
        rows, length, width = x.shape
        # Each is (rows, heads, length, head size).
        q, k, v = (part.transpose(1, 2) for part in self.qkv(x).view(rows, length, 3, self.n_head, -1).unbind(2))
        if cache is not None:
            k, v = cache.update(k, v, self.layer)
        return self.proj(self.mix(q, k, v, mask).transpose(1, 2).reshape(rows, length, width))

    def mix(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
        return F.scaled_dot_product_attention(q, k, v, attn_mask=mask, is_causal=mask is None and q.shape[2] > 1)


class Block(GradientCheckpointingLayer):
    def __init__(self, config: PoetConfig, layer: int) -> None:
        super().__init__()
        width = config.n_embd
        self.ln1 = nn.LayerNorm(width)
        self.attn = Attention(config, layer)
        self.ln2 = nn.LayerNorm(width)
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width))
        self.drop = nn.Dropout(config.dropout)

    def forward(self, x: Tensor, mask: Tensor | None, cache: Cache | None) -> Tensor:
        x = x + self._dropped(self.attn(self.ln1(x), mask, cache))
        return x + self._dropped(self.mlp(self.ln2(x)))

    def _dropped(self, x: Tensor) -> Tensor:
        # In so small a network even an idle call shows in the time of one token.
        return self.drop(x) if self.training else x


class PoetPreTrainedModel(PreTrainedModel):
    config: PoetConfig
    base_model_prefix = "transformer"
    _no_split_modules = ("Block",)
    _supports_sdpa = True
    supports_gradient_checkpointing = True


class PoetModel(PoetPreTrainedModel):
    """The backbone: ids in, hidden states out."""

    _input_embed_layer = "tok_emb"
    _keys_to_ignore_on_load_unexpected = [r"lm_head\.weight"]  # noqa: RUF012

    def __init__(self, config: PoetConfig) -> None:
        super().__init__(config)
        self.tok_emb = nn.Embedding(config.vocab_size, config.n_embd)
        self.pos_emb = nn.Embedding(config.block_size, config.n_embd)
        self.drop = nn.Dropout(config.dropout)
        self.blocks: Any = nn.ModuleList(Block(config, layer) for layer in range(config.n_layer))
        self.ln_f = nn.LayerNorm(config.n_embd)
        self.post_init()

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        position_ids: Tensor | None = None,
        cache: Cache | None = None,
        inputs_embeds: Tensor | None = None,
        use_cache: bool | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> BaseModelOutputWithPast:
        if inputs_embeds is None:
            if input_ids is None:
                raise ValueError("Give input_ids or inputs_embeds.")
            inputs_embeds = self.tok_emb(input_ids.masked_fill(input_ids == self.tok_emb.num_embeddings, 0))
        length = inputs_embeds.shape[1]
        past = cache.get_seq_length() if cache is not None else 0
        size = self.pos_emb.num_embeddings
        # Trainers that pack several examples into one row give no mask, and positions that restart.
        packed = position_ids if attention_mask is None and cache is None else None
        if past + length > size and (packed is None or packed.max() >= size):
            if past:
                raise ValueError(f"The cache has outgrown the context of {self.config.block_size}; use generate().")
            return BaseModelOutputWithPast(last_hidden_state=self._in_windows(inputs_embeds, attention_mask))

        if use_cache is None:
            use_cache = self.config.use_cache and not self.training and packed is None
        if use_cache and cache is None:
            cache = DynamicCache(config=self.config)
        if position_ids is None and attention_mask is not None and attention_mask.ndim == 2:
            position_ids = (attention_mask.long().cumsum(-1) - 1).clamp(min=0)[:, -length:]
        elif position_ids is None:
            position_ids = torch.arange(length, device=inputs_embeds.device)[None] + past
        mask = None
        plainly_causal = cache is None or not (cache.is_compileable or (past and length > 1))
        if attention_mask is not None or packed is not None or not plainly_causal:
            mask = create_causal_mask(
                config=self.config,
                inputs_embeds=inputs_embeds,
                attention_mask=attention_mask,
                cache=cache,
                position_ids=packed,
            )
        states: list[Tensor] | None = [] if output_hidden_states else None
        hidden = self.transform(inputs_embeds, position_ids, mask, cache, states)
        return BaseModelOutputWithPast(
            last_hidden_state=hidden, cache=cache, hidden_states=(*states, hidden) if states else None
        )

    def transform(
        self,
        embeds: Tensor,
        positions: Tensor,
        mask: Tensor | None = None,
        cache: Cache | None = None,
        states: list[Tensor] | None = None,
    ) -> Tensor:
        """The network itself, for callers that have positions and mask ready. `states` collects each block's input."""
        x = self.drop(embeds + self.pos_emb(positions))
        for block in self.blocks:
            if states is not None:
                states.append(x)
            x = block(x, mask, cache=cache)
        return self.ln_f(x)

    def _in_windows(self, embeds: Tensor, attention_mask: Tensor | None) -> Tensor:
        """Read text longer than the context in windows that overlap by half."""
        size, parts, done = self.config.block_size, [], 0
        while done < embeds.shape[1]:
            start = max(0, done - size // 2)
            window = slice(start, start + size)
            mask = None if attention_mask is None else attention_mask[:, window]
            hidden = self.forward(inputs_embeds=embeds[:, window], attention_mask=mask, use_cache=False)
            parts.append(hidden.last_hidden_state[:, done - start :])
            done = start + size
        return torch.cat(parts, dim=1)


class PoetForCausalLM(PoetPreTrainedModel, PoetGenerationMixin):
    """The backbone with a next-token head."""

    _tied_weights_keys = {"lm_head.weight": "transformer.tok_emb.weight"}  # noqa: RUF012

    def __init__(self, config: PoetConfig) -> None:
        super().__init__(config)
        self.transformer = PoetModel(config)
        self.lm_head = nn.Linear(config.n_embd, config.vocab_size, bias=False)
        self.loss_type = "ForCausalLM"
        # Saving records only the saved class, which would leave AutoModel out.
        config.auto_map = {"AutoModel": "modeling_poet.PoetModel", **(getattr(config, "auto_map", None) or {})}
        self.generation_config.update(
            do_sample=True,
            temperature=1.0,
            top_k=0,
            max_new_tokens=max(config.block_size, min(2 * config.block_size, WORTH_SLIDING_TO)),
            suppress_tokens=config.never_written,
        )
        self.post_init()

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        position_ids: Tensor | None = None,
        cache: Cache | None = None,
        inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        logits_to_keep: int = 0,
        return_dict: bool | None = None,
        live_rows: Tensor | None = None,
        **kwargs: Any,
    ) -> CausalLMOutputWithPast | tuple[Any, ...]:
        """With `live_rows`, the inputs are only the rows that it marks, and the others get logits of zero."""
        body = self.transformer(input_ids, attention_mask, position_ids, cache, inputs_embeds, use_cache, **kwargs)
        logits = self.lm_head(body.last_hidden_state[:, -logits_to_keep:])
        if live_rows is not None:
            logits = logits.new_zeros(len(live_rows), *logits.shape[1:]).index_put((live_rows,), logits)
        loss = None
        if labels is not None:
            size = logits.shape[-1]
            ignored = labels == size
            if attention_mask is not None and attention_mask.shape == labels.shape:
                # After left padding, a row's first token has nothing to be predicted from.
                ignored[:, 1:] |= attention_mask[:, :-1] == 0
            loss = self.loss_function(logits, labels.masked_fill(ignored, -100), vocab_size=size, **kwargs)
        output = CausalLMOutputWithPast(loss=loss, logits=logits, cache=body.cache, hidden_states=body.hidden_states)
        return output.to_tuple() if return_dict is False else output
