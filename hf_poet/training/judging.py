"""The judge stage: rounds of fresh attempts, pairs and DPO, of which only a round that does no harm is kept."""

import math
import os
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from hf_poet.errors import DivergedError
from hf_poet.model import PoetForCausalLM
from hf_poet.record import History, Round
from hf_poet.training.checkpoints import Checkpoint, copy_of, put_back
from hf_poet.training.course import Course, Judged
from hf_poet.training.dpo import AnchoredDPOTrainer
from hf_poet.training.optimizer import optimizer_for
from hf_poet.training.pairs import Pair, pairs_at_faults, whole_pairs
from hf_poet.training.stepping import repeatably
from hf_poet.writing.sampling import Sampler

ATTEMPTS_A_LABEL = 4
DWD = 1
FP = 0
STEPS_A_ROUND = int(os.environ.get("SR", 16))
MEASURED_TOKENS = 16_384
ROUNDS = {"quick": 2, "default": 6, "best": 24}
# A judge that most attempts fail gets more rounds, and may cost more held-out loss.
HARD_BELOW, HARD_ROUNDS = 0.5, 6
LOSS_ALLOWANCE, HARD_LOSS_ALLOWANCE = 0.025, 0.07
KNOWN_WORDS_ALLOWANCE = 1
LEAST_VARIETY = 0.93
NO_GAIN = "so judged keeps the fine-tuned weights."


def judge(model: PoetForCausalLM, course: Course, given: Sequence[Pair] = ()) -> History:
    """Train `model` in place. With `given` pairs the judge only measures, and the last harmless round is kept."""
    settings, console = course.settings, course.console
    optimizer = optimizer_for(model, course.sized, course.sized.dpo_learning_rate)
    for g in optimizer.param_groups: g["weight_decay"] *= DWD
    trainer = AnchoredDPOTrainer(model, course, optimizer)
    state = Checkpoint(course.run.checkpoint("judged"), model, optimizer, course.ranks)
    if state.resume():
        console.say(f"  carrying on from round {len(state.history.rounds)}")
    history, rounds = state.history, state.history.rounds

    with repeatably(model) as seed_dropout, console.bar("judged", 0, len(rounds), " rounds") as bar:
        while True:
            number = len(rounds)
            seed = course.seed("judged", number)
            judged = course.try_out(model, course.sized.attempts, seed, ATTEMPTS_A_LABEL)
            rounds.append(this := _measured(model, course, judged, history))
            hard = rounds[0].pass_rate < HARD_BELOW and not given
            bar.total = last = settings.rounds or ROUNDS[settings.preset] * (HARD_ROUNDS if hard else 1)
            allowance = settings.loss_allowance
            if allowance is None:
                allowance = HARD_LOSS_ALLOWANCE if hard else LOSS_ALLOWANCE
            best = next((one for one in rounds if one.kept), None)
            if not best or (_harmless(this, rounds[0], allowance) and (given or _better(this, best, rounds[0]))):
                (best or this).kept = False
                this.kept, history.kept_step, state.best = True, history.steps, copy_of(model)
            bar.set_postfix_str(f"{this.pass_rate:.0%} pass")
            if os.environ.get("DBG"):
                print(this, bar.format_dict["elapsed"], flush=True)

            pairs = (list(given) or _pairs(model, course, judged, seed)) if number < last else []
            if not pairs:
                break
            this.pairs = len(pairs)
            trainer.loss_weights[0] = settings.dpo_weight * (1.01 - this.pass_rate) ** FP
            progress = (number + np.arange(STEPS_A_ROUND) / STEPS_A_ROUND) / last
            rates = np.minimum(1 - progress, (history.steps + 1 + np.arange(STEPS_A_ROUND)) / 4).tolist()
            if not math.isfinite(trainer.round(pairs, rates, seed, seed_dropout)):
                raise DivergedError("judged")
            history.steps += STEPS_A_ROUND
            bar.update()
            state.save_if_due()

    del model.forward  # TRL's patch.
    model.model_tags = None
    put_back(model, state.best)
    if not history.steps:
        history.notes.append(f"The judge found no attempt better than another, which leaves no pairs, {NO_GAIN}")
    elif rounds[0].kept:
        history.notes.append(f"No round passed more often without harming held-out loss or variety, {NO_GAIN}")
    return history


def _measured(model: PoetForCausalLM, course: Course, judged: Sequence[Judged], history: History) -> Round:
    text = "\n".join(attempt.text for attempt, _ in judged)
    return Round(
        round=len(history.rounds),
        step=history.steps,
        train=course.training_loss(model, MEASURED_TOKENS // 8),
        pass_rate=fmean(verdict.passed for _, verdict in judged),
        score=fmean(verdict.score for _, verdict in judged),
        held_out_loss=course.held_out_loss(model, MEASURED_TOKENS),
        known_words=course.yardstick.lexicon.share_known(text),
        variety=course.yardstick.variety(text),
    )


def _harmless(this: Round, first: Round, loss_allowance: float) -> bool:
    return (
        this.held_out_loss <= first.held_out_loss + loss_allowance
        and this.known_words >= first.known_words - KNOWN_WORDS_ALLOWANCE
        and this.variety >= LEAST_VARIETY * min(1, first.variety)
    )


def _better(this: Round, best: Round, first: Round) -> bool:
    return (this.pass_rate, this.score) > (best.pass_rate, best.score)


def _pairs(model: PoetForCausalLM, course: Course, judged: Sequence[Judged], seed: Sequence[int]) -> list[Pair]:
    panel, sampler = course.panel, Sampler(model, [*seed, 0, course.ranks.index + 1])
    assert panel, "prose has no judge"
    placed = [one for one in judged if one[1].fault_at is not None]
    mended = course.ranks.shared_out(lambda some: pairs_at_faults(some, sampler, course.tokenizer, panel), placed)
    return mended + whole_pairs(judged)
