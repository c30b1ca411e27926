"""Pairs of related products, which may stand in for a log."""

from dataclasses import dataclass
from typing import get_args

import polars as pl

from facetstream.schemas.product import Relation
from facetstream.schemas.text import required_id, squash
from facetstream.sources.containers import Source, batches
from facetstream.sources.containers.batch import Record
from facetstream.sources.paths import key_of, keyed, keyword
from facetstream.sources.report import BadRecord, Report, checked

_SCHEMA = pl.Schema(dict.fromkeys(["item_id", "other_id", "relation"], pl.String()))
NO_PAIRS = pl.DataFrame(schema=_SCHEMA)
_RELATIONS: dict[str, str] = {squash(relation): relation for relation in get_args(Relation)}
_NAMES = ", ".join(_RELATIONS.values())


@dataclass
class PairTable:
    frame: pl.DataFrame
    """item_id, other_id and relation, each pair once, in the file's order."""
    report: Report


def read_pairs(source: Source) -> PairTable:
    report = Report()
    frames = [NO_PAIRS]
    for batch in batches(source, set(map(key_of, _SCHEMA)), report):
        pairs = []
        for line, record in batch.records():
            try:
                pairs.append(_pair(keyed(record)))
            except BadRecord as error:
                report.drop(str(error), line)
        frames.append(pl.DataFrame(pairs, _SCHEMA, orient="row"))
    every = pl.concat(frames)
    frame = every.unique(maintain_order=True)
    if not len(frame):
        raise report.nothing_usable("pairs", f"Its columns should be {', '.join(_SCHEMA)}.")
    if repeats := len(every) - len(frame):
        report.note(f"{repeats:,} repeated pairs count once")
    report.kept = len(frame)
    return PairTable(frame, report)


def _pair(record: Record) -> tuple[str, str, str]:
    item_id, other_id = (
        checked(name, required_id, record.get(key_of(name))) for name in ("item_id", "other_id")
    )
    if not (relation := _RELATIONS.get(keyword(str(record.get("relation"))))):
        raise BadRecord(f"relation should be one of {_NAMES}")
    if item_id == other_id:
        raise BadRecord("a product paired with itself")
    return item_id, other_id, relation
