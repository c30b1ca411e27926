import json
import os

import pytest

from facetstream.operations.export import export_events, prune
from facetstream.schemas.errors import UserError
from facetstream.schemas.event import Event
from facetstream.sources.events import events_of, read_events
from facetstream.streams.cluster import run
from facetstream.streams.headers import DELETE, VISITOR
from facetstream.streams.writing import open_writer
from tests.kafka import administer, produce
from tests.serving.variants import START, event
from tests.web.client import facetstream


def messages(events):
    return [(one["session_id"].encode(), json.dumps(one).encode()) for one in events]


def test_exports_add_up_to_the_topic(cluster, tmp_path):
    with pytest.raises(UserError, match="no topic"):
        run(export_events(cluster, tmp_path))
    events = [event(f"00{number % 7}", number) for number in range(30)]
    events[3] |= {"type": "purchase", "amount": 9.5, "recommendation_id": "r1", "timestamp": START + 3001}
    events[4] |= {"type": "search", "item_id": None, "item_ids": ["a|b"], "filters": {"color": "Navy"}}
    events[5] |= {"type": "visit", "item_id": None}
    events[6] |= {"type": "cart_remove"}
    produce(cluster, [*messages(events[:20]), (b"x", b"{"), (b"x", None)])
    options = "--broker", cluster.address, "--prefix", cluster.prefix, "--out", tmp_path
    assert "Exported 20 events" in (said := facetstream("export", *options)) and "2 invalid" in said
    produce(cluster, messages(events[20:]))
    assert [run(export_events(cluster, tmp_path)).events for _ in range(2)] == [10, 0]
    assert events_of(read_events(tmp_path).frame) == [Event(**one) for one in events]

    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    prune(tmp_path, 1000)
    produce(cluster, messages([event("late", 40)]))
    run(export_events(cluster, tmp_path))
    assert read_events(tmp_path).frame["session_id"].to_list() == ["late"]


def test_visitors_are_cut_into_sessions_and_deleted_sessions_leave(cluster, tmp_path):
    def write(records):
        async def writing():
            async with open_writer(cluster) as writer:
                await writer.write(cluster.events, 0, records)
            await export_events(cluster, tmp_path)

        run(writing())
        return sorted(set(read_events(tmp_path).frame["session_id"]))

    administer(cluster, lambda topics: topics.ensure(cluster.events))
    visits = [(*one, [(VISITOR, b"")]) for one in messages([event("v", 0), event("v", 1), event("w", 0)])]
    names = write([*messages([event("a", 1), event("b", 1)]), *visits])
    assert names == ["a", "b", f"v:{START}", f"w:{START}"]
    deletions = [(name.encode(), b"", [(DELETE, b"")]) for name in ("a", "c", f"v:{START}")]
    assert write([*messages([event("c", 1)]), *deletions]) == ["b", f"w:{START}"]
    long = "x" * 250
    write(
        [
            *messages([event("5863", 1), event("w:17", 1), event("w:x:17", 1)]),
            (*messages([event(long, 1)])[0], [(VISITOR, b"")]),
        ]
    )
    visitors = [(name.encode(), None, [(DELETE, b""), (VISITOR, b"")]) for name in ("w ", long, "b")]
    assert write([(b"5863.0", None, [(DELETE, b"")]), *visitors]) == ["b", "w:x:17"]
