"""Confluent's own serialisers write the messages, and register their schemas with a small stand-in."""

import sys
from base64 import b64encode
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit
from uuid import UUID

import orjson
import pytest
from aiokafka import ConsumerRecord
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry import header_schema_id_serializer as in_header
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pool, message_factory, text_format, timestamp_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.kafka import KafkaSettings
from facetstream.sources.messages import MessageReader
from facetstream.streams.dead_letters import Rejected
from facetstream.streams.registry import SchemaRegistry
from tests.kafka import (
    PASSWORD,
    START,
    administer,
    answers,
    dead_letters,
    eventually,
    json_server,
    produce,
    records,
)

WHEN = datetime.fromtimestamp(START / 1000, UTC)
BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}
PRICE = {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}
PRODUCT = {
    "type": "record",
    "name": "shop.Product",
    "fields": [{"name": "sku", "type": "string"}, {"name": "price", "type": PRICE}],
}
CLICK = {
    "type": "record",
    "name": "shop.Click",
    "fields": [
        {"name": "session_id", "type": ["null", "string"]},
        {"name": "timestamp", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "type", "type": {"type": "enum", "name": "Kind", "symbols": ["VIEW", "CART"]}},
        {"name": "product", "type": "shop.Product"},
    ],
}
PROTO_FILES = [
    """name: "product.proto" package: "shop" syntax: "proto3"
    message_type { name: "Product" field { name: "sku" number: 1 type: TYPE_STRING } }""",
    """name: "click.proto" package: "shop" syntax: "proto3"
    dependency: ["product.proto", "google/protobuf/timestamp.proto"]
    message_type { name: "Other" }
    message_type { name: "Page" nested_type {
        name: "Click"
        enum_type { name: "Kind" value { name: "VIEW" number: 0 } value { name: "CART" number: 1 } }
        field { name: "session_id" number: 1 type: TYPE_STRING }
        field { name: "timestamp" number: 2 type_name: ".google.protobuf.Timestamp" }
        field { name: "type" number: 3 type_name: "Kind" }
        field { name: "product" number: 4 type_name: ".shop.Product" }
        field { name: "event_id" number: 5 type: TYPE_STRING }
    } }""",
]


@pytest.fixture
def registry():
    """Set `status` to make it fail."""
    state, stored = SimpleNamespace(status=200), []

    def answer(request, body):
        url = urlsplit(request.path)
        _, first, second, *rest = map(unquote, url.path.split("/"))
        if request.headers["Authorization"] != f"Basic {b64encode(f'shop:{PASSWORD}'.encode()).decode()}":
            return 401, {"error_code": 401}
        if state.status != 200:
            return state.status, {}
        if body and rest:
            number = len(stored) + 1
            names = {"subject": second, "version": 1, "id": number, "guid": str(UUID(int=number))}
            stored.append(orjson.loads(body) | names)
        wanted = {"ids": "id", "guids": "guid"}.get(second) if first == "schemas" else "subject"
        for one in stored:
            if str(one[wanted]) == (second if wanted == "subject" else rest[0]):
                as_text = one.get("schemaType") == "PROTOBUF" and "format" not in parse_qs(url.query)
                return 200, one | ({"schema": 'syntax = "proto3";'} if as_text and not body else {})
        return 404, {"error_code": 40403}

    with json_server(answer) as url:
        state.client = SchemaRegistryClient({"url": url, "basic.auth.user.info": f"shop:{PASSWORD}"})
        state.settings = {"registry_url": url, "registry_username": "shop", "registry_password": PASSWORD}
        yield state


def context(topic):
    return SerializationContext(topic, MessageField.VALUE, [])


def avro(registry, sku, where=None, **options):
    registry.client.register_schema("product", Schema(orjson.dumps(PRODUCT).decode(), "AVRO"))
    schema = Schema(orjson.dumps(CLICK).decode(), "AVRO", [SchemaReference("shop.Product", "product", 1)])
    product = {"sku": sku, "price": Decimal("9.50")}
    click = {"session_id": "a", "timestamp": WHEN, "type": "VIEW", "product": product}
    return AvroSerializer(registry.client, schema, conf=BY_TOPIC | options)(click, where or context("avro"))


def protobuf(registry, sku, where=None, **options):
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    for text in PROTO_FILES:
        pool.Add(text_format.Parse(text, FileDescriptorProto()))
    kind = message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Page.Click"))
    click = kind(session_id="a", timestamp={"seconds": START // 1000}, product={"sku": sku})
    return ProtobufSerializer(kind, registry.client, BY_TOPIC | options)(click, where or context("protobuf"))


def json(registry, sku):
    number = registry.client.register_schema("json", Schema('{"type": "object"}', "JSON"))
    click = {"session_id": "a", "timestamp": START, "type": "view", "product": {"sku": sku}}
    return b"\0" + number.to_bytes(4) + orjson.dumps(click)


@pytest.fixture
def take_in(cluster, start):
    def take_in(values, settings):
        source = f"{cluster.prefix}-shop"
        administer(cluster, lambda topics: topics.create(source, 1))
        produce(cluster, [(None, value) for value in values], source)
        reader = MessageReader("plain", {"item_id": "product.sku"})
        return start(source=source, reader=reader, kafka=settings)

    return take_in


def read(registry, value, headers=()):
    record = ConsumerRecord("t", 0, 0, 0, 0, None, value, None, 0, 0, headers)
    schemas = SchemaRegistry(KafkaSettings(**registry.settings))
    schemas.load(schemas.missing([record]))
    return orjson.loads(schemas.json_of(record))


def test_avro_protobuf_and_json_are_read_from_one_topic(cluster, registry, take_in):
    good = [avro(registry, "p1"), protobuf(registry, "p2"), json(registry, "p3"), json(registry, "p4")[5:]]
    bad = [good[0][:-3], good[1][:-1], b"\0\0\0\1\0" + good[0][5:], b"\0"]
    take_in([*bad, *good], registry.settings).ready()
    assert answers(cluster, 4)["a"][-1]["history"] == ["p1", "p2", "p3", "p4"]
    assert {orjson.loads(one.value)["timestamp"] for one in records(cluster, cluster.events)} == {START}
    reasons = [letter["reason"] for letter in dead_letters(cluster, 4)]
    assert ["does not fit" in reason for reason in reasons] == [True, True, False, False]
    assert "no usable schema 256" in reasons[2]


@pytest.mark.parametrize("serialised", [avro, protobuf])
def test_the_schemas_id_may_be_in_a_header(registry, serialised):
    value = serialised(registry, "p1", where := context("t"), **{"schema.id.serializer": in_header})
    assert read(registry, value, where.headers)["product"]["sku"] == "p1"


def test_messages_wait_while_the_registry_is_away(cluster, registry, take_in, caplog):
    value, registry.status = avro(registry, "p1"), 503
    running = take_in([value], registry.settings)
    eventually(lambda: "Schema Registry answers with status 503" in caplog.text)
    assert not running.worker.ready
    registry.status = 200
    assert answers(cluster, 1)["a"][0]["history"] == ["p1"]
    assert dead_letters(cluster) == [] and caplog.text.count("WARNING") == 1


@pytest.mark.parametrize(("password", "status"), [("wr0ng", 200), (PASSWORD, 404)])
def test_a_wrong_password_or_url_stops_the_worker_and_sets_nothing_aside(
    cluster, registry, take_in, password, status
):
    value, registry.status = avro(registry, "p1"), status
    error = take_in([value], registry.settings | {"registry_password": password}).failure()
    assert isinstance(error, UserError) and "kafka.registry_url" in str(error) and password not in str(error)
    assert dead_letters(cluster) == []


def test_without_a_registry_json_is_read_and_the_others_name_the_setting(cluster, registry, take_in):
    take_in([avro(registry, "p1"), protobuf(registry, "p2"), json(registry, "p3")], {})
    assert answers(cluster, 1)["a"][0]["history"] == ["p3"]
    assert ["kafka.registry_url" in letter["reason"] for letter in dead_letters(cluster, 2)] == [True, True]


@pytest.mark.parametrize("value", [b"\0" + b"\xff" * 20, b"\1" * 20])
def test_an_id_that_the_registry_has_no_path_for_stops_no_worker(registry, value):
    registry.status = 404
    with pytest.raises(Rejected, match="no usable schema"):
        read(registry, value)


def test_a_missing_extra_is_named(registry, monkeypatch):
    monkeypatch.setitem(sys.modules, "facetstream.streams.registry_schemas", None)
    with pytest.raises(UserError, match=r"\[registry\]"):
        SchemaRegistry(KafkaSettings(**registry.settings))


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (["null", "Node"], b"\2" * 500_000 + b"\0"),
        ({"type": "array", "items": "null"}, b"\xfe" * 7 + b"\1\0"),
    ],
    ids=["nested", "endless"],
)
def test_avro_that_would_unfold_without_bound_is_rejected(registry, kind, body):
    node = {"type": "record", "name": "Node", "fields": [{"name": "next", "type": kind}]}
    number = registry.client.register_schema("node", Schema(orjson.dumps(node).decode(), "AVRO"))
    with pytest.raises(Rejected, match="does not fit"):
        read(registry, b"\0" + number.to_bytes(4) + body)
