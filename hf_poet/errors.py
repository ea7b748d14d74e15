"""The exceptions that users are meant to see."""


class PoetError(ValueError):
    """Bad input, told in a sentence that names the cause and the way out."""


class DivergedError(PoetError):
    def __init__(self, stage: str) -> None:
        flag = {"base": "--learning-rate", "sft": "--sft-learning-rate", "judged": "--dpo-learning-rate"}[stage]
        super().__init__(f"The loss of the stage {stage} turned NaN or blew up; run again with a lower {flag}.")


def told(error: OSError) -> str:
    """The system's own words, such as "No space left on device"."""
    return error.strerror or str(error)
