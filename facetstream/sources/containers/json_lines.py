"""JSON Lines: one object a line."""

from collections.abc import Iterator
from pathlib import Path

from pydantic_core import from_json

from facetstream.sources.containers.batch import Batch, Record
from facetstream.sources.containers.streams import line_batches, line_blocks
from facetstream.sources.report import BadRecord, Report


def json_record(text: str | bytes) -> Record:
    try:
        # Unlike orjson it keeps every digit of a long id, and takes the NaN that Python writes.
        record = from_json(text)
    except ValueError:
        raise BadRecord("not one whole JSON object on a line, or nested more than 200 deep") from None
    if not isinstance(record, dict):
        raise BadRecord("not a JSON object; write one object a line, with no array around them")
    return record


def json_batches(path: Path, report: Report) -> Iterator[Batch]:
    return line_batches(line_blocks(path, report), json_record, report)
