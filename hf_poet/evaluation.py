"""Measuring a model: its loss on poems that it never saw, and the quality of poems that it writes."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

import numpy as np
import torch
import torch.nn.functional as F
from transformers import PreTrainedTokenizerBase

from hf_poet.examples import IGNORED, Examples, cut, groups
from hf_poet.judges import Copies, Lexicon, Verdict
from hf_poet.model import PoetForCausalLM
from hf_poet.poem import ENDING, Poem
from hf_poet.record import Figures
from hf_poet.tokenizing import spelling_cost

BATCH_TOKENS = 4096
BATCH_LOGITS = 2**25
VARIETY_CHARACTERS = 10_000
COMMONEST_FAILURES = 5


class LossMeter:
    """Nats a character on the poems and their endings, whatever a token is; labels are given, not scored."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, poems: Sequence[Poem], prose: bool) -> None:
        self.examples = Examples.of(tokenizer, poems, prose=prose)
        self.prose = prose
        self.spelling = spelling_cost(tokenizer, [poem.text for poem in poems])
        self.tokens = int((self.examples.ends - self.examples.bodies).sum())
        self.characters = sum(len(poem.text) + (-1 if prose else len(ENDING)) for poem in poems)

    @torch.inference_mode()
    def __call__(self, model: PoetForCausalLM, most_tokens: int | None = None) -> float:
        """With `most_tokens`, an estimate from an even spread of about that many."""
        model.eval()
        examples, size = self.examples, model.config.block_size
        firsts = examples.starts if model.config.labelled else examples.bodies - 1
        which = np.arange(len(firsts))
        if self.prose:
            which, firsts = cut(firsts, examples.ends - 1 - firsts, size)
        every = 1 if most_tokens is None else max(1, self.tokens // most_tokens)
        which, firsts = which[::every], firsts[::every]
        lengths = (examples.ends[which] - 1 - firsts).clip(max=size if self.prose else None)

        nats, scored = 0.0, 0
        budget = min(BATCH_TOKENS, BATCH_LOGITS // model.config.vocab_size)
        for rows in groups(np.argsort(-lengths, kind="stable"), lengths, budget):
            arrays = examples.windows(which[rows], firsts[rows], lengths[rows], lengths[rows[0]])
            inputs, targets = (torch.from_numpy(array).to(model.device) for array in arrays)
            hidden = model.transformer(inputs, use_cache=False).last_hidden_state
            for states, wanted in zip(hidden.flatten(0, 1).split(budget), targets.flatten().split(budget), strict=True):
                nats += F.cross_entropy(model.lm_head(states), wanted, reduction="sum").item()
            scored += int((arrays[1] != IGNORED).sum())
        return (nats / scored * self.tokens + self.spelling) / self.characters


def wilson_interval(passed: int, count: int, z: float = 1.96) -> tuple[float, float]:
    """The 95% interval of a share, which stays honest near 0 and 1."""
    middle = (passed + z * z / 2) / (count + z * z)
    reach = z * math.sqrt(passed * (count - passed) / count + z * z / 4) / (count + z * z)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def _runs(text: str) -> int:
    return len({text[at : at + 4] for at in range(len(text) - 3)})


class Yardstick:
    """Measures poems against the training poems, where there are any."""

    def __init__(self, poems: Sequence[Poem] | None) -> None:
        self.poems = poems or ()
        self.copies = Copies(self.poems)
        self.lexicon = Lexicon(self.poems)

    @cached_property
    def _human(self) -> str:
        chosen = np.random.default_rng(0).permutation(len(self.poems))[:VARIETY_CHARACTERS]
        return "\n".join(self.poems[index].text[:VARIETY_CHARACTERS] for index in chosen)[:VARIETY_CHARACTERS]

    def variety(self, text: str) -> float:
        """Distinct runs of four characters, against as much human text."""
        length = min(len(text), len(self._human))
        return _runs(text[:length]) / max(1, _runs(self._human[:length]))

    def __call__(self, texts: Sequence[str], verdicts: Sequence[Verdict]) -> Figures:
        failures = Counter(verdict.reason for verdict in verdicts if not verdict.passed)
        passed, joined = len(verdicts) - failures.total(), "\n".join(texts)
        return Figures(
            count=len(texts),
            pass_rate=passed / len(texts),
            pass_interval=wilson_interval(passed, len(texts)),
            failures=dict(failures.most_common(COMMONEST_FAILURES)),
            copies=fmean(map(self.copies, texts)) if self.poems else None,
            known_words=self.lexicon.share_known(joined) if self.poems else None,
            variety=self.variety(joined) if self.poems else None,
        )
