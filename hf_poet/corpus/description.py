"""What training would see of a corpus, for programs and for people."""

from collections import Counter
from dataclasses import asdict
from itertools import islice
from typing import Any

from hf_poet.corpus.collection import Corpus
from hf_poet.corpus.held_out import shortage
from hf_poet.corpus.tidying import labels_open
from hf_poet.poem import shown

_FIRST_POEMS = 3
_LABELS = 8
_EXCERPT_LINES = 16
_EXCERPT_CHARACTERS = 800
_ALPHABET = 120


def describe(corpus: Corpus) -> dict[str, Any]:
    """Plain values, ready for JSON. Texts are as people read them; of prose, only the opening is given."""
    lengths = sorted(len(poem.text) for poem in corpus.poems)
    labels = Counter(poem.label for poem in corpus.poems if poem.label)
    first = [
        {"label": poem.label, "text": poem.text[:_EXCERPT_CHARACTERS] if corpus.prose else shown(poem.text)}
        for poem in corpus.poems[:_FIRST_POEMS]
    ]
    return {
        "name": corpus.name,
        "prose": corpus.prose,
        "poems": len(corpus.poems),
        "characters": corpus.characters,
        "vocabulary": corpus.vocabulary,
        "labels": dict(labels.most_common()),
        "labels_open_poems": not corpus.prose and labels_open(corpus.poems),
        "lengths": {"shortest": lengths[0], "median": lengths[len(lengths) // 2], "longest": lengths[-1]},
        "first": first[0]["text"],
        "first_poems": first,
        "dropped": {reason: asdict(entry) for reason, entry in corpus.dropped.items()},
        "notes": [*corpus.notes, *filter(None, [shortage(corpus)])],
    }


def render(description: dict[str, Any], short: bool = False) -> str:
    """The short form is at most four lines."""
    lines = _summary(description)
    dropped, notes = description["dropped"], description["notes"]
    if short:
        counts = "; ".join(f"{reason} ({entry['count']:,})" for reason, entry in dropped.items())
        return "\n".join(filter(None, [*lines, counts and f"Dropped: {counts}.", " ".join(notes)]))
    alphabet = "".join(filter(str.isprintable, description["vocabulary"])).strip()
    lines.append(f"Alphabet: {_cut(alphabet, _ALPHABET)}")
    lines += notes
    if dropped:
        lines += ["", "Dropped:"]
        for reason, entry in dropped.items():
            lines.append(f"{entry['count']:>7,}  {reason}: {' | '.join(entry['examples'])}")
    lines += ["", "It begins:"]
    for poem in description["first_poems"]:
        opening = "\n".join(poem["text"].split("\n")[:_EXCERPT_LINES])
        excerpt = _cut(poem["text"], min(len(opening), _EXCERPT_CHARACTERS))
        lines += ["", f"# {poem['label']}\n{excerpt}" if poem["label"] else excerpt]
    return "\n".join(lines)


def _summary(description: dict[str, Any]) -> list[str]:
    size = f"{description['characters']:,} characters, {len(description['vocabulary']):,} different"
    if description["prose"]:
        return [
            f"{description['name']}: prose, {size}.",
            "It is one stream with no labels; the last tenth is held out.",
        ]
    lengths, labels = description["lengths"], description["labels"]
    commonest = ", ".join(f"{label} ({count:,})" for label, count in islice(labels.items(), _LABELS))
    origin = ", from the poems' openings" if description["labels_open_poems"] else ""
    return [
        f"{description['name']}: {_counted(description['poems'], 'poem')}, {size}. "
        f"A poem has {lengths['shortest']:,} to {lengths['longest']:,} characters (median {lengths['median']:,}).",
        f"{_counted(len(labels), 'label')}{origin}: {commonest}{', …' if len(labels) > _LABELS else ''}",
    ]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + " …"
