"""Made-up couplets, and settings that train on them in a second."""

import random

from hf_poet.options import flag_for

WORDS = {
    "sea": "wave salt gull tide foam sail reef bay cod eel oar net cove dock fin hull isle keel kelp mast pier ray "
    "sand seal ship surf wet ebb buoy crab deck gulf port raft tern quay",
    "sky": "star moon wind lark dawn rain dusk sun air arc blue dew fog gale glow hail haze ice kite mist noon orb "
    "snow soar wing bolt day eve fly gust halo high puff vane warm zone",
    "wood": "oak moss fern owl root pine leaf bark ash elm fir yew bud deer den doe fox glen hare ivy jay log nest "
    "nut path sap seed stag twig vine wolf wren bee boar elk hut",
}
TINY = {
    "n_layer": 2,
    "n_embd": 32,
    "n_head": 2,
    "batch_tokens": 512,
    "base_steps": 12,
    "sft_steps": 12,
    "rounds": 1,
    "attempts": 64,
}


def couplets(count=150, seed=0):
    """(label, text): three words, then two and a full stop, all of them the label's."""
    chance = random.Random(seed)
    for _ in range(count):
        label = chance.choice(list(WORDS))
        words = chance.sample(WORDS[label].split(), 5)
        yield label, f"{' '.join(words[:3])}\n{' '.join(words[3:])}."


def write_poems(path, count=150, seed=0):
    path.write_text("".join(f"# {label}\n{text}\n\n" for label, text in couplets(count, seed)), encoding="utf-8")
    return path


def flags(**settings):
    return [str(part) for name, value in (TINY | settings).items() for part in (flag_for(name), value)]
