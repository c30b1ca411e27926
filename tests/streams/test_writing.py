import random

import orjson
import pytest

from facetstream.schemas.event import Event
from facetstream.schemas.settings.kafka import KafkaSettings
from facetstream.state.session import now
from facetstream.streams.cluster import Cluster, run
from facetstream.streams.publishing import publish
from facetstream.streams.writing import open_writer
from tests.kafka import START, administer, produce, records, view


def test_more_than_a_broker_takes_at_once_arrives_whole_and_in_order(cluster):
    administer(cluster, lambda topics: topics.ensure(cluster.events))
    values = [random.Random(n).randbytes(100_000) for n in range(30)]

    async def write():
        async with open_writer(cluster) as writer:
            return await writer.write(cluster.events, 1, [(b"k", value) for value in values])

    assert run(write()) == 30
    assert [record.value for record in records(cluster, cluster.events)] == values


def test_a_log_is_published_where_other_producers_put_the_same_keys(cluster):
    messages = [view(f"s{n}", n) for n in range(40)]
    events = [Event.model_validate_json(value) for _, value in messages]
    assert publish([events[:15], [], events[15:]], cluster) == 40
    produce(cluster, messages)
    found = records(cluster, cluster.events, 80)
    assert len({(one.key, one.partition, orjson.loads(one.value)["item_id"]) for one in found}) == 40


def test_speed_keeps_the_gaps_but_waits_for_no_stray_date(cluster):
    times = ["1970-01-01T00:00:00Z", START, START + 60_000, "2999-01-01T00:00:00Z"]
    events = [Event.model_validate_json(view("a", n, timestamp=time)[1]) for n, time in enumerate(times)]
    began = now()
    publish([events], cluster, speed=100)
    found = records(cluster, cluster.events, 4)
    assert [Event.model_validate_json(record.value) for record in found] == events
    assert found[2].timestamp - began >= 599


@pytest.mark.parametrize(
    ("codec", "number"), [("none", 0), ("gzip", 1), ("snappy", 2), ("lz4", 3), ("zstd", 4)]
)
def test_batches_are_stored_with_the_chosen_compression(broker, cluster, codec, number):
    cluster = Cluster(cluster.address, cluster.prefix, KafkaSettings(compression=codec, partitions=1))
    publish([[Event.model_validate_json(view("a", n)[1]) for n in range(50)]], cluster)
    assert len(records(cluster, cluster.events)) == 50
    [segment] = (broker.folder / "data" / f"{cluster.events}-0").glob("*.log")
    assert segment.read_bytes()[22] & 7 == number
