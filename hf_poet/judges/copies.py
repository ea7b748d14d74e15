"""Telling whether a poem is mostly taken from a corpus."""

from collections.abc import Sequence
from functools import cache, cached_property
from statistics import median
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from hf_poet.poem import Poem

MOST = 0.5
SHORTEST_RUN, LONGEST_RUN = 8, 24
# Characters hashed at a time, which bounds the scratch memory.
BLOCK = 1 << 20


def flatten(text: str) -> str:
    """Moving a line break makes nothing new."""
    return " ".join(normalize("NFC", text).split())


@cache
def _weights(run: int) -> NDArray[np.uint64]:
    return np.array([pow(0x9E3779B97F4A7C15, power + 1, 2**64) for power in range(run)], np.uint64)


def run_hashes(text: str, run: int) -> NDArray[np.uint64]:
    """A 64-bit hash of every `run` characters in a row. `text` must be at least that long."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    return np.correlate(codes.astype(np.uint64), _weights(run))


class Copies:
    """`Copies(poems)(text)` is true if more than half of `text` lies in long runs from the poems."""

    def __init__(self, poems: Sequence[Poem]) -> None:
        self._poems = poems
        usual = int(median(len(poem.text) for poem in poems)) if poems else 0
        # A long run is just under a third of a usual poem, so that stock phrases are too short to count.
        self.run = min(LONGEST_RUN, max(SHORTEST_RUN, usual // 3 - 1))

    @cached_property
    def _index(self) -> tuple[NDArray[np.uint64], set[str]]:
        """The sorted hashes of all runs, and the poems too short to hold one."""
        flats = [flatten(poem.text) for poem in self._poems]
        short = {flat for flat in flats if len(flat) < self.run}
        # No flattened text has a newline, so a run that spans two poems matches nothing.
        corpus = "\n".join(flats).ljust(self.run, "\n")
        del flats
        hashes = np.empty(len(corpus) - self.run + 1, np.uint64)
        for start in range(0, len(hashes), BLOCK):
            hashes[start : start + BLOCK] = run_hashes(corpus[start : start + BLOCK + self.run - 1], self.run)
        hashes.sort()
        return hashes, short

    def share(self, text: str) -> float:
        """The share of `text` that is copied."""
        known, short = self._index
        flat = flatten(text)
        if len(flat) < self.run:
            return float(flat in short)
        hashes = run_hashes(flat, self.run)
        starts = (known.take(known.searchsorted(hashes), mode="clip") == hashes).nonzero()[0]
        if not len(starts):
            return 0.0
        return (int(np.minimum(starts[1:] - starts[:-1], self.run).sum()) + self.run) / len(flat)

    def __call__(self, text: str) -> bool:
        return self.share(text) > MOST
