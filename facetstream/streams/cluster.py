"""Reaching a Kafka cluster: its address, credentials, and the names of our topics there."""

import asyncio
import logging
import re
import ssl
from collections.abc import Coroutine
from typing import Any

import uvloop
from aiokafka import errors
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.protocol.metadata import MetadataRequest

from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.kafka import KafkaSettings
from facetstream.streams.security import NoToken, TokenRefused, security_options

log = logging.getLogger(__name__)

_ADDRESS = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d{1,5})")
_REFUSALS = (
    errors.SaslAuthenticationFailed,
    errors.UnsupportedSaslMechanismError,
    ssl.SSLCertVerificationError,
)
_FORBIDDEN = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
)


class Unreachable(UserError):
    """No broker answers. A worker waits; other commands stop."""


class Cluster:
    """`options` are the arguments that every aiokafka client takes."""

    def __init__(
        self, address: str, prefix: str = "facetstream", settings: KafkaSettings | None = None
    ) -> None:
        self.address, self.prefix, self.settings = address, prefix, settings or KafkaSettings()
        servers = [server.strip() for server in address.split(",")]
        # The address is not repeated, since someone may have put a password in it.
        if not all((match := _ADDRESS.fullmatch(server)) and int(match[2]) < 2**16 for server in servers):
            raise UserError("Write --broker as HOST:PORT, or several with commas between.")
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", prefix):
            raise UserError("--prefix takes up to 200 letters, digits, dots, dashes and underscores.")
        self.events = f"{prefix}.events"
        self.recommendations = f"{prefix}.recommendations"
        self.catalog = f"{prefix}.catalog"
        self.dead_letters = f"{prefix}.dead-letters"
        self.lookups = f"{prefix}.lookups"
        self.lessons = f"{prefix}.lessons"
        self.changelog = f"{prefix}-sessions-changelog"
        self._servers = servers
        self._security = {"client_id": "facetstream", **security_options(self.settings)}
        self.options: dict[str, Any] = {"bootstrap_servers": servers, **self._security}

    async def reach(self) -> None:
        """Raise the reason why no broker can be used, which aiokafka's clients keep to themselves."""
        for host, port, _ in collect_hosts(self._servers):
            try:
                connection = await create_conn(host, port, request_timeout_ms=10_000, **self._security)
                try:
                    response = await connection.send(MetadataRequest([]))
                    if response.brokers:
                        return
                    # aiokafka overlooks a token's refusal, after which a broker gives one empty answer.
                    oauth = self.settings.sasl_mechanism == "OAUTHBEARER"
                    problem = f"it {'has refused the token, or ' if oauth else ''}is still starting"
                finally:
                    connection.close()
            except _REFUSALS as error:
                raise UserError(
                    f"No secure connection to Kafka at {host}:{port}: {error}. "
                    "Check the kafka settings; see docs/kafka.md."
                ) from None
            except NoToken as error:
                kind = UserError if isinstance(error, TokenRefused) else Unreachable
                raise kind(f"Cannot log in to Kafka: {error.args[0]}. See docs/kafka.md.") from None
            except TimeoutError:
                problem = "it does not reply. Check --broker, and the kafka settings for TLS and SASL"
            except (errors.KafkaError, ssl.SSLError, ConnectionResetError):
                problem = "it closed the connection. Check the kafka settings for TLS and SASL"
            except OSError:
                problem = "nothing answers. Check --broker, or start one with `facetstream broker`"
        raise Unreachable(f"Cannot reach Kafka at {self.address}: {problem}.")


def raise_if_lasting(error: BaseException | None) -> None:
    """Turn the failures that no retry mends into advice."""
    if isinstance(error, _FORBIDDEN):
        raise UserError(f"Kafka denied access: {error}. docs/kafka.md lists the rights needed.") from None
    if isinstance(error, errors.MessageSizeTooLargeError | errors.RecordListTooLargeError):
        raise UserError(
            "Kafka refused a batch. Give our topics a max.message.bytes of 1 MiB or more."
        ) from None
    if isinstance(error, errors.UnsupportedForMessageFormatError):
        raise UserError("Kafka refused the format of a batch. Try kafka.compression = none.") from None
    if isinstance(error, errors.InvalidSessionTimeoutError):
        raise UserError("Set kafka.session_timeout within the brokers' group.*.session.timeout.ms.") from None


class Loop(uvloop.Loop):
    """For Kafka's clients."""

    def __init__(self) -> None:
        super().__init__()
        self.set_exception_handler(_ignore_abandoned_requests)

    async def create_connection(self, *args: Any, **options: Any) -> Any:
        # A broker that is busy with a fetch does not answer TLS's goodbye, and closing would wait 30 s.
        if options.get("ssl"):
            options["ssl_shutdown_timeout"] = 0.05
        return await super().create_connection(*args, **options)


def _ignore_abandoned_requests(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """An outage fails requests that nobody waits for any more, and asyncio would print each."""
    if "exception" in context and not isinstance(context["exception"], errors.KafkaError | OSError):
        loop.default_exception_handler(context)


def run[T](work: Coroutine[Any, Any, T]) -> T:
    """Run a command that talks to Kafka, with our messages in place of the libraries' many."""
    for library in "aiokafka", "faust", "mode":
        if not logging.getLogger(library).level:
            logging.getLogger(library).setLevel(logging.CRITICAL + 1)
    try:
        with asyncio.Runner(loop_factory=Loop) as runner:
            return runner.run(work)
    except errors.KafkaError as error:
        raise_if_lasting(error)
        raise UserError(f"Kafka failed: {error}. Check the brokers, and try again.") from None
