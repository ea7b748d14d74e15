# accelerate launch recipes/pretrain.py --config recipes/configs/pretrain.yaml
# A key is a flag without its dashes, and a flag overrides it. null follows from the corpus.

corpus: thirukkural
preset: default
seed: 0
tokenizer: char

block_size: null
n_embd: null
n_layer: null
n_head: null
dropout: null

batch_tokens: null
base_steps: null
learning_rate: null
