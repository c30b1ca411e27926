"""Setting aside a message that cannot be used."""

import logging
import time
from base64 import b64encode
from collections import Counter

from aiokafka import ConsumerRecord
from pydantic import ValidationError

from facetstream.schemas.base import first_problem
from facetstream.schemas.dead_letter import DeadLetter, Kind
from facetstream.sources.report import BadRecord
from facetstream.streams.cluster import Cluster
from facetstream.streams.unpacking import MAX_UNPACKED_BYTES, OversizedBatch
from facetstream.streams.writing import MAX_MESSAGE_BYTES, Message

log = logging.getLogger(__name__)

_KEPT_BYTES = 64 << 10
_QUIET_SECONDS = 60


class Rejected(Exception):
    def __init__(self, kind: Kind, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


def payload_of(record: ConsumerRecord) -> bytes:
    payload: bytes | None = record.value
    if payload is None:
        raise Rejected("invalid", "the message has no value")
    if not payload and isinstance(payload, OversizedBatch):
        limit = f"{MAX_UNPACKED_BYTES >> 20} MiB"
        raise Rejected(
            "oversized", f"the batch that it ends unpacks to over {limit}, and none of it was read"
        )
    if len(payload) > MAX_MESSAGE_BYTES:
        raise Rejected(
            "oversized", f"the message has {len(payload)} bytes, and the limit is {MAX_MESSAGE_BYTES}"
        )
    return payload


class DeadLetters:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.counts: Counter[Kind] = Counter()
        self._logged_at: dict[tuple[str, Kind], float] = {}

    def letter(self, record: ConsumerRecord, error: Exception) -> Message:
        """Count it, and log the first of its kind each minute."""
        kind, reason = _explained(error)
        place = f"{record.topic}:{record.partition}:{record.offset}"
        self.counts[kind] += 1
        if time.monotonic() - self._logged_at.get((record.topic, kind), -_QUIET_SECONDS) >= _QUIET_SECONDS:
            self._logged_at[record.topic, kind] = time.monotonic()
            log.warning("Message %s goes to %s: %s.", place, self._cluster.dead_letters, reason)
        copied = (
            {"key": record.key, "payload": record.value}
            if self._cluster.settings.dead_letter_payloads
            else {}
        )
        letter = DeadLetter(
            kind=kind,
            reason=reason,
            topic=record.topic,
            partition=record.partition,
            offset=record.offset,
            **{name: b64encode(data[:_KEPT_BYTES]).decode() for name, data in copied.items() if data},
        )
        return place.encode(), letter.model_dump_json(exclude_none=True).encode()


def _explained(error: Exception) -> tuple[Kind, str]:
    """Only errors that are known not to quote the message lend their text."""
    if isinstance(error, Rejected):
        return error.kind, str(error)
    if isinstance(error, ValidationError):
        return "invalid", first_problem(error)[:500]
    if isinstance(error, BadRecord):
        return "invalid", str(error)[:500]
    return "failed", f"handling it raised {type(error).__name__}"
