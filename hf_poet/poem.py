"""A poem, and the text that a model sees of it."""

from dataclasses import dataclass

ENDING = "\n\n"
# Two newlines always end a poem, so the blank line between stanzas holds a space.
STANZA_BREAK = "\n \n"


@dataclass(frozen=True, slots=True)
class Poem:
    """`text` has no ending, and its stanza breaks are `STANZA_BREAK`."""

    label: str
    text: str


def prompt_for(label: str) -> str:
    """What precedes a poem: its label line, or a bare newline where there is no label."""
    return f"# {label}\n" if label else "\n"


def shown(text: str) -> str:
    """A stored poem as people read it."""
    return text.replace(STANZA_BREAK, ENDING)
