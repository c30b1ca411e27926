"""Where to go on reading, whatever an operator or the brokers have done to the topic meanwhile."""

import logging
from dataclasses import dataclass

from aiokafka import TopicPartition
from aiokafka.structs import OffsetAndMetadata

from facetstream.state.partition import Position
from facetstream.streams.aiokafka_internals import NO_TOPIC_ID

log = logging.getLogger(__name__)

# More than any partition's offset.
_LIFETIME = 1 << 44


@dataclass
class PartitionOffsets:
    """What Kafka says of a partition. Our commits carry the topic's id; an operator's carry nothing."""

    place: TopicPartition
    topic_id: str
    first: int
    end: int
    committed: OffsetAndMetadata | None

    def __str__(self) -> str:
        return f"Partition {self.place.partition} of {self.place.topic}"

    def committed_start(self) -> int:
        if self.committed and self.committed.metadata in ("", NO_TOPIC_ID, self.topic_id):
            return self._within(self.committed.offset)
        return self.first

    def resume(self, stored: Position | None) -> Position:
        """The stored position counts, since it is the one that agrees with the sessions."""
        if stored is None:
            return Position(self.topic_id, self.committed_start())
        base, start = stored.base, stored.next
        moved_to = self.committed.offset if self.committed and not self.committed.metadata else start
        # Version 0.1.0 also ran on brokers without ids, whose topics get one when they are upgraded.
        if stored.topic_id not in (self.topic_id, NO_TOPIC_ID):
            log.warning("%s was recreated. Its sessions go on with the new topic's events.", self)
            base, start = base + _LIFETIME, self.committed_start()
        elif moved_to < start:
            log.warning(
                "%s was rewound to offset %d, but the sessions have counted the events before %d, so the "
                "worker goes on from there. To answer them again, stop the workers, delete the sessions' "
                "changelog topic, and rewind.",
                *(self, moved_to, start),
            )
        elif moved_to > start:
            log.warning("%s: skipping offsets %d to %d, as the group was told to.", self, start, moved_to - 1)
            start = moved_to
        if start > self.end:
            base += _LIFETIME
        return Position(self.topic_id, self._within(start), base, stored.marks)

    def _within(self, offset: int) -> int:
        if offset < self.first:
            log.error(
                "%s: Kafka removed offsets %d to %d before they were read. Raise the topic's retention.",
                *(self, offset, self.first - 1),
            )
        if offset > self.end:
            log.error(
                "%s ends at offset %d, but was read up to %d: the brokers have lost events. Turn off "
                "unclean.leader.election.enable, and replicate the topic.",
                *(self, self.end, offset),
            )
        return min(max(offset, self.first), self.end)
