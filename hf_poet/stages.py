"""Running the stages that a run still lacks, one after another."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, fields
from typing import Any

from hf_poet.console import Console
from hf_poet.corpus import Corpus, Split
from hf_poet.errors import DivergedError, PoetError, told
from hf_poet.examples import Examples
from hf_poet.identity import digest_of, judge_identity, reconciled
from hf_poet.judges import Panel
from hf_poet.loading import load_model
from hf_poet.model import PoetForCausalLM
from hf_poet.poem import Poem
from hf_poet.poet import Poet, load
from hf_poet.preferences import Preference
from hf_poet.preparation import Beginning, extra_text, facts_of
from hf_poet.publish.exports import write_run_page
from hf_poet.record import Report
from hf_poet.results import announce_finish, announce_stage, measured, save_stage
from hf_poet.run import Run
from hf_poet.settings import STAGES, Settings, Stage, stage_of
from hf_poet.sizing import Sized, size_for
from hf_poet.training.course import Course
from hf_poet.training.imitation import imitate
from hf_poet.training.pairs import Pair, given_pairs
from hf_poet.training.ranks import Ranks

TITLES = {"base": "Pretraining", "sft": "Fine-tuning on labels", "judged": "Learning from the judge"}


@dataclass(frozen=True)
class Plan:
    settings: Settings
    corpus: Corpus
    digest: str
    split: Split
    panel: Panel | None
    preferences: Sequence[Preference]
    run: Run
    recipe: bool


def carry_out(plan: Plan, console: Console) -> Poet:
    settings, corpus, split, run = plan.settings, plan.corpus, plan.split, plan.run
    ranks = Ranks(settings.device)
    if settings.push_to_hub:
        from hf_poet.publish.hub import check_access

        ranks.by_main(lambda: check_access(str(settings.push_to_hub)))
    text = extra_text(settings.pretrain_on, split) if settings.pretrain_on else ""
    if settings.start_from:
        start = Beginning.borrowed(settings.start_from, settings, corpus)
    else:
        start = Beginning.fresh(settings, corpus, split, text)
    examples = Examples.of(start.tokenizer, split.train, prose=corpus.prose)
    extra = Examples.of(start.tokenizer, [Poem("", text)], prose=True) if text else None
    sized = size_for(settings, start.material(examples, extra, corpus.prose, ranks.device.type == "cuda"))
    pairs = given_pairs(plan.preferences, start.tokenizer)
    proposed = _report(plan, sized, start, text)

    with ExitStack() as held:
        try:
            report, finished = ranks.by_main(lambda: _claim(plan, proposed, held))
            sized = Sized(
                **asdict(sized) | {f.name: report.settings[f.name] for f in fields(Sized) if f.name in report.settings}
            )
            stages = _remaining(plan, start, finished)
            if finished:
                console.say(f"Carrying on from {run.path / finished[-1]}." if stages else f"{run.path} is finished.")
            if stages and finished:
                model, start.tokenizer = load_model(run.path / finished[-1])
                examples = Examples.of(start.tokenizer, split.train, prose=corpus.prose)
                pairs = given_pairs(plan.preferences, start.tokenizer)
            elif stages:
                model = start.built(sized, settings.seed, corpus.prose)
            start.model = None
            course = Course(
                settings, sized, report.corpus, split, start.tokenizer, examples, extra, plan.panel, run, ranks, console
            )
            for stage in stages:
                _run_stage(stage, model.to(ranks.device), course, report, pairs)
            ranks.by_main(lambda: write_run_page(run))
        except OSError as error:
            raise PoetError(
                f"{run.path} cannot be written ({told(error)}); make room or choose another --out. "
                "Finished stages are kept, and the same command carries on."
            ) from None
        last = ([stage for stage in run.finished() if stage == settings.stages[-1]] or run.finished())[-1]
        poet = load(run.path / last)
        announce_finish(poet, run, console)
        if settings.push_to_hub:
            from hf_poet.publish.hub import push

            sent = ranks.by_main(lambda: push(run.path / last, str(settings.push_to_hub), private=settings.private))
            console.say(str(sent))
    return poet


def _report(plan: Plan, sized: Sized, start: Beginning, extra: str) -> Report:
    settings = plan.settings
    values: dict[str, Any] = {name: value for name, value in settings if stage_of(name)} | asdict(sized)
    values |= {
        "start_from": start.identity,
        "pretrain_on": f"text#{digest_of([extra])}" if extra else None,
        "judge": [judge_identity(spec) for spec in settings.judge],
        "pairs": f"pairs#{digest_of(p.label + p.chosen + p.rejected for p in plan.preferences)}"
        if settings.pairs
        else None,
    }
    asked = {name: values[name] for name in settings.asked() if name in values}
    return Report(corpus=facts_of(plan.corpus, plan.split), digest=plan.digest, asked=asked, settings=values)


def _claim(plan: Plan, report: Report, held: ExitStack) -> tuple[Report, list[Stage]]:
    """Lock the folder and make it this run's. Nothing in it is touched before this."""
    run = plan.run
    held.enter_context(run.locked())
    run.refuse_strangers()
    if run.exists() and not plan.settings.overwrite:
        report = reconciled(report, run, plan.settings.stages[-1] if plan.recipe else None)
    elif run.exists():
        run.clear()
    run.write_report(report)
    run.write_corpus(plan.corpus, plan.split)
    for stage in run.finished():
        run.checkpoint(stage).unlink(missing_ok=True)
    return report, run.finished()


def _remaining(plan: Plan, start: Beginning, finished: list[Stage]) -> list[Stage]:
    wanted = plan.settings.stages
    first, last = 0, 0 if plan.corpus.prose else STAGES.index(wanted[-1])
    if start.model and not plan.corpus.prose:
        first = 2 if start.model.config.labelled and "sft" not in wanted else 1
    if finished:
        first = STAGES.index(finished[-1]) + 1
    return list(STAGES[first : last + 1])


def _run_stage(stage: Stage, model: PoetForCausalLM, course: Course, report: Report, pairs: Sequence[Pair]) -> None:
    began, run, ranks = time.perf_counter(), course.run, course.ranks
    course.console.say(f"\n{TITLES[stage]} ({stage}): {model.num_parameters():,} weights on {ranks}")
    try:
        if stage == "judged":
            from hf_poet.training.judging import judge  # TRL and datasets take a second to import.

            history = judge(model, course, pairs)
        else:
            history = imitate(model, course, stage)
    except DivergedError:
        # Its checkpoint leads only to the same end, and would keep the user from changing the rate.
        run.checkpoint(stage).unlink(missing_ok=True)
        raise
    record = measured(model, course, stage, history, report, began)

    def save() -> None:
        save_stage(model, course.tokenizer, record, run.path / stage)
        run.write_report(report)
        run.checkpoint(stage).unlink(missing_ok=True)

    ranks.by_main(save)
    announce_stage(record, course.console)
