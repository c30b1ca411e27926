"""Messages behind a Schema Registry, turned into the JSON that a mapping reads."""

from collections.abc import Iterable
from typing import TYPE_CHECKING
from uuid import UUID

from aiokafka import ConsumerRecord

from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.kafka import KafkaSettings
from facetstream.streams.dead_letters import Rejected, payload_of

if TYPE_CHECKING:
    from facetstream.streams.registry_schemas import Decoder

# A number, or the GUID that newer serialisers can put in a header.
SchemaId = int | UUID
_HEADER = "__value_schema_id"
_MAX_SCHEMAS = 1000


class SchemaRegistry:
    """Without a URL it only takes the schema's id off JSON."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._decoders: dict[SchemaId, Decoder] = {}
        self._schemas = None
        if settings.registry_url:
            try:
                from facetstream.streams.registry_schemas import Schemas
            except ImportError:
                raise UserError("kafka.registry_url needs pip install '.[registry]' in a clone.") from None
            self._schemas = Schemas(settings)

    def missing(self, records: Iterable[ConsumerRecord]) -> set[SchemaId]:
        """The schemas to `load` before these records can be read."""
        if not self._schemas:
            return set()
        if len(self._decoders) > _MAX_SCHEMAS:
            self._decoders.clear()
        named = (_split(record.value or b"", record)[0] for record in records)
        return {schema for schema in named if schema is not None and schema not in self._decoders}

    def load(self, schemas: Iterable[SchemaId]) -> None:
        """Blocks, and raises `Unreachable` while the registry is away."""
        for schema in schemas:
            if self._schemas and schema not in self._decoders and (decoder := self._schemas.decoder(schema)):
                self._decoders[schema] = decoder

    def json_of(self, record: ConsumerRecord) -> bytes:
        schema, body = _split(payload_of(record), record)
        if schema is None or (not self._schemas and body.lstrip().startswith(b"{")):
            return body
        if not self._schemas:
            raise Rejected("invalid", "it looks like Avro or Protobuf, which need kafka.registry_url")
        if schema not in self._decoders:
            raise Rejected("invalid", f"the Schema Registry has no usable schema {schema}")
        try:
            return self._decoders[schema](body)
        except Exception:
            raise Rejected("invalid", f"it does not fit its schema, {schema}") from None


def _split(value: bytes, record: ConsumerRecord) -> tuple[SchemaId | None, bytes]:
    """The id is a zero byte and a number, or a one and a GUID. It starts the value, or is in a header."""
    if record.headers and (header := dict(record.headers).get(_HEADER)):
        value = header + value
    if value[:1] == b"\0" and len(value) >= 5:
        return int.from_bytes(value[1:5]), value[5:]
    if value[:1] == b"\1" and len(value) >= 17:
        return UUID(bytes=value[1:17]), value[17:]
    return None, value
