"""The events topic as a folder of Parquet files, which outlasts the topic's retention.

A file is named `TOPICID-PARTITION-END.parquet`, so the names say where the next export starts.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from aiokafka import ConsumerRecord

from facetstream.schemas.event import Event
from facetstream.schemas.visitors import stem_in, stems_of
from facetstream.state.deletion import Deletion
from facetstream.streams.cluster import Cluster
from facetstream.streams.dead_letters import Rejected, payload_of
from facetstream.streams.deleting import subject_of
from facetstream.streams.headers import DELETE, VISITOR
from facetstream.streams.reading import open_reader
from facetstream.streams.topics import open_topics

_ROWS_A_FILE = 200_000
_NAME = re.compile(r"([0-9a-f]+-[0-9]+)-([0-9]{19})\.parquet")
_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(
        ["event_id", "session_id", "visitor_id", "type", "item_id", "recommendation_id"], pl.String
    ),
    **dict.fromkeys(["parent_id", "order_id", "login", "market", "locale"], pl.String),
    "robot": pl.Boolean,
    "timestamp": pl.Int64,
    "amount": pl.Float64,
    "item_ids": pl.List(pl.String),
    "filters": pl.List(pl.Struct({"attribute": pl.String, "value": pl.String})),
}


@dataclass
class Exported:
    events: int = 0
    invalid: int = 0
    deletions: int = 0
    missed: int = 0
    """Messages that Kafka dropped between the last export and this one."""


async def export_events(cluster: Cluster, folder: Path) -> Exported:
    async with open_topics(cluster) as topics:
        topic = await topics.require(cluster.events, "Check --broker and --prefix.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    done, files = Exported(), _files(folder)
    for number in range(topic.partitions):
        series = f"{topic.id}-{number}"
        async with open_reader(cluster, cluster.events, [number], wait_ms=50) as reader:
            if series in files:
                [(place, (first, _))] = (await reader.bounds()).items()
                resume = max(files[series])
                done.missed += max(0, first - resume)
                reader.consumer.seek(place, max(first, resume))
            part = _Part(done)
            async for run in reader.until_end():
                part.add(run)
                if len(part.rows) >= _ROWS_A_FILE:
                    part.write(folder, series)
                    part = _Part(done)
            part.write(folder, series)
    return done


def prune(folder: Path, milliseconds: int) -> None:
    """Remove what was exported longer ago. A partition's last file is emptied, to keep its name."""
    for by_end in _files(folder).values():
        for end, path in by_end.items():
            if path.stat().st_mtime < time.time() - milliseconds / 1000:
                if end < max(by_end):
                    path.unlink()
                else:
                    _rewrite(path, pl.DataFrame.clear)


class _Part:
    """What goes into one file."""

    def __init__(self, done: Exported) -> None:
        self._done, self._end = done, 0
        self._deleted: set[Deletion] = set()
        self.rows: list[dict[str, Any]] = []

    def add(self, records: list[ConsumerRecord]) -> None:
        for record in records:
            self._end, headers = record.offset + 1, dict(record.headers)
            if DELETE in headers and (deletion := subject_of(record)):
                self._deleted.add(deletion)
                continue
            try:
                event = Event.model_validate_json(payload_of(record))
            except (ValueError, Rejected):
                self._done.invalid += 1
                continue
            row = event.model_dump() | {"timestamp": event.timestamp}
            self.rows.append(
                row | {"session_id": None, "visitor_id": event.session_id} if VISITOR in headers else row
            )

    def write(self, folder: Path, series: str) -> None:
        if not self._end:
            return
        frame = pl.DataFrame(self.rows, _SCHEMA).cast({"timestamp": pl.Datetime("ms", "UTC")})
        if self._deleted:
            # Before the new file, whose name would make the next export skip these deletions.
            for name, by_end in _files(folder).items():
                # This topic's other partitions get requests of their own, and an earlier topic's do not.
                if name == series or name.partition("-")[0] != series.partition("-")[0]:
                    for path in by_end.values():
                        _rewrite(path, self._without_deleted)
            frame = self._without_deleted(frame)
        _write_whole(frame, folder / f"{series}-{self._end:019}.parquet")
        self._done.events += len(frame)
        self._done.deletions += len(self._deleted)

    def _without_deleted(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Rows that name only a visitor are not yet cut into sessions, so all go with any one of them."""
        sessions = {deletion.id for deletion in self._deleted if not deletion.visitor}
        visitors = {stem for deletion in self._deleted for stem in deletion.stems}
        owners = visitors | set(map(stem_in, sessions))
        named, uncut = (frame[column].drop_nulls().unique() for column in ("session_id", "visitor_id"))
        gone = pl.col("session_id").is_in(
            [one for one in named if one in sessions or stem_in(one) in visitors]
        )
        gone |= pl.col("visitor_id").is_in([one for one in uncut if owners.intersection(stems_of(one))])
        return frame.filter(~gone.fill_null(False))


def _files(folder: Path) -> dict[str, dict[int, Path]]:
    """By topic and partition, then by end."""
    files = defaultdict[str, dict[int, Path]](dict)
    for path in folder.iterdir():
        if name := _NAME.fullmatch(path.name):
            files[name[1]][int(name[2])] = path
    return files


def _rewrite(path: Path, kept: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
    frame, stat = pl.read_parquet(path, glob=False), path.stat()
    if len(rest := kept(frame)) < len(frame):
        _write_whole(rest, path)
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def _write_whole(frame: pl.DataFrame, path: Path) -> None:
    draft = path.with_name(".draft")
    frame.write_parquet(draft)
    draft.replace(path)
