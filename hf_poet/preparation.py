"""Everything before the first step: the text, the tokenizer, the sizes, and the checks that can refuse them."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from transformers import PreTrainedTokenizerBase

from hf_poet.corpus import Corpus, ReadOptions, Split, read_corpus
from hf_poet.errors import PoetError
from hf_poet.examples import Examples
from hf_poet.identity import digest_of
from hf_poet.model import PoetConfig, PoetForCausalLM
from hf_poet.model.assembly import rebuilt
from hf_poet.model.tokens import rows_needed, token_settings
from hf_poet.options import flag_for
from hf_poet.poem import prompt_for
from hf_poet.poet import load
from hf_poet.record import CorpusFacts
from hf_poet.settings import Settings
from hf_poet.sizing import Material, Sized
from hf_poet.tokenizing import grow_alphabet, grow_context, train_tokenizer
from hf_poet.training.weights import new_model

MOST_LABELS = 1000
SHAPE = ("n_embd", "n_layer", "n_head")
# A shorter line could be in any text by chance.
TELLING_LINE = 12


def facts_of(corpus: Corpus, split: Split) -> CorpusFacts:
    labels = Counter(poem.label for poem in split.train if poem.label)
    return CorpusFacts(
        name=corpus.name,
        poems=len(corpus.poems),
        held_out_poems=len(split.held_out),
        characters=corpus.characters,
        prose=corpus.prose,
        labels=dict(labels.most_common(MOST_LABELS)),
        labels_open_poems=sum(poem.text.startswith(poem.label) for poem in split.train) > 0.9 * len(split.train),
        language=corpus.language,
        license=corpus.license,
        credit=corpus.credit,
    )


def extra_text(source: str, split: Split) -> str:
    """The text of --pretrain-on. A poet's collected works hold the held-out poems too, so their lines are left out."""

    def letters(line: str) -> str:
        return "".join(filter(str.isalnum, line)).casefold()

    secret = {letters(line) for poem in split.held_out for line in poem.text.splitlines()}
    secret -= {line for line in secret if len(line.encode()) < TELLING_LINE}
    text = read_corpus(source, ReadOptions(split="none")).poems[0].text
    return "".join(line for line in text.splitlines(keepends=True) if letters(line) not in secret)


@dataclass
class Beginning:
    """The model and tokenizer that the first stage of this command starts from. A new model waits for its sizes."""

    model: PoetForCausalLM | None
    tokenizer: PreTrainedTokenizerBase
    name: str | None = None
    identity: str | None = None

    @classmethod
    def fresh(cls, settings: Settings, corpus: Corpus, split: Split, extra: str) -> "Beginning":
        texts = [extra, *(poem.text if corpus.prose else prompt_for(poem.label) + poem.text for poem in split.train)]
        if settings.tokenizer == "char":
            texts = [extra]  # The rest of the alphabet is known already.
        return cls(None, train_tokenizer(settings.tokenizer, texts, settings.vocab_size, corpus.vocabulary))

    @classmethod
    def borrowed(cls, source: str, settings: Settings, corpus: Corpus) -> "Beginning":
        poet = load(source)
        fixed = {"tokenizer", "vocab_size"} | {
            n for n in SHAPE if getattr(settings, n) != getattr(poet.model.config, n)
        }
        if clash := sorted(fixed & settings.asked().keys()):
            raise PoetError(f"{flag_for(clash[0])} is fixed by the model given with --from; leave it out.")
        name = Path(source).resolve().name if os.path.lexists(source) else source
        digest = digest_of(weight.detach().numpy()[:16].tobytes() for weight in poet.model.parameters())
        return cls(*grow_alphabet(poet.model, poet.tokenizer, corpus.vocabulary), name, f"{name}#{digest}")

    def built(self, sized: Sized, seed: int, prose: bool) -> PoetForCausalLM:
        changes = token_settings(self.tokenizer, prose) | {"dropout": sized.dropout}
        if self.model is None:
            shape = {name: getattr(sized, name) for name in (*SHAPE, "block_size")}
            return new_model(PoetConfig(**changes, **shape), seed)
        model = grow_context(self.model, sized.block_size)
        return rebuilt(model, model.state_dict(), changes)

    def material(self, examples: Examples, extra: Examples | None, prose: bool, gpu: bool) -> Material:
        shape = {name: getattr(self.model.config, name) for name in (*SHAPE, "block_size")} if self.model else {}
        lengths, more = examples.ends - examples.starts, len(extra.ids) if extra else 0
        return Material(lengths, rows_needed(self.tokenizer), prose, more, shape, gpu)
