# hf-poet train --config recipes/configs/tiny_bpe.yaml
# A very small model of subwords, for all three stages. Compare its loss with that of tiny_char.yaml.

out: runs/tiny_bpe
tokenizer: bpe
vocab_size: null  # Follows from the corpus.

n_embd: 48
n_layer: 2
n_head: 4

base_steps: 200
sft_steps: 300
rounds: 2
attempts: 256
