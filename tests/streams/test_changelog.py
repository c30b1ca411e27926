import asyncio
from contextlib import AsyncExitStack

import pytest
from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete
from aiokafka.errors import ProducerFenced

from facetstream.state.partition import Partition
from facetstream.state.session import DAY, now
from facetstream.streams import aiokafka_internals, changelog, writing
from facetstream.streams.changelog import MustStartOver, fences_by_epoch, take_over
from facetstream.streams.cluster import run
from facetstream.streams.topics import open_topics
from facetstream.streams.writing import open_writer
from tests.kafka import administer, eventually, records


@pytest.fixture
def new_copy(cluster, tmp_path):
    """Makes what a worker with an empty folder has of a changelog with one partition."""
    # Only with `delete` may a test remove records, as retention would.
    settings = {"cleanup.policy": "compact,delete"}
    topic = administer(cluster, lambda topics: topics.create(cluster.changelog, 1, settings))
    administer(cluster, lambda topics: topics.ensure(cluster.lookups))
    return lambda name: {0: Partition(tmp_path / "sessions" / str(name), topic.id, DAY)}


@pytest.fixture(params=["by epoch", "by transactions"])
def by_epoch(request, cluster, new_copy, monkeypatch):
    """What the trial finds. A broker that sees unrelated producer ids stands for one without the fence."""
    if request.param == "by transactions":
        monkeypatch.setattr(aiokafka_internals, "write_as", lambda *_: None)
    found = run(fences_by_epoch(cluster))
    assert found == (request.param == "by epoch")
    return found


def values_of(cluster, key):
    return [record.value for record in records(cluster, cluster.changelog) if record.key == key]


def test_the_broker_refuses_an_earlier_owners_late_write(cluster, new_copy, by_epoch):
    async def hand_over():
        async with AsyncExitStack() as resources:
            earlier = (await take_over(cluster, new_copy(0), resources, by_epoch))[0]
            await earlier.write([(b"a", b"first")])
            later = (await take_over(cluster, second := new_copy(1), resources, by_epoch))[0]
            assert second[0].stored(b"a") == b"first"
            with pytest.raises(ProducerFenced):
                await earlier.write([(b"a", b"late")])
            await later.write([(b"a", b"second")])

    run(hand_over())
    assert eventually(lambda: values_of(cluster, b"a")[1:]) == [b"second"]


def test_of_claims_at_the_same_time_only_one_can_write(cluster, new_copy, by_epoch):
    async def race():
        async with AsyncExitStack() as resources:
            claims = (take_over(cluster, new_copy(n), resources, by_epoch) for n in range(4))
            ended = await asyncio.gather(*claims, return_exceptions=True)
            writes = (one[0].write([(b"a", b"mine")]) for one in ended if isinstance(one, dict))
            return await asyncio.gather(*writes, return_exceptions=True)

    assert sum(isinstance(result, int) for result in run(race())) == 1


@pytest.mark.parametrize("owners", [1, 2, 5])
def test_a_claim_that_retention_removed_locks_nobody_out(cluster, new_copy, owners):
    async def lose_the_claim():
        async with AsyncExitStack() as resources, open_topics(cluster) as topics:
            for number in range(owners):
                earlier = (await take_over(cluster, new_copy(number), resources))[0]
            end = await earlier.write([(b"a", b"kept")])
            await topics.admin.delete_records(
                {TopicPartition(cluster.changelog, 0): RecordsToDelete(end - 1)}
            )
            later = (await take_over(cluster, new_copy("empty"), resources))[0]
            await later.write([(b"a", b"new")])
            with pytest.raises(ProducerFenced):
                await earlier.write([(b"a", b"late")])

    run(lose_the_claim())
    assert values_of(cluster, b"a") == [b"kept", b"new"]


def test_an_owner_does_not_write_once_the_broker_may_have_forgotten_the_fence(cluster, new_copy, monkeypatch):
    async def write_under_the_first_epoch():
        async with open_writer(cluster, (changelog._FIRST_PRODUCER_ID, 0)) as writer:
            return await asyncio.gather(
                writer.write(cluster.changelog, 0, [(b"b", b"")]), return_exceptions=True
            )

    async def wake_days_later():
        async with AsyncExitStack() as resources:
            with monkeypatch.context() as earlier:
                for module in changelog, writing:
                    earlier.setattr(module, "now", lambda: now() - 2 * DAY)
                frozen = (await take_over(cluster, new_copy(0), resources))[0]
                await take_over(cluster, new_copy(1), resources)
            async with asyncio.timeout(90):
                while not isinstance((await write_under_the_first_epoch())[0], int):
                    await asyncio.sleep(0.1)
            with pytest.raises(MustStartOver):
                await frozen.write([(b"a", b"late")])

    run(wake_days_later())
    assert values_of(cluster, b"a") == []
