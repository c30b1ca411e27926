"""What aiokafka has no public way to do: topic ids, a producer id of our choice, and stopping at once."""

import asyncio
from io import BytesIO
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, errors
from aiokafka.client import AIOKafkaClient
from aiokafka.protocol.abstract import AbstractType
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Schema

from facetstream.schemas.errors import UserError

NO_TOPIC_ID = "0" * 32
_NEEDS_IDS = (
    "The broker gives its topics no ids, so a recreated topic's events would be lost as repeats. "
    "facetstream needs Kafka 2.8 or newer, with an inter.broker.protocol.version of at least 2.8."
)


class Topic(NamedTuple):
    id: str
    """Differs after the topic is deleted and made again."""
    partitions: int


class _Uuid(AbstractType[str]):  # type: ignore[misc]
    @classmethod
    def encode(cls, value: str) -> bytes:
        return bytes.fromhex(value)

    @classmethod
    def decode(cls, data: BytesIO) -> str:
        return data.read(16).hex()


def _record(**fields: Any) -> Schema:
    return Schema(*fields.items(), tagged_fields=())


_TEXT, _NODES = CompactString("utf-8"), CompactArray(Int32)
_PARTITION = _record(
    error=Int16, index=Int32, leader=Int32, epoch=Int32, all=_NODES, synced=_NODES, down=_NODES
)
_TOPIC = _record(
    error=Int16, name=_TEXT, id=_Uuid, internal=Boolean, partitions=CompactArray(_PARTITION), rights=Int32
)


class _MetadataResponse(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 11
    SCHEMA = _record(
        throttle=Int32,
        brokers=CompactArray(_record(node=Int32, host=_TEXT, port=Int32, rack=_TEXT)),
        cluster=_TEXT,
        controller=Int32,
        topics=CompactArray(_TOPIC),
    )


class _MetadataStruct(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, RESPONSE_TYPE = 3, 11, _MetadataResponse
    SCHEMA = _record(topics=CompactArray(_record(id=_Uuid, name=_TEXT)), create=Boolean, rights=Boolean)


class _MetadataRequest(Request[_MetadataStruct]):  # type: ignore[misc]
    API_KEY = 3

    def __init__(self, names: list[str]) -> None:
        self._names = names

    def build(self, struct: Any) -> Any:
        return struct([(NO_TOPIC_ID, name) for name in self._names], False, False)


def client_of(admin_or_consumer: Any) -> AIOKafkaClient:
    return admin_or_consumer._client


def send_again_when_closed(client: AIOKafkaClient) -> None:
    """A broker closes a connection whose login has expired, and aiokafka does not renew a login in time.

    Its consumers and producers then connect and send again. This makes every request do so.
    """
    send = client.send

    async def send_twice(*args: Any, **options: Any) -> Any:
        try:
            return await send(*args, **options)
        except errors.KafkaConnectionError:
            return await send(*args, **options)

    client.send = send_twice


async def describe(client: AIOKafkaClient, names: list[str]) -> dict[str, Topic]:
    """Those of the topics that exist, from the first broker that answers. Creates none."""
    for broker in sorted(client.cluster.brokers()):
        try:
            response = await client.send(broker.nodeId, _MetadataRequest(names))
        except errors.KafkaError:
            continue
        except NotImplementedError:
            raise UserError(_NEEDS_IDS) from None
        if not response.brokers:  # It has refused our token.
            continue
        for error, name, *_ in response.topics:
            if error == errors.TopicAuthorizationFailedError.errno:
                raise errors.TopicAuthorizationFailedError(name)
        found = {name: Topic(id, len(parts)) for _, name, id, _, parts, *_ in response.topics if parts}
        if any(topic.id == NO_TOPIC_ID for topic in found.values()):
            raise UserError(_NEEDS_IDS)
        return found
    raise errors.KafkaConnectionError("no broker answers")


def write_as(producer: AIOKafkaProducer, producer_id: int, epoch: int) -> None:
    """Before `start`. A partition that has seen this id with a later epoch refuses every write."""
    producer._txn_manager.set_pid_and_epoch(producer_id, epoch)


async def abandon(producer: AIOKafkaProducer) -> None:
    """Stop now. `stop` alone retries what is queued for as long as the broker is away."""
    producer._closed = True
    if task := producer._sender.sender_task:
        task.remove_done_callback(producer._sender._fail_all)
        task.cancel()
    await producer.client.close()


async def stop(consumer: AIOKafkaConsumer) -> None:
    """Just after a failed fetch, `consumer.stop` breaks off with a cancellation that nobody asked for."""
    try:
        await consumer.stop()
    except asyncio.CancelledError:
        await consumer._client.close()
        if (task := asyncio.current_task()) and task.cancelling():
            raise
