"""Making tokenizers, growing a model to fit new text, and showing what a tokenizer does."""

from hf_poet.tokenizing.growing import grow_alphabet, grow_context
from hf_poet.tokenizing.showing import show_tokens, token_report
from hf_poet.tokenizing.spelling import spelling_cost
from hf_poet.tokenizing.vocabulary import train_tokenizer

__all__ = ["grow_alphabet", "grow_context", "show_tokens", "spelling_cost", "token_report", "train_tokenizer"]
