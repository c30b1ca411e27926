import pytest

from facetstream.streams.cluster import run
from facetstream.streams.reading import open_reader
from facetstream.streams.topics import open_topics
from facetstream.streams.writing import open_writer


@pytest.mark.parametrize("change", ["grown", "recreated"])
@pytest.mark.parametrize("skipped", [False, True])
def test_a_reader_starts_again_only_in_a_new_topic(cluster, change, skipped):
    """aiokafka forgets its offsets whenever a topic's partitions change, as they seem to in some restarts."""
    topic = cluster.catalog

    async def write(*values):
        async with open_writer(cluster) as writer:
            await writer.write(topic, 0, [(b"k", value) for value in values])

    async def read():
        async with open_topics(cluster) as topics:
            await topics.create(topic, 1)
            await write(b"old")
            async with open_reader(cluster, topic, wait_ms=20) as reader:
                runs = reader.forever()
                await (reader.skip_to_end() if skipped else anext(runs))
                if change == "grown":
                    await topics.grow(topic, 2)
                else:
                    await topics.admin.delete_topics([topic])
                    while await topics.describe(topic):
                        pass
                    await topics.create(topic, 2)
                await write(b"first", b"second")
                while len(reader.consumer.assignment()) < 2:
                    await reader.consumer._client.force_metadata_update()
                return [record.value for record in await anext(runs)]

    assert run(read()) == [b"first", b"second"]
