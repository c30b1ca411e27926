"""Models from values that a reader has already checked."""

from typing import Any

from pydantic import BaseModel

_set = object.__setattr__


def unchecked[M: BaseModel](model: type[M], fields: dict[str, Any]) -> M:
    """`model_construct` for a dict of every field, in 0.5 µs against its 2.8. A test guards the slots."""
    made = model.__new__(model)
    _set(made, "__dict__", fields)
    _set(made, "__pydantic_fields_set__", set(fields))
    _set(made, "__pydantic_extra__", None)
    _set(made, "__pydantic_private__", None)
    return made
