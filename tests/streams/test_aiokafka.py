"""Why we lean on aiokafka's insides. When one of these fails, the code that it names can go."""

import inspect

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder


def batch_of(value, headers=(), codec=0):
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 1 << 30)
    builder.append(0, timestamp=0, key=None, value=value, headers=list(headers))
    return bytes(builder.build())


def test_describe_is_needed_since_it_reads_no_topic_ids():
    assert max(version.API_VERSION for version in MetadataRequest._CLASSES) < 10


def test_write_as_is_needed_since_a_producer_takes_no_id():
    assert not [name for name in inspect.signature(AIOKafkaProducer).parameters if "producer_id" in name]


def test_unpacking_is_needed_since_it_has_no_limit():
    assert not [name for name in inspect.signature(AIOKafkaConsumer).parameters if "compress" in name]
    packed = batch_of(bytes(20 << 20), codec=4)
    assert len(next(iter(DefaultRecordBatch(packed))).value) > 20_000 * len(packed)


def test_unpacking_is_needed_since_it_stops_at_a_header_name_that_is_not_text():
    with pytest.raises(UnicodeDecodeError):
        list(DefaultRecordBatch(batch_of(b"", [("name", b"")]).replace(b"name", b"\xff" * 4)))
