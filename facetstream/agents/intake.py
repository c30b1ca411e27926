"""The agent that forwards a shop's own topic to the events topic, keyed by session."""

import asyncio
from collections import defaultdict
from itertools import chain

from aiokafka import ConsumerRecord

from facetstream.sources.messages import MessageReader, Visits
from facetstream.streams.cluster import Unreachable
from facetstream.streams.dead_letters import DeadLetters, Rejected
from facetstream.streams.fetching import FetchedRecords, RecordsByPartition
from facetstream.streams.headers import ORIGIN, VISITOR
from facetstream.streams.outage import Outage
from facetstream.streams.ownership import PartitionOwnership
from facetstream.streams.registry import SchemaRegistry
from facetstream.streams.writing import MAX_MESSAGE_BYTES, Headers, Message, partition_for

_MAX_EVENTS = 10_000


class Intake:
    """After a crash it forwards some messages again. Their origin lets the other agent drop them."""

    def __init__(self, reader: MessageReader, registry: SchemaRegistry, dead_letters: DeadLetters) -> None:
        self._reader, self._registry, self._dead_letters = reader, registry, dead_letters
        self.registry_outage = Outage()

    async def load_schemas(self, fetched: FetchedRecords) -> None:
        """While the registry is away the messages wait, since none of them is at fault."""
        missing = self._registry.missing(chain(*fetched.runs.values()))
        while missing and fetched.fetcher.open:
            try:
                await asyncio.to_thread(self._registry.load, missing)
                break
            except Unreachable as error:
                self.registry_outage.interrupted(error)
                await asyncio.sleep(1)
        self.registry_outage.ended()

    def __call__(self, ownership: PartitionOwnership, runs: RecordsByPartition) -> None:
        partitions = ownership.layout.topics[ownership.cluster.events].partitions
        forwarded, letters = defaultdict[int, list[Message]](list), []
        for number, records in runs.items():
            source = f"{ownership.layout.topics[records[0].topic].id}:{number}"
            for record in records:
                try:
                    messages = self._messages(record, source)
                except Exception as error:
                    letters.append(self._dead_letters.letter(record, error))
                    continue
                for message in messages:
                    forwarded[partition_for(message[0], partitions)].append(message)
        for number, outgoing in forwarded.items():
            ownership.outbox.put(ownership.cluster.events, number, outgoing)
        ownership.outbox.put(ownership.cluster.dead_letters, 0, letters)

    def _messages(self, record: ConsumerRecord, source: str) -> list[tuple[bytes, bytes, Headers]]:
        # A visitor's messages may reach several workers here, so their sessions are cut after forwarding.
        visits: Visits = {}
        events = self._reader.read(self._registry.json_of(record), visits)
        if len(events) > _MAX_EVENTS:
            raise Rejected("oversized", f"the message holds more than {_MAX_EVENTS} events")
        messages = []
        for index, event in enumerate(events):
            headers = [(ORIGIN, f"{source} {record.offset * _MAX_EVENTS + index}".encode())]
            if visits:
                [event.session_id] = visits
                headers.append((VISITOR, b""))
            if len(value := event.model_dump_json(exclude_none=True).encode()) > MAX_MESSAGE_BYTES:
                raise Rejected("oversized", f"an event in it has more than {MAX_MESSAGE_BYTES} bytes")
            messages.append((event.session_id.encode(), value, headers))
        return messages
