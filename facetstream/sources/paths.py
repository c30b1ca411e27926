"""Paths into records, such as `properties.products` or `event_params.ga_session_id.int_value`."""

import re
from collections.abc import Iterable
from typing import Any

from pydantic_core import from_json

from facetstream.schemas.text import squash
from facetstream.sources.remembered import remembered

_SCHEMA_VERSION = re.compile(r"([_ ]\d{1,3}){1,3}$")
# What BigQuery's export of GA4 and warehouses' JSON cells hold in place of nothing.
BLANKS = ("", "(not set)", "[]")

_NOTHING_YET: tuple[Any, ...] = (None, [], {}, [None], [{}])

keyword = remembered(squash)


@remembered
def key_of(column: str) -> str:
    """A column's name without its spelling, or the schema version that Snowplow appends."""
    if squash(column).startswith(("contexts", "unstructevent")):
        column = _SCHEMA_VERSION.sub("", column.strip())
    return squash(column)


def keyed(record: dict[str, Any]) -> dict[str, Any]:
    """The filled fields by key. Of two with one key, the first counts, unless it is an empty list."""
    fields: dict[str, Any] = {}
    for name, value in record.items():
        if value is not None and value not in BLANKS and fields.get(key := key_of(name)) in _NOTHING_YET:
            fields[key] = value
    return fields


def decoded(value: Any) -> Any:
    """Tables hold nested data as JSON inside a cell."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return from_json(value)
        except ValueError:
            pass
    return value


class Paths:
    """Where a field may be. The first path that is filled gives its value."""

    def __init__(self, paths: Iterable[str], blanks: tuple[Any, ...] = BLANKS) -> None:
        self.written, self._blanks = tuple(paths), blanks
        split = [path.split(".") for path in self.written]
        # A flattened export has the whole path as a column: `context.sessionId` as `context_session_id`.
        self._routes = [(key_of(".".join(steps)), key_of(steps[0]), steps[1:]) for steps in split]
        self.keys = {key for whole, first, _ in self._routes for key in (whole, first)}

    def find(self, record: dict[str, Any]) -> Any:
        """The value in a record from `keyed`, or None."""
        for whole, first, steps in self._routes:
            value = record.get(whole)
            if value is None and steps:
                value = record.get(first)
                for step in steps:
                    if value is None:
                        break
                    value = _step(value, step)
            if value is not None and value not in self._blanks:
                return value
        return None


def _step(value: Any, step: str) -> Any:
    if type(value) is dict:
        return value.get(step)
    value = decoded(value)
    if isinstance(value, list):
        if step.isdecimal():
            return value[int(step)] if int(step) < len(value) else None
        entries = [entry for entry in value if isinstance(entry, dict)]
        for entry in entries:
            if entry.get("key") == step or entry.get("name") == step:
                return entry.get("value")
        value = entries[0] if entries else None
    return value.get(step) if isinstance(value, dict) else None
