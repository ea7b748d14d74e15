"""Writing for a reader: drawing attempts until enough of them pass."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np
from transformers import PreTrainedTokenizerBase

from hf_poet.corpus import tidy_label
from hf_poet.corpus.tidying import labelled, unix_lines, with_stanza_breaks
from hf_poet.errors import PoetError
from hf_poet.judges import Lexicon, Panel
from hf_poet.model import PoetForCausalLM
from hf_poet.model.tokens import unknown_characters
from hf_poet.poem import Poem, shown
from hf_poet.record import Record
from hf_poet.settings import WriteOptions
from hf_poet.writing.attempts import Attempt, attempt, pick_labels
from hf_poet.writing.real_words import RealWords
from hf_poet.writing.sampling import Sampler

log = logging.getLogger("hf_poet")

PROSE_TOKENS = 500
# Attempts are bounded by a number for each poem, and by a floor that is lower for a model that is slow.
ATTEMPTS_A_POEM = 50
FLOOR_OF_WORK, LOWEST_FLOOR, HIGHEST_FLOOR = 2 * 10**11, 50, 2000
LABELS_OFFERED = 5


@dataclass
class Writer:
    """Without a `panel`, whatever is drawn is returned. `corpus` supplies the real words."""

    model: PoetForCausalLM
    tokenizer: PreTrainedTokenizerBase
    record: Record | None
    options: WriteOptions
    panel: Panel | None
    corpus: Sequence[Poem] | None

    def poems(self) -> list[Poem]:
        options, labels, guide = self.options, self._labels(), self._real_words()
        greedy = options.temperature == 0
        seed = options.seed or 0 if greedy else options.seed
        sampler = Sampler(self.model, seed, options.temperature, options.top_k, options.top_p, guide)
        if self.panel and self.panel.skipped:
            log.warning(_skipped(self.panel.skipped))

        most = self._most_tokens()
        floor = int(np.clip(FLOOR_OF_WORK // (self.model.num_parameters() * most), LOWEST_FLOOR, HIGHEST_FLOOR))
        bound = max(floor, ATTEMPTS_A_POEM * options.n)
        if greedy:
            bound = options.n if len(labels) == 1 else min(bound, options.n + len(labels))
        poems: list[Poem] = []
        seen: set[str] = set()
        failures: Counter[str] = Counter()
        drawn = 0
        while len(poems) < options.n and drawn < bound:
            count = min(bound - drawn, self._enough_for(options.n - len(poems), len(poems), drawn))
            drawn += count
            for one in attempt(
                sampler, self.tokenizer, pick_labels(labels, count, sampler.random), most, self._opening
            ):
                if fault := self._fault(one, guide, seen):
                    failures[fault] += 1
                elif len(poems) < options.n:
                    seen.add(one.text)
                    poems.append(Poem(one.label, shown(one.text) if self.model.config.endings else one.text))
        if len(poems) < options.n:
            advice = "a temperature above 0" if greedy else "another label, prompt or temperature"
            log.warning(
                f"Only {len(poems):,} of {options.n:,} poems passed in {drawn:,} attempts "
                f"(most often: {failures.most_common(1)[0][0]}); try {advice}, or --raw."
            )
        return poems

    def _enough_for(self, wanted: int, passed: int, drawn: int) -> int:
        """How many to draw, from the pass rate so far. A batch of a few costs little more than one."""
        if not self.panel:
            return wanted
        figures = self.record and self.record.figures
        usual = figures.pass_rate if figures else 0.5
        return math.ceil(wanted * (drawn + 2) / (passed + 2 * max(usual, 0.1)))

    def _fault(self, one: Attempt, guide: RealWords | None, seen: set[str]) -> str | None:
        if guide and not guide.all_known(one.text, one.finished):
            return "an unknown word"
        if not self.panel:
            return None
        verdict = self.panel(one.text, one.label, one.finished)
        return verdict.reason if not verdict.passed else "the same poem again" if one.text in seen else None

    def _most_tokens(self) -> int:
        if self.options.max_tokens or not self.model.config.endings:
            return self.options.max_tokens or PROSE_TOKENS
        # Our own models have room for a whole poem. The notebook's must slide to finish a long one.
        return self.record.room if self.record else max(1024, self.model.config.block_size)

    @cached_property
    def _opening(self) -> str:
        opening = normalize("NFC", unix_lines(self.options.prompt))
        if unknown := unknown_characters(self.tokenizer, opening):
            raise PoetError(f"The prompt has characters that this model lacks ({_listed(unknown)}); take them out.")
        return with_stanza_breaks(opening.lstrip("\n")) if self.model.config.endings else opening

    def _labels(self) -> dict[str, int]:
        known = self.record.corpus.labels if self.record else {}
        label = tidy_label(self.options.label or "")
        if not self.model.config.labelled:
            if label:
                log.warning("This model was never taught labels, so --label is not used; --prompt begins a poem.")
            return {"": 1}
        if unknown := unknown_characters(self.tokenizer, label):
            offer = f"labels that work: {', '.join(list(known)[:LABELS_OFFERED])}" if known else "use its own script"
            raise PoetError(f"The label {label!r} has characters that this model lacks ({_listed(unknown)}); {offer}.")
        if not label and self._opening.strip() and self.record and self.record.corpus.labels_open_poems:
            label = labelled(f"{self._opening.strip()} ").label
        return {label: 1} if label or not known else known

    def _real_words(self) -> RealWords | None:
        options = self.options
        if not (options.real_words or options.word_list):
            return None
        if not (self.corpus or options.word_list):
            raise PoetError("--real-words needs the corpus, and this model is not in its run folder; give --word-list.")
        opening = [Poem("", self._opening)]
        return RealWords(Lexicon([*(self.corpus or ()), *opening], options.word_list), self.tokenizer)


def _listed(characters: set[str]) -> str:
    return " ".join(map(repr, sorted(characters)[:10]))


def _skipped(names: Sequence[str]) -> str:
    return (
        f"Checks skipped: {', '.join(names)}. Those that need the corpus run only in the run folder, "
        "and a judge of your own only when you give it with --judge."
    )
