"""The agent that turns a batch of events into recommendations and changed sessions."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from zlib import crc32

import numpy as np

from facetstream.agents.admission import Admitted, admit
from facetstream.counts.lessons import POSITION, Lessons
from facetstream.schemas.event import Event
from facetstream.serving.isolation import isolating
from facetstream.serving.learner import Learner
from facetstream.state.deletion import Deletion
from facetstream.state.session import Session
from facetstream.streams.dead_letters import DeadLetters, Rejected
from facetstream.streams.fetching import RecordsByPartition
from facetstream.streams.ownership import PartitionOwnership
from facetstream.streams.writing import MAX_MESSAGE_BYTES, Message

log = logging.getLogger(__name__)

Step = Callable[[Sequence[Event], Sequence[Session]], tuple[list[bytes | None], list[Lessons]]]
OnDelivered = Callable[[Sequence[Event], Sequence[bytes | None]], None]


class Recommend:
    def __init__(
        self,
        step: Step,
        dead_letters: DeadLetters,
        on_delivered: Sequence[OnDelivered],
        on_deleted: Sequence[Callable[[Deletion], None]],
        learner: Learner | None,
    ) -> None:
        self._step, self._dead_letters, self._on_delivered = step, dead_letters, on_delivered
        self._on_deleted, self._learner = on_deleted, learner
        self._known_good = Event(session_id="probe", timestamp=0, type="view", item_id="probe")

    def __call__(self, ownership: PartitionOwnership, runs: RecordsByPartition) -> None:
        batch, spans = Admitted(), {}
        for number, records in runs.items():
            first = len(batch.records)
            admit(records, ownership.partitions[number], batch)
            spans[number] = first, len(batch.records)
        answers = self._answer(batch)
        ownership.audiences = len({(event.market, event.locale) for event in batch.events}) or 1
        if batch.lessons and self._learner and not self._learner.refusal:
            _gather_lessons(batch, spans, ownership)

        topic, outputs = ownership.cluster.recommendations, defaultdict[int, list[Message]](list)
        partitions = ownership.layout.topics[topic].partitions
        alike = partitions == ownership.layout.topics[ownership.cluster.events].partitions
        for record, key, answer in zip(batch.records, batch.keys, answers, strict=True):
            if answer is None:
                continue
            if len(answer) > MAX_MESSAGE_BYTES:
                batch.rejected.append((record, Rejected("oversized", "its recommendation is too large")))
            else:
                outputs[record.partition if alike else crc32(key) % partitions].append((key, answer))
        for number, messages in outputs.items():
            ownership.outbox.put(topic, number, messages)
        ownership.outbox.put(
            ownership.cluster.dead_letters, 0, [self._dead_letters.letter(*one) for one in batch.rejected]
        )
        ownership.when_delivered += [
            partial(callback, batch.events, answers) for callback in self._on_delivered
        ]
        ownership.when_delivered += [
            partial(call, one) for one in batch.deletions for call in self._on_deleted
        ]

    def _answer(self, batch: Admitted) -> list[bytes | None]:
        """An event that fails is set aside, so that none can crash-loop a worker."""
        answers: list[bytes | None] = []
        for record, answer in zip(
            batch.records, isolating(partial(self._try, batch), list(range(len(batch.events)))), strict=True
        ):
            if isinstance(answer, Exception):
                # If this raises too, the fault is not the event's: stop, rather than set every event aside.
                self._step([self._known_good], [Session()])
                log.debug("The step failed.", exc_info=answer)
                batch.rejected.append((record, answer))
            answers.append(None if isinstance(answer, Exception) else answer)
        return answers

    def _try(self, batch: Admitted, positions: list[int]) -> list[bytes | None]:
        run = slice(positions[0], positions[-1] + 1)
        events, sessions = batch.events[run], batch.sessions[run]
        before = [session.saved() for session in sessions]
        try:
            answers, lessons = self._step(events, sessions)
        except Exception:
            for session, saved in zip(sessions, before, strict=True):
                session.restore(saved)
            raise
        batch.lessons += [one.at(np.arange(run.start, run.stop)) for one in lessons]
        if answers[-1]:
            self._known_good = events[-1]
        return answers


def _gather_lessons(
    batch: Admitted, spans: dict[int, tuple[int, int]], ownership: PartitionOwnership
) -> None:
    """`spans` has where each partition's events begin and end in the batch."""
    offsets = np.fromiter(map(attrgetter("offset"), batch.records), np.int64, len(batch.records))
    for table, item_ids in batch.lessons:
        for number, span in spans.items():
            if len(own := table[slice(*table[:, POSITION].searchsorted(span))]):
                base = ownership.partitions[number].position.base
                ownership.lessons[number].append(Lessons(own, item_ids).at(base + offsets))
