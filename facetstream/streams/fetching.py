"""Fetching for the agents: only when they are idle, so a backlog stays in Kafka and never in memory."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from facetstream.streams import unpacking
from facetstream.streams.faust_internals import App

RecordsByPartition = dict[int, list[ConsumerRecord]]


@dataclass
class FetchedRecords:
    """What one fetch brought from one topic."""

    fetcher: "Fetcher"
    topic: str
    runs: RecordsByPartition
    positions: dict[int, int]
    """Where each partition goes on. Transactions leave offsets that no record has."""

    @property
    def partition(self) -> TopicPartition:
        return TopicPartition(self.topic, next(iter(self.positions)))

    def batches(self, size: int) -> Iterator[RecordsByPartition]:
        """Each takes an equal share of every partition, so that a flood on one starves no other."""
        start, runs = 0, self.runs
        while runs:
            end = start + max(1, size // len(runs))
            yield {number: run[start:end] for number, run in runs.items()}
            start, runs = end, {number: run for number, run in runs.items() if len(run) > end}


class Fetcher:
    """Every record from the given offsets on, in order. The next fetch waits for each topic's `done`."""

    def __init__(self, app: App, starts: Mapping[TopicPartition, int]) -> None:
        self._app = app
        self.fetched = dict(starts)
        self.ends = dict(starts)
        self._sought = False
        self._handed_out = 0
        self._idle = asyncio.Event()
        self._idle.set()
        self.open = True

    async def fetch(self) -> list[FetchedRecords]:
        await self._idle.wait()
        fetches = await self._app.with_consumer(self._fetch) if self.open else []
        if not (fetches and self.open):
            return []
        self._handed_out = len(fetches)
        self._idle.clear()
        return fetches

    async def _fetch(self, consumer: AIOKafkaConsumer) -> list[FetchedRecords]:
        if not self._sought:
            self._sought = True
            for place, offset in self.fetched.items():
                consumer.seek(place, offset)
        records = await unpacking.fetch(consumer)
        fetches: dict[str, FetchedRecords] = {}
        # Empty after a rebalance during the wait, when the consumer's positions are no longer ours.
        for place, before in self.fetched.items() if self.open else ():
            position = self.fetched[place] = await consumer.position(place)
            self.ends[place] = max(position, consumer.last_stable_offset(place) or 0)
            if position != before:
                fetched = fetches.setdefault(place.topic, FetchedRecords(self, place.topic, {}, {}))
                fetched.positions[place.partition] = position
                if place in records:
                    fetched.runs[place.partition] = records[place]
        return list(fetches.values())

    def done(self) -> None:
        self._handed_out -= 1
        if not self._handed_out:
            self._idle.set()

    def close(self) -> None:
        self.open = False
        self._idle.set()
