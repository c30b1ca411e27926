from base64 import b64decode
from zlib import crc32

import orjson
import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy

from facetstream.streams.cluster import run
from facetstream.streams.writing import MAX_MESSAGE_BYTES
from tests.kafka import (
    START,
    administer,
    answers,
    dead_letters,
    eventually,
    produce,
    produce_batch,
    records,
    sequences,
    view,
)

SECRET = "jane@example.com"


def test_each_view_is_answered_once_and_other_events_are_counted(cluster, start):
    produce(cluster, [view("a", 1), view("b", 2), view("a", 3, type="purchase"), view("a", 1), view("a", 4)])
    running, delivered = start(), []
    running.worker.on_delivered.append(lambda events, answers: delivered.extend(filter(None, answers)))
    assert sequences(cluster, 3) == {"a": [1, 3], "b": [1]}
    eventually(lambda: len(delivered) == 3 and running.worker.lag == 0)


def test_a_late_event_follows_arrival_in_sequence_and_time_in_history(cluster, start):
    produce(cluster, [view("a", 1), view("a", 3), view("a", 2)])
    start()
    last = answers(cluster, 3)["a"][-1]
    assert (last["sequence"], last["history"]) == (3, ["p1", "p2", "p3"])


def test_bad_messages_become_dead_letters_without_their_content(cluster, start, caplog):
    bad = [
        ((b"a", b"\xff\xfe" + SECRET.encode()), "invalid"),
        ((b"a", None), "invalid"),
        ((b"a", b"[" * 100_000), "invalid"),
        (view("a", 2, timestamp=SECRET), "invalid"),
        (view("a", 3, timestamp=1e30), "invalid"),
        (view("a", 4, type=SECRET), "invalid"),
        ((b"a", view("a", 5)[1].replace(b"p5", rb"\ud800")), "invalid"),
        (view("a", 6, padding=SECRET + "x" * MAX_MESSAGE_BYTES), "oversized"),
        ((SECRET.encode(), view("a", 7)[1]), "wrong_key"),
        ((b"\xffposition", view("a", 8)[1]), "wrong_key"),
        ((None, view("a", 9)[1]), "wrong_key"),
        (view("a", 10, item_id="poison"), "failed"),
    ]
    produce(cluster, [view("a", 1), *(message for message, _ in bad), view("a", 11)], partition=2)
    running = start()
    letters = sorted(dead_letters(cluster, len(bad)), key=lambda letter: letter["offset"])
    assert [(one["topic"], one["partition"], one["offset"], one["kind"]) for one in letters] == [
        (cluster.events, 2, offset, kind) for offset, (_, kind) in enumerate(bad, 1)
    ]
    assert [answer["history"] for answer in answers(cluster, 2)["a"]] == [["p1"], ["p1", "p11"]]
    assert SECRET not in str(letters) + caplog.text
    assert not any("payload" in letter or "key" in letter for letter in letters)
    assert "--source" in caplog.text
    assert running.worker.dead_letters == {"invalid": 7, "oversized": 1, "wrong_key": 3, "failed": 1}


def test_a_dead_letter_holds_the_payload_when_asked(cluster, start):
    produce(cluster, [(b"a", b"\xffnot JSON")])
    start(kafka={"dead_letter_payloads": True})
    [letter] = dead_letters(cluster, 1)
    assert (b64decode(letter["key"]), b64decode(letter["payload"])) == (b"a", b"\xffnot JSON")


def test_a_broken_model_stops_the_worker_and_sets_no_event_aside(cluster, start):
    running = start().ready()
    running.service.broken = True
    produce(cluster, [view("a", 1), view("a", 2)])
    assert isinstance(running.failure(), ArithmeticError)
    start()
    assert sequences(cluster, 2) == {"a": [1, 2]}
    assert dead_letters(cluster) == []


def test_any_key_hash_and_any_compression_works(cluster, start):
    for number, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        messages = [view(f"s{n}", number) for n in range(20)]
        produce(
            cluster, messages, compression_type=codec, partitioner=lambda key, all, _: crc32(key) % len(all)
        )
    start()
    assert sequences(cluster, 80) == {f"s{n}": [1, 2, 3, 4] for n in range(20)}


def test_a_header_name_that_is_not_text_stops_nothing(cluster, start, monkeypatch):
    for module in "message_accumulator", "producer":
        monkeypatch.setattr(
            f"aiokafka.producer.{module}.DefaultRecordBatchBuilder", _DefaultRecordBatchBuilderPy
        )

    class Binary(str):
        def encode(self, *_):
            return b"\xff\xfe"

    async def send():
        async with AIOKafkaProducer(**cluster.options, linger_ms=50) as producer:
            for number, headers in enumerate([[], [(Binary(), b"")], []]):
                await producer.send(cluster.events, *reversed(view("a", number)), headers=headers)

    start().ready()
    run(send())
    assert sequences(cluster, 3) == {"a": [1, 2, 3]}
    assert [len(record.headers) for record in records(cluster, cluster.events)] == [0, 1, 0]


@pytest.mark.parametrize("codec", ["gzip", "lz4", "zstd"])
def test_a_batch_that_unpacks_beyond_the_limit_is_one_dead_letter(cluster, start, codec):
    produce(cluster, [view("a", 1)], partition=0)
    produce_batch(cluster, [bytes(1 << 20)] * 70, codec)
    produce(cluster, [view("a", 2)], partition=0)
    start()
    assert sequences(cluster, 2) == {"a": [1, 2]}
    [letter] = dead_letters(cluster, 1)
    assert (letter["kind"], letter["offset"]) == ("oversized", 70) and "64 MiB" in letter["reason"]


def test_only_committed_transactions_count(cluster, start):
    running = start().ready()

    async def transact():
        async with AIOKafkaProducer(**cluster.options, transactional_id=cluster.prefix) as producer:
            for number in 1, 2, 3, 4:
                await producer.begin_transaction()
                await producer.send_and_wait(cluster.events, *reversed(view("a", number)))
                await (producer.commit_transaction() if number % 2 else producer.abort_transaction())

    run(transact())
    assert [answer["history"] for answer in answers(cluster, 2)["a"]] == [["p1"], ["p1", "p3"]]
    eventually(lambda: running.worker.lag == 0)


@pytest.mark.parametrize("partitions", [1, 7])
def test_answers_use_the_partitions_that_their_topic_has(cluster, start, partitions):
    administer(cluster, lambda topics: topics.create(cluster.recommendations, partitions))
    produce(cluster, [view(f"s{n % 50}", n) for n in range(100)])
    start()
    found = records(cluster, cluster.recommendations, 100)
    assert {record.partition for record in found} == set(range(partitions))
    assert len({(record.key, record.partition) for record in found}) == 50


def test_a_bot_costs_one_capped_value_and_starves_no_other_partition(cluster, start):
    produce(
        cluster, [view("bot", n, type="purchase") for n in range(20_000)] + [view("bot", 20_000)], partition=0
    )
    produce(cluster, [view("shopper", 1, timestamp=START)], partition=1)
    running, order = start(), []
    running.worker.on_delivered.append(lambda events, _: order.extend(event.session_id for event in events))
    assert sequences(cluster, 2) == {"bot": [20_001], "shopper": [1]}
    assert eventually(lambda: "shopper" in order) and order.index("shopper") < 10_000
    assert len(orjson.dumps(running.lookup("bot").entries)) < 5000  # Its last 50, and 50 that it bought.
