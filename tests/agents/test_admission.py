"""A crash can leave any first part of a checkpoint in the changelog."""

import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from aiokafka import ConsumerRecord
from hypothesis import given, settings
from hypothesis import strategies as st

from facetstream.agents.admission import Admitted, admit
from facetstream.sources.messages import IDLE
from facetstream.state.codec import VISIT, decode, decode_visit
from facetstream.state.deletion import Deletion
from facetstream.state.partition import Partition
from facetstream.state.session import DAY
from facetstream.streams.headers import DELETE, VISITOR
from tests.kafka import START, view


def record(offset, who, what):
    key, value = view(who, offset, timestamp=START + offset * IDLE // 3)
    headers = [(name, b"") for name in what]
    return ConsumerRecord("t", 0, offset, 0, 0, key, value, None, 0, 0, headers)


def take_in(partition, records):
    batch, answers = Admitted(), set()
    admit(records, partition, batch)
    for event, session in zip(batch.events, batch.sessions, strict=True):
        # No event id and no time, so that only offsets can tell a repeat.
        session.add([None, session.sequence, "view", event.item_id], DAY)
        answers.add((event.session_id, event.event_id, session.sequence))
    return answers


def finish(partition):
    partition.apply(partition.snapshot(), 0, complete=True)
    return {
        key: (decode if key < VISIT else decode_visit)(value) for key, value in partition.database.sessions()
    }


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.sampled_from("abc"),
            st.sampled_from([[], [], [VISITOR], [VISITOR], [DELETE], [DELETE, VISITOR]]),
        ),
        max_size=30,
    ),
    st.integers(0, 30),
    st.integers(0, 12),
)
def test_a_restore_from_part_of_a_checkpoint_ends_in_the_same_sessions(log, first, written):
    records = [record(offset, *one) for offset, one in enumerate(log)]
    with tempfile.TemporaryDirectory() as folder:
        owner, successor = (Partition(Path(folder, "sessions", name), "changelog", DAY) for name in "01")
        with closing(owner.database), closing(successor.database):
            take_in(owner, records[:first])
            whole = owner.snapshot()
            for partition in owner, successor:
                partition.apply(whole, 0, complete=True)
            answers = take_in(owner, records[first:])
            changes = owner.snapshot()
            owner.apply(changes, 0, complete=True)
            successor.apply(part := changes[:-1][:written], 0, complete=True)
            repeated = take_in(successor, records[first:])
            assert finish(successor) == finish(owner)
            deleted = [Deletion.of_key(key) for key, value in part if value is None]
            assert {one for one in repeated if not any(d.covers(one[0].encode()) for d in deleted)} <= answers


@pytest.mark.parametrize("saved", range(6))
def test_deleting_a_visitor_takes_what_came_before_and_nothing_after(tmp_path, saved):
    steps = {0: [VISITOR], 9: [VISITOR], 10: [], 11: [DELETE, VISITOR], 12: [VISITOR]}
    records = [record(offset, "5863.0", what) for offset, what in steps.items()]
    partition = Partition(tmp_path / "0", "changelog", DAY)
    with closing(partition.database):
        take_in(partition, records[:saved])
        finish(partition)
        take_in(partition, records[saved:])
        assert list(finish(partition)) == [b"5863", b"5863:%d" % (START + 4 * IDLE), VISIT + b"5863"]
