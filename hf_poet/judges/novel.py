"""`novel`: the poem is neither a copy nor a loop."""

from collections.abc import Sequence
from functools import cached_property

from hf_poet.judges.copies import MOST, Copies, flatten, run_hashes
from hf_poet.judges.verdict import Judge, Verdict
from hf_poet.poem import Poem

# How many of the corpus's poems show how much repetition is usual there.
SAMPLE = 200


def repeated_share(text: str) -> float:
    """The share of the text's short runs that came earlier in it."""
    flat = flatten(text)
    run = min(12, max(2, len(flat) // 8))
    if len(flat) <= run:
        return 0.0
    hashes = run_hashes(flat, run)
    hashes.sort()
    return int((hashes[1:] == hashes[:-1]).sum()) / len(hashes)


class Novel(Judge):
    """Without poems to compare with, it finds only loops."""

    def __init__(self, poems: Sequence[Poem] | None = None) -> None:
        self._poems = poems or ()
        self._copies = Copies(poems) if poems else None
        self.description = "ends, does not loop" + (", and is not mostly copied from the corpus" if poems else "")

    @cached_property
    def _most_repetition(self) -> float:
        """Songs repeat their choruses, so a poem may repeat as much as all but 2% of the corpus does."""
        shares = sorted(repeated_share(poem.text) for poem in self._poems[:: len(self._poems) // SAMPLE + 1])
        return shares[len(shares) * 49 // 50] if shares else 0.0

    def assess(self, text: str, label: str) -> Verdict:
        if not text.strip():
            return Verdict(0.0, False, "empty")
        if self._copies and (copied := self._copies.share(text)) > MOST:
            return Verdict(1 - copied, False, "copied from the corpus")
        if (repeated := repeated_share(text)) > MOST and repeated > self._most_repetition:
            return Verdict(1 - repeated, False, "loops")
        return Verdict(1.0, True, "new")
