"""Several judges that answer as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hf_poet.judges.form import Form
from hf_poet.judges.learning import learn_shape
from hf_poet.judges.novel import Novel
from hf_poet.judges.shape import Shape
from hf_poet.judges.specs import Spec, build_judge, public_name
from hf_poet.judges.verdict import Judge, Verdict
from hf_poet.poem import Poem

NO_FORM = "these poems have no form in common, so none is required"


@dataclass(frozen=True)
class Panel:
    """`skipped` names the checks left out for want of a corpus; `form` is the learned form, fit for JSON."""

    judges: Sequence[Judge]
    descriptions: list[str]
    skipped: list[str]
    form: dict[str, Any] | None

    @property
    def description(self) -> str:
        return "\n".join(self.descriptions)

    def __call__(self, poem: str, label: str = "", finished: bool = True) -> Verdict:
        """Passes if every judge does. The score is the mean of theirs, less half if the poem never ends."""
        verdicts = [judge(poem, label) for judge in self.judges]
        score = sum(verdict.score for verdict in verdicts) / len(verdicts)
        failed = [verdict for verdict in verdicts if not verdict.passed]
        fault_at = min((verdict.fault_at for verdict in failed if verdict.fault_at is not None), default=None)
        if not finished:
            return Verdict(score - abs(score) / 2, False, "never ends", None if fault_at == len(poem) else fault_at)
        reasons = dict.fromkeys(verdict.reason for verdict in failed or verdicts)
        return Verdict(score, not failed, "; ".join(reasons), fault_at)

    def first_fault(self, text: str, label: str = "") -> int | None:
        """The offset of the character at which a poem that begins with `text` is lost, if it already is."""
        faults = (judge(text, label).fault_at for judge in self.judges if judge.places_faults)
        return min((at for at in faults if at is not None and at < len(text)), default=None)


def build_panel(specs: Sequence[Spec], poems: Sequence[Poem] | None, form: dict[str, Any] | None = None) -> Panel:
    """The judges named, and `novel`. A `form` saved from an earlier panel is used instead of learning one."""
    judges: list[Judge] = []
    descriptions, skipped = [], []
    shape = None
    asked = [specs] if isinstance(specs, str) or callable(specs) else [*specs]
    for spec in (spec for at, spec in enumerate([*asked, "novel"]) if spec not in asked[:at]):
        judge: Judge | None
        if spec == "novel":
            judge = Novel(poems)
            skipped += [] if poems else ["copies"]
        elif spec == "form":
            shape = learn_shape(poems or ()) if form is None else Shape.from_dict(form)
            judge = Form(shape) if shape else None
        else:
            judge = build_judge(spec, poems)
        if judge:
            judges.append(judge)
            descriptions.append(f"{public_name(spec)}: {judge.description}")
        elif poems:
            descriptions.append(f"form: {NO_FORM}")
        else:
            skipped.append(public_name(spec))
    return Panel(judges, descriptions, skipped, shape.to_dict() if shape else None)
