"""What all schemas share."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from facetstream.schemas.text import optional_id, required_id

Id = Annotated[str, BeforeValidator(required_id)]
OptionalId = Annotated[str | None, BeforeValidator(optional_id)]


class Strict(BaseModel):
    """A misspelt key is an error, and no error repeats its input, which may be a secret."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True
    )


def first_problem(error: ValidationError) -> str:
    """The first thing wrong, as `field: reason`, without the offending input."""
    problem = error.errors(include_url=False, include_input=False)[0]
    place = ".".join(map(str, problem["loc"]))
    reason = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {reason}" if place else reason
