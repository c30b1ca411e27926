"""Unpacking what a fetch brought, within limits. aiokafka has no hook for it, so its batch reader is wrapped.

On its own it unpacks any size, which for zstd can be 30,000 times the packed one, and it never gets past a
header name that is not UTF-8, which brokers accept.
"""

import mmap
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import cramjam
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.codec import snappy_decode
from aiokafka.consumer import fetcher
from aiokafka.record import default_records, memory_records

MAX_UNPACKED_BYTES = 64 << 20
# Counted for each message on top of its bytes, since the smallest takes that much memory.
_MESSAGE_BYTES = 256

# Where a batch has its format's version, its codec and its number of messages, and where those begin.
_VERSION, _CODEC, _COUNT, _BODY = 16, 22, 57, 61
_SNAPPY, _CODECS = 2, {1: cramjam.gzip, 3: cramjam.lz4, 4: cramjam.zstd}

# What `fetch` may still unpack. Unset for other consumers in this process, which are left alone.
_allowance: ContextVar[int] = ContextVar("allowance")


class OversizedBatch(bytes):
    """The empty value of the one message that stands for a batch beyond the limit."""


async def fetch(
    consumer: AIOKafkaConsumer, most_records: int | None = None
) -> dict[TopicPartition, list[ConsumerRecord]]:
    """It stops after the batch that reaches the limit. The rest is fetched again."""
    token = _allowance.set(MAX_UNPACKED_BYTES)
    try:
        return dict(await consumer.getmany(timeout_ms=200, max_records=most_records))
    finally:
        _allowance.reset(token)


class _Batches(memory_records._MemoryRecordsPy):  # type: ignore[misc]
    def has_next(self) -> bool:
        return self._next_slice is not None and _allowance.get(1) > 0

    def next_batch(self) -> Any:
        packed, batch = self._next_slice, super().next_batch()
        if _allowance.get(None) is None or batch.is_control_batch:
            return batch
        return _Batch(packed, batch)


fetcher.MemoryRecords = _Batches


class _Batch:
    def __init__(self, packed: memoryview, batch: Any) -> None:
        self._packed, self._batch = packed, batch
        self.validate_crc, self.producer_id = batch.validate_crc, batch.producer_id
        self.is_transactional, self.is_control_batch = batch.is_transactional, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def __iter__(self) -> Iterator[Any]:
        packed = self._packed
        if packed[_VERSION] < 2:  # The format before Kafka 0.11, whose batch is one message with a null key.
            body = _unpack(packed[_VERSION + 1] & 7, packed[26 + 8 * packed[_VERSION] :])
            return iter(self._batch) if self._admits(body, len(body or b"") // 26) else self._stand_in()
        body, count = _unpack(packed[_CODEC] & 7, packed[_BODY:]), int.from_bytes(packed[_COUNT:_BODY])
        if body is None or not self._admits(body, count):
            return self._stand_in()
        plain = bytearray(packed[:_BODY]) + body
        plain[_CODEC] &= ~7
        try:
            return iter(list(default_records.DefaultRecordBatch(plain)))
        except UnicodeDecodeError:
            slow = default_records._DefaultRecordBatchPy(plain)
            slow._buffer = _AnyText(plain)
            return iter(list(slow))

    @staticmethod
    def _admits(body: memoryview | None, count: int) -> bool:
        size = MAX_UNPACKED_BYTES + 1 if body is None else len(body) + count * _MESSAGE_BYTES
        _allowance.set(_allowance.get() - size)
        return size <= MAX_UNPACKED_BYTES

    def _stand_in(self) -> Iterator[Any]:
        yield default_records._DefaultRecordPy(self.next_offset - 1, 0, 0, b"", OversizedBatch(), [])


def _unpack(codec: int, packed: memoryview) -> memoryview | None:
    """None beyond the limit."""
    if codec not in _CODECS:  # Snappy gives at most 22 times the packed size.
        return memoryview(snappy_decode(packed)) if codec == _SNAPPY else packed
    # Only the pages that are written take memory.
    space = memoryview(mmap.mmap(-1, MAX_UNPACKED_BYTES, mmap.MAP_PRIVATE))
    try:
        return space[: _CODECS[codec].decompress_into(packed, space)]
    except cramjam.DecompressionError:
        return None


class _AnyText(bytearray):
    """Decodes whatever it holds."""

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _AnyText(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)
