import pytest
from aiokafka.record.legacy_records import LegacyRecordBatchBuilder

from facetstream.streams import unpacking
from facetstream.streams.cluster import run
from facetstream.streams.reading import open_reader
from facetstream.streams.unpacking import OversizedBatch, fetch
from tests.kafka import administer, produce, produce_batch, records, view

LIMIT = 1 << 20


@pytest.fixture(autouse=True)
def small_limit(cluster, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", LIMIT)
    administer(cluster, lambda topics: topics.ensure(cluster.events))


def test_one_fetch_unpacks_little_more_than_the_limit_and_the_rest_follows(cluster):
    for number in range(24):
        produce_batch(cluster, [bytes(LIMIT // 4)], "zstd", number % 4)

    async def read():
        async with open_reader(cluster, cluster.events, range(4), wait_ms=20) as reader:
            fetches = []
            while sum(map(len, fetches)) < 24:
                runs = (await fetch(reader.consumer)).values()
                fetches.append([(record.partition, record.offset) for run in runs for record in run])
            return fetches

    fetches = run(read())
    assert max(map(len, fetches)) == 4
    assert sorted(one for fetched in fetches for one in fetched) == [
        (p, n) for p in range(4) for n in range(6)
    ]


@pytest.mark.parametrize("codec", [None, "gzip", "snappy", "lz4", "zstd"])
def test_many_tiny_messages_count_for_the_memory_that_they_take(cluster, codec):
    produce_batch(cluster, [b""] * 5000, codec)
    produce_batch(cluster, [b"x"] * 3000, codec)
    found = records(cluster, cluster.events, 3001)
    assert isinstance(found[0].value, OversizedBatch)
    assert [(record.offset, record.value) for record in found[1:]] == [(5000 + n, b"x") for n in range(3000)]


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_what_javas_codecs_packed_is_read(cluster, codec):
    """With this setting the broker packs each batch itself."""
    administer(cluster, lambda topics: topics.create(cluster.dead_letters, 1, {"compression.type": codec}))
    messages = [view("a", n) for n in range(2000)]
    produce(cluster, messages, cluster.dead_letters, max_batch_size=200_000)
    assert [(one.key, one.value) for one in records(cluster, cluster.dead_letters, 2000)] == messages


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize("size", [10, 2 * LIMIT])
def test_the_format_before_kafka_0_11_has_the_same_limit(version, size):
    builder = LegacyRecordBatchBuilder(version, compression_type=1, batch_size=1 << 30)
    builder.append(0, timestamp=0, key=None, value=bytes(size))
    batches = unpacking._Batches(bytes(builder.build()))

    async def unpack():
        unpacking._allowance.set(LIMIT)
        return [record.value for record in batches.next_batch()]

    assert run(unpack()) == [bytes(size) if size < LIMIT else OversizedBatch()]
