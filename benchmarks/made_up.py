"""Made-up verse of any size, so that the benchmarks need no download."""

import random
from itertools import accumulate
from pathlib import Path

WORDS, LABELS, LINES = 20_000, 200, 14
OPENINGS = ["", *"bcdfghlmnprstvw", "br", "ch", "fl", "gr", "sh", "st", "th"]
VOWELS = [*"aeiou", "ai", "ea", "oo"]
CLOSINGS = ["", "", *"dlmnrst", "ng"]


def write_verse(path: Path, size: int) -> Path:
    """About `size` bytes of labelled poems as long as sonnets, whose words follow Zipf's law."""
    chance = random.Random(0)

    def word(syllables: int) -> str:
        return "".join(chance.choice(part) for _ in range(syllables) for part in (OPENINGS, VOWELS, CLOSINGS))

    words = [word(1 + (rank > 300) + (rank > 8000)) for rank in range(WORDS)]
    odds = list(accumulate(1 / rank for rank in range(1, WORDS + 1)))
    labels = chance.sample(words, LABELS)
    with path.open("w", encoding="utf-8") as file:
        while size > 0:
            lines = (" ".join(chance.choices(words, cum_weights=odds, k=chance.randint(7, 9))) for _ in range(LINES))
            size -= file.write(f"# {chance.choice(labels)}\n" + ",\n".join(map(str.capitalize, lines)) + ".\n\n")
    return path
