"""How to reach Kafka."""

import re
from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, model_validator

from facetstream.schemas.base import Strict


class KafkaSettings(Strict):
    """The connection, and the topics that a worker creates."""

    tls: bool | None = None
    """Encrypt the connection. Unless set, it is on when a certificate or a login is given."""
    ca_file: Path | None = None
    """The PEM certificates that sign the brokers', instead of the system's."""
    cert_file: Path | None = None
    """The client's PEM certificate, for mutual TLS."""
    key_file: Path | None = None
    """The client's PEM key, where `cert_file` does not hold it."""
    key_password: SecretStr | None = None
    """Unlocks the client's key."""
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] | None = None
    """How to log in. `OAUTHBEARER` needs `oauth_token_url` or `aws_region`."""
    username: str | None = None
    """The SASL user, or OAuth's client id."""
    password: SecretStr | None = None
    """Or OAuth's client secret. Prefer `FACETSTREAM_KAFKA__PASSWORD`, since other users can read flags."""
    oauth_token_url: str | None = None
    """Where `username` and `password` are exchanged for a token, as OAuth client credentials."""
    oauth_scope: str | None = None
    """The scope to ask that token for."""
    oauth_extensions: dict[str, str] = {}
    """Sent to the broker with the token, such as Confluent Cloud's `logicalCluster` and `identityPoolId`."""
    aws_region: str | None = None
    """Log in to Amazon MSK in this region, with the machine's IAM credentials. Needs the `aws` extra."""
    compression: Literal["snappy", "zstd", "lz4", "gzip", "none"] = "snappy"
    """Of the messages that facetstream writes. It reads all five."""

    registry_url: str | None = None
    """The Schema Registry of a `--source` topic in Avro or Protobuf. Needs the `registry` extra."""
    registry_ca_file: Path | None = None
    """The PEM certificates that sign the Schema Registry's, instead of the public ones."""
    registry_username: str | None = None
    """The Schema Registry's user or API key."""
    registry_password: SecretStr | None = None
    """Its password. Prefer `FACETSTREAM_KAFKA__REGISTRY_PASSWORD`."""

    partitions: int = Field(default=4, ge=1, le=10_000)
    """Of a new events or recommendations topic. No more workers than this can share the events."""
    replication_factor: int | None = Field(default=None, ge=1, le=100)
    """Of the topics that are created. Unless set, the cluster's default."""
    accept_new_partitions: bool = False
    """Carry on after the events topic gained partitions. Sessions that move start afresh."""
    dead_letter_payloads: bool = False
    """Copy a rejected message's key and value into its dead letter. They may hold personal data."""
    session_timeout: float = Field(default=6, ge=1, le=30)
    """Seconds without a heartbeat after which a worker's partitions go to the others."""
    batch_size: int = Field(default=512, ge=1, le=16_384)
    """The most events in one step, for each of up to eight markets. A worker never waits to fill a batch."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.oauth_token_url) + bool(self.aws_region) != (self.sasl_mechanism == "OAUTHBEARER"):
            raise ValueError("sasl_mechanism OAUTHBEARER goes with one of oauth_token_url and aws_region")
        if self.aws_region:
            if self.username or self.password:
                raise ValueError("aws_region logs in without a username and password")
        elif len({self.sasl_mechanism is None, self.username is None, self.password is None}) > 1:
            raise ValueError("SASL needs all of sasl_mechanism, username and password")
        if self.oauth_token_url and not _is_private(self.oauth_token_url):
            raise ValueError("oauth_token_url must be an https URL, with no password in it")
        if (self.registry_username is None) != (self.registry_password is None):
            raise ValueError("registry_username and registry_password go together")
        if self.registry_url and not re.fullmatch(r"https?://[^@\s,]+", self.registry_url):
            raise ValueError("registry_url must be one http or https URL, with no password in it")
        if self.registry_password and not _is_private(self.registry_url or ""):
            raise ValueError("registry_password needs a registry_url with https")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        if self.tls is False and (self.ca_file or self.cert_file):
            raise ValueError("certificates are of no use with tls = false")
        return self


def _is_private(url: str) -> bool:
    """Whether a secret that is sent there stays unread."""
    parts = urlsplit(url)
    local = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "::1", "localhost")
    return (parts.scheme == "https" or local) and "@" not in parts.netloc
