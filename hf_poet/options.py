"""The base of every group of settings: each field is a keyword, a YAML key and a flag."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from hf_poet.errors import PoetError


def flag_for(field: str) -> str:
    # `from` cannot be a Python keyword argument.
    return {"start_from": "--from", "n": "-n"}.get(field, "--" + field.replace("_", "-"))


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
            if not fault["loc"]:
                raise PoetError(f"{reason}.") from None
            flag = flag_for(str(fault["loc"][0]))
            if fault["type"] == "extra_forbidden":
                raise PoetError(f"There is no setting {flag}; --help lists them.") from None
            raise PoetError(f"{flag} cannot be {fault['input']!r}: {reason[0].lower()}{reason[1:]}.") from None
