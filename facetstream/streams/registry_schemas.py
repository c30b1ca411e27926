"""A decoder for each schema in a registry. This module needs the `registry` extra."""

import logging
from base64 import b64decode
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any
from uuid import UUID

import confluent_kafka.schema_registry.protobuf  # noqa: F401  It loads the types that any schema may import.
import fastavro
import orjson
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.kafka import KafkaSettings
from facetstream.streams.cluster import Unreachable

log = logging.getLogger(__name__)

# From what follows the schema's id in a message, to JSON.
Decoder = Callable[[bytes], bytes]
# The registry's own codes for a subject, a version and a schema. Another 404 means a wrong URL.
_NOT_FOUND = 40401, 40402, 40403


class Schemas:
    def __init__(self, settings: KafkaSettings) -> None:
        options: dict[str, object] = {"url": settings.registry_url, "timeout": 5, "max.retries": 0}
        if settings.registry_ca_file:
            options["ssl.ca.location"] = str(settings.registry_ca_file)
        if settings.registry_password:
            login = f"{settings.registry_username}:{settings.registry_password.get_secret_value()}"
            options["basic.auth.user.info"] = login
        try:
            self._client = SchemaRegistryClient(options)
        except OSError as error:
            raise UserError(f"Cannot load kafka.registry_ca_file: {error.strerror}.") from None

    def decoder(self, id: int | UUID) -> Decoder | None:
        """None if the registry has no such schema, or one that cannot be used."""
        try:
            schema = self._schema(id, None)
            if protobuf := schema.schema_type == "PROTOBUF":
                schema = self._schema(id, "serialized")
            imported = dict(self._imports(schema, "serialized" if protobuf else None))
        except SchemaRegistryError as error:
            # A stray message must stop no worker, and a registry may have no such path for its id.
            stray = error.http_status_code == 404 and (isinstance(id, UUID) or id >= 2**31)
            if stray or error.error_code in _NOT_FOUND:
                return None
            kind = UserError if error.http_status_code in (401, 403, 404) else Unreachable
            raise kind(
                f"The Schema Registry answers with status {error.http_status_code}. "
                "Check kafka.registry_url, registry_username and registry_password."
            ) from None
        except Exception as error:
            raise Unreachable(f"Cannot reach the Schema Registry: {error!r}.") from None
        if schema.schema_type == "JSON":
            return bytes
        try:
            return (_protobuf if protobuf else _avro)(schema.schema_str or "", imported)
        except Exception as error:
            log.debug("Schema %s cannot be used.", id, exc_info=error)
            return None

    def _schema(self, id: int | UUID, form: str | None) -> Schema:
        self._client.clear_caches()  # They take one form of a schema for the other.
        if isinstance(id, UUID):
            return self._client.get_schema_by_guid(str(id), form)
        return self._client.get_schema(id, fmt=form)

    def _imports(self, schema: Schema, form: str | None) -> Iterator[tuple[str, str]]:
        """The names and texts of the schemas that it refers to, each after its own."""
        for reference in schema.references or ():
            if not (name := reference.name or "").startswith(
                ("google/protobuf/", "google/type/", "confluent/")
            ):
                found = self._client.get_version(reference.subject or "", reference.version or 0, True, form)
                yield from self._imports(found.schema, form)
                yield name, found.schema.schema_str or ""


def _avro(text: str, imported: dict[str, str]) -> Decoder:
    named: dict[str, Any] = {}
    *_, schema = [fastavro.parse_schema(orjson.loads(one), named) for one in [*imported.values(), text]]
    return lambda body: orjson.dumps(fastavro.schemaless_reader(BytesIO(body), schema), default=str)


def _protobuf(text: str, imported: dict[str, str]) -> Decoder:
    pool = descriptor_pool.DescriptorPool()

    def add(name: str, serialized: str | None) -> None:
        """Without a text, it is one of the types that come with the libraries."""
        built_in = None if serialized else descriptor_pool.Default().FindFileByName(name).serialized_pb
        file = FileDescriptorProto.FromString(built_in or b64decode(serialized or ""))
        file.name = name
        for needed in file.dependency:
            add(needed, imported.get(needed))
        pool.Add(file)

    add("message.proto", text)
    outermost = list(pool.FindFileByName("message.proto").message_types_by_name.values())

    def decode(body: bytes) -> bytes:
        # A list of indexes says which of the schema's messages this is.
        head = SchemaId("PROTOBUF")
        rest = head.from_bytes(BytesIO(bytes(5) + body)).read()
        choices = outermost
        for index in head.message_indexes or ():
            choices = (kind := choices[index]).nested_types
        message = message_factory.GetMessageClass(kind).FromString(rest)
        fields = json_format.MessageToDict(
            message,
            always_print_fields_with_no_presence=True,
            preserving_proto_field_name=True,
            descriptor_pool=pool,
        )
        return orjson.dumps(fields)

    return decode
