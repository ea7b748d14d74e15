"""The reward filter: from judged attempts, or a table, to chosen and rejected pairs."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from transformers import PreTrainedTokenizerBase

from hf_poet.errors import PoetError
from hf_poet.judges import Panel, Verdict
from hf_poet.model.tokens import decode, encode, unknown_characters
from hf_poet.poem import ENDING, prompt_for
from hf_poet.preferences import Preference
from hf_poet.training.course import Judged
from hf_poet.writing.sampling import Sampler


@dataclass(frozen=True)
class Pair:
    prompt_ids: list[int]
    chosen_ids: list[int]
    rejected_ids: list[int]

    def __len__(self) -> int:
        return len(self.prompt_ids) + max(len(self.chosen_ids), len(self.rejected_ids))


def pairs_at_faults(
    failures: Sequence[Judged], sampler: Sampler, tokenizer: PreTrainedTokenizerBase, panel: Panel
) -> list[Pair]:
    """Each pair shares an attempt up to the token that lost it, and sets against that token one that would not have.

    Two whole poems differ everywhere, so DPO has to guess what the judge minded. Here it cannot be in doubt.
    """

    def can_pass(ids: list[int]) -> bool:
        (text,) = decode(tokenizer, [ids])
        heading, _, text = text.partition("\n")
        label = heading.removeprefix("# ")
        poem, ended, _ = f"\n{text}".partition(ENDING)
        return (panel(poem[1:], label).fault_at if ended else panel.first_fault(text, label)) is None

    prompts, lost = [], []
    for attempt, _ in failures:
        ids, given = attempt.draft.prompt + attempt.draft.written, len(attempt.draft.prompt)
        at = bisect_left(range(len(ids)), True, lo=given, key=lambda at: not can_pass(ids[: at + 1]))  # noqa: B023
        if at < len(ids):
            prompts.append(ids[:at])
            lost.append(ids[at])
    sampler.guide = lambda ids, token: can_pass([*ids, token])
    mended = zip(sampler(prompts, 1), lost, strict=True)
    return [
        Pair(draft.prompt, draft.written, [token]) for draft, token in mended if can_pass(draft.prompt + draft.written)
    ]


def whole_pairs(judged: Sequence[Judged]) -> list[Pair]:
    """For what has no one place: each attempt against a better one with the same label."""

    def merit(verdict: Verdict) -> tuple[bool, float]:
        return verdict.passed, verdict.score

    pairs = []
    for _, members in groupby(judged, lambda one: one[0].label):
        group = list(members)
        for attempt, verdict in group:
            better = [other for other, its in group if other.finished and merit(its) > merit(verdict)]
            if verdict.fault_at is None and better:
                chosen = better[len(pairs) % len(better)]
                pairs.append(Pair(attempt.draft.prompt, chosen.draft.written, attempt.draft.written))
    return pairs


def given_pairs(preferences: Sequence[Preference], tokenizer: PreTrainedTokenizerBase) -> list[Pair]:
    pairs = []
    for one in preferences:
        texts = [prompt_for(one.label), one.chosen + ENDING, one.rejected + ENDING]
        if unknown := unknown_characters(tokenizer, "".join(texts)):
            raise PoetError(
                f"{one.place} has characters that the corpus lacks ({''.join(sorted(unknown))[:20]!r}); "
                "take them out, or add poems that use them."
            )
        pairs.append(Pair(*encode(tokenizer, texts)))
    return pairs
