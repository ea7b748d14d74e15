# accelerate launch recipes/sft.py --config recipes/configs/sft.yaml
# The corpus, the model and the seed are those of the run in --out. null follows from the corpus.

sft_steps: null
sft_learning_rate: null
