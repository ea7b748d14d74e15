"""The judge stage: rounds of fresh attempts, pairs and DPO, of which only a round that does no harm is kept."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from hf_poet.errors import DivergedError
from hf_poet.model import PoetForCausalLM
from hf_poet.record import History, Round
from hf_poet.sizing import effort_for
from hf_poet.training.checkpoints import Checkpoint, copy_of, put_back
from hf_poet.training.course import Course, Judged
from hf_poet.training.dpo import PAIRS_A_STEP, AnchoredDPOTrainer
from hf_poet.training.line_counter import held
from hf_poet.training.optimizer import optimizer_for
from hf_poet.training.pairs import Pair, pairs_at_faults, whole_pairs
from hf_poet.training.stepping import repeatably
from hf_poet.writing.guides import CanPass
from hf_poet.writing.sampling import Sampler

ATTEMPTS_A_LABEL = 4
STEPS_A_ROUND = 24
WARM_UP_STEPS = 4
MEASURED_TOKENS = 16_384
LOSS_ALLOWANCE = 0.025
LEAST_VARIETY = 0.93
# Rounds and allowance are for a judge that fails this share at first. A harder one gets more, up to these multiples.
USUAL_FAILURES, MOST_ROUNDS, MOST_ALLOWANCE = 0.15, 5, 2.6
FEW_FAILURES, LEAST_RATE = 0.04, 0.2
NO_GAIN = "so judged keeps the fine-tuned weights."


def judge(model: PoetForCausalLM, course: Course, given: Sequence[Pair] = ()) -> History:
    """Train `model` in place. With `given` pairs the judge only measures, and the last harmless round is kept."""
    console = course.console
    optimizer = optimizer_for(model, course.sized, course.sized.dpo_learning_rate)
    trainer = AnchoredDPOTrainer(model, course, optimizer)
    state = Checkpoint(course.run.checkpoint("judged"), model, optimizer, course.ranks)
    if state.resume():
        console.say(f"  carrying on from round {len(state.history.rounds)}")
    history, rounds = state.history, state.history.rounds

    bar = console.bar("judged", 0, len(rounds), "round")
    with repeatably(model) as seed_dropout, held(model, optimizer), bar:
        while True:
            number = len(rounds)
            seed = course.seed("judged", number)
            judged = course.try_out(model, course.sized.attempts, seed, ATTEMPTS_A_LABEL)
            rounds.append(this := _measured(model, course, judged, history))
            last, allowance = _budget(model, course, rounds[0], len(given))
            best = next((one for one in rounds if one.kept), None)
            if not best or (_harmless(this, rounds[0], allowance) and (given or _merit(this) > _merit(best))):
                (best or this).kept = False
                this.kept, history.kept_step, state.best = True, history.steps, copy_of(model)
            bar.total = last
            bar.set_postfix_str(f"{this.pass_rate:.0%} pass")
            if number == last:
                break
            pairs = _turn_of(given, number, last) if given else _pairs(model, course, judged, seed)
            if not pairs:
                break

            this.pairs = len(pairs)
            rates = _rates(history.steps, last, 1 if given else 1 - rounds[0].pass_rate)
            # A round that has cost too much cannot be kept, so the next leans back towards the real poems.
            caution = 0.5 ** sum(not _harmless(one, rounds[0], allowance) for one in rounds[-3:])
            if not math.isfinite(trainer.round(pairs, rates, caution, seed, seed_dropout)):
                raise DivergedError("judged")
            history.steps += STEPS_A_ROUND
            bar.update()
            state.save_if_due()

    trainer.release()
    put_back(model, state.best)
    if not history.steps:
        history.notes.append(f"The judge found no attempt better than another, which leaves no pairs, {NO_GAIN}")
    elif rounds[0].kept:
        history.notes.append(f"No round did better without harming held-out loss or variety, {NO_GAIN}")
    return history


def _budget(model: PoetForCausalLM, course: Course, first: Round, given: int) -> tuple[int, float]:
    """How many rounds to run, and how far held-out loss may rise."""
    hardness = 1 if given else max(1, (1 - first.pass_rate) / USUAL_FAILURES)
    settings, effort = course.settings, effort_for(course.settings, model.device.type == "cuda")
    affordable = effort.work / (model.num_parameters() * STEPS_A_ROUND * course.sized.batch_tokens)
    rounds = round(min(effort.rounds * min(hardness, MOST_ROUNDS), affordable))
    rounds = max(1, rounds, math.ceil(given / (STEPS_A_ROUND * PAIRS_A_STEP)))
    allowance = LOSS_ALLOWANCE * min(hardness, MOST_ALLOWANCE)
    return settings.rounds or rounds, allowance if settings.loss_allowance is None else settings.loss_allowance


def _rates(done: int, rounds: int, failures: float) -> list[float]:
    """Shares of the peak rate for one round. They fall to zero over the stage, and are low if little is wrong."""
    steps = done + np.arange(STEPS_A_ROUND)
    need = np.clip(failures / FEW_FAILURES, LEAST_RATE, 1)
    return (need * np.minimum(1 - steps / (rounds * STEPS_A_ROUND), (steps + 1) / WARM_UP_STEPS)).tolist()


def _measured(model: PoetForCausalLM, course: Course, judged: Sequence[Judged], history: History) -> Round:
    text = "\n".join(attempt.text for attempt, _ in judged)
    return Round(
        round=len(history.rounds),
        step=history.steps,
        train=course.training_loss(model, MEASURED_TOKENS // 8),
        pass_rate=fmean(verdict.passed for _, verdict in judged),
        score=fmean(verdict.score for _, verdict in judged),
        held_out_loss=course.held_out_loss(model, MEASURED_TOKENS),
        approved_loss=course.approved_loss(model, MEASURED_TOKENS),
        known_words=course.yardstick.lexicon.share_known(text),
        variety=course.yardstick.variety(text),
    )


def _harmless(this: Round, first: Round, loss_allowance: float) -> bool:
    varied = this.variety >= LEAST_VARIETY * min(1, first.variety)
    return varied and this.approved_loss <= first.approved_loss + loss_allowance


def _merit(one: Round) -> tuple[float, float]:
    return one.pass_rate, one.score


def _turn_of(given: Sequence[Pair], number: int, rounds: int) -> Sequence[Pair]:
    """A table too large for one round is dealt out over several."""
    turns = min(rounds, math.ceil(len(given) / (STEPS_A_ROUND * PAIRS_A_STEP)))
    return given[number % turns :: turns]


def _pairs(model: PoetForCausalLM, course: Course, judged: Sequence[Judged], seed: Sequence[int]) -> list[Pair]:
    assert course.panel, "prose has no judge"
    sampler, can_pass = Sampler(model, [*seed, 0, course.ranks.index + 1]), CanPass(course.panel, course.tokenizer)
    placed = [one for one in judged if one[1].fault_at is not None][: STEPS_A_ROUND * PAIRS_A_STEP]
    return course.ranks.shared_out(lambda some: pairs_at_faults(some, sampler, can_pass), placed) + whole_pairs(judged)
