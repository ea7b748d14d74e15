# hf-poet train --config recipes/configs/tiny_char.yaml
# A very small model of characters, for all three stages. Compare its loss with that of tiny_bpe.yaml.

out: runs/tiny_char
tokenizer: char

n_embd: 48
n_layer: 2
n_head: 4

base_steps: 200
sft_steps: 300
rounds: 2
attempts: 256
