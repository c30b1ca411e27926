"""What it costs workers to share their lessons: `python -m benchmarks.sharing --catalog F --events F`.

A log's lessons go to a real broker in messages as large as a busy worker's. One learner then counts them all.
"""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Annotated

import numpy as np
import typer

from facetstream.catalog.catalog import Catalog
from facetstream.counts.counter import Counter, TrainedActivity
from facetstream.counts.lessons import Lessons
from facetstream.ranking.requests import RequestList
from facetstream.schemas.settings import Settings
from facetstream.serving.arms import Arms
from facetstream.serving.learner import Learner
from facetstream.serving.lessons import messages_of
from facetstream.sources.catalog import read_catalog
from facetstream.sources.events import events_of, read_events
from facetstream.sources.facets import choose_facets
from facetstream.state.session import DEFAULT_TTL, Session
from facetstream.streams.broker import LocalBroker
from facetstream.streams.cluster import Cluster, run
from facetstream.streams.lessons import all_entries
from facetstream.streams.topics import open_topics
from facetstream.streams.writing import open_writer

_TURNS = 4


def messages_from(frame, catalog: Catalog, per_message: int) -> list[bytes]:
    """The events are dealt out in turn, since a busy partition's next event is seldom of the same session."""
    listed, sessions = RequestList(catalog, lambda *_: [], DEFAULT_TTL), {}
    for position, event in enumerate(events_of(frame)):
        listed.take_in(event, sessions.setdefault(event.session_id, Session()), position)
    table, count = listed.lessons().table, len(frame) // per_message
    parts = (Lessons(table[first::count], catalog.item_ids) for first in range(count))
    offsets = np.arange(len(frame)) // count
    return [message for part in parts for message in messages_of(part.at(offsets))]


async def count_from_topic(cluster: Cluster, messages: list[bytes], catalog: Catalog) -> list[float]:
    """The seconds of CPU to fetch and count them: at a start, and then each time as many more come."""
    async with open_topics(cluster) as topics:
        await topics.ensure_lessons(Settings().learning)
    arm = SimpleNamespace(counter=Counter(TrainedActivity.none(), catalog))
    arm.counter.learn(Lessons.decode(messages[0]))  # Loads the kernels.
    arm.counter.start_over()
    learner, seconds = Learner(SimpleNamespace(settings=Settings(), arms=Arms(arm))), []
    async with open_writer(cluster) as writer:
        for turn in range(_TURNS):
            for number, message in enumerate(messages):
                await writer.write(cluster.lessons, 0, [(b"%032d:%d:0" % (number, turn), message)])
            started = time.process_time()
            await learner.catch_up(partial(all_entries, cluster))
            seconds.append(time.process_time() - started)
    assert arm.counter.learned
    return seconds


def main(
    catalog: Annotated[Path, typer.Option()],
    events: Annotated[Path, typer.Option()],
    length: Annotated[int, typer.Option(help="The most events, from the log's end.")] = 300_000,
    per_message: Annotated[int, typer.Option(help="A partition's events in a tenth of a second.")] = 139,
):
    products, frame = read_catalog(catalog), read_events([events]).frame.tail(length)
    known = Catalog.of(products, choose_facets(products, Settings().attributes).used)
    messages = messages_from(frame, known, per_message)
    with TemporaryDirectory() as folder, LocalBroker(Path(folder)) as broker:
        cluster = Cluster(broker.address)
        first, *later = run(count_from_topic(cluster, messages, known))
        size = sum(path.stat().st_size for path in Path(folder).glob(f"data/{cluster.lessons}-0/*.log"))
    print(f"{len(known) - 1:,} products, {len(frame):,} events")
    plain, stored = sum(map(len, messages)) / len(frame), size / _TURNS / len(frame)
    print(f"Bytes an event: {plain:.1f}, and in Kafka {stored:.1f}")
    starting, running = np.array([first, np.mean(later)]) / len(frame) * 1e6
    print(f"CPU an event, to fetch and count: {starting:.2f} µs at a start, {running:.2f} µs from then on")


if __name__ == "__main__":
    typer.run(main)
