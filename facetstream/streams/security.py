"""TLS and SASL, with certificates and tokens that are renewed while a worker runs."""

import asyncio
import logging
import ssl
import threading
import time
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

import orjson
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError
from aiokafka.helpers import create_ssl_context

from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.kafka import KafkaSettings

log = logging.getLogger(__name__)


def security_options(settings: KafkaSettings) -> dict[str, Any]:
    """As every aiokafka client takes them."""
    tls = settings.tls
    if tls is None:
        tls = bool(settings.ca_file or settings.cert_file or settings.sasl_mechanism)
    protocol = ("SASL_" if settings.sasl_mechanism else "") + ("SSL" if tls else "PLAINTEXT")
    options: dict[str, Any] = {"security_protocol": protocol}
    if tls:
        options["ssl_context"] = _RenewingContext(ssl.PROTOCOL_TLS_CLIENT).follow(settings)
    if settings.sasl_mechanism:
        options["sasl_mechanism"] = settings.sasl_mechanism
    if settings.sasl_mechanism == "OAUTHBEARER":
        issue = _aws_signer(settings.aws_region) if settings.aws_region else partial(_oauth_token, settings)
        options["sasl_oauth_token_provider"] = _Tokens(issue, settings.oauth_extensions)
    elif settings.password is not None:
        options["sasl_plain_username"] = settings.username
        options["sasl_plain_password"] = settings.password.get_secret_value()
    return options


class _RenewingContext(ssl.SSLContext):
    """Gives each new connection the certificates that are in the files by then."""

    _loaded: tuple[list[bytes], ssl.SSLContext] | None = None

    def follow(self, settings: KafkaSettings) -> "_RenewingContext":
        self._settings = settings
        try:
            self._load()
        except OSError as error:
            raise UserError(
                f"Cannot load the TLS files: {error.strerror}. "
                "Check kafka.ca_file, cert_file, key_file and key_password."
            ) from None
        return self

    def _load(self) -> None:
        files = ca, certificate, key = (
            self._settings.ca_file,
            self._settings.cert_file,
            self._settings.key_file,
        )
        contents = [path.read_bytes() for path in files if path]
        if not self._loaded or self._loaded[0] != contents:
            # Never None, at which OpenSSL would ask on the terminal.
            password = secret.get_secret_value() if (secret := self._settings.key_password) else ""
            context = create_ssl_context(cafile=ca, certfile=certificate, keyfile=key, password=password)
            self._loaded = contents, context

    def wrap_bio(self, *args: Any, **options: Any) -> ssl.SSLObject:
        with suppress(OSError):  # In the middle of a renewal, a key may not fit its certificate yet.
            self._load()
        assert self._loaded
        return self._loaded[1].wrap_bio(*args, **options)


class NoToken(KafkaConnectionError):  # type: ignore[misc]
    """aiokafka tries again after its own errors, and loses a task to any other."""


class TokenRefused(NoToken):
    """Waiting will not help."""


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """One token for all connections, of every thread. `issue` gives a new one and its seconds to live."""

    def __init__(self, issue: Callable[[], tuple[str, float]], extensions: dict[str, str]) -> None:
        self._issue, self._extensions, self._lock = issue, extensions, threading.Lock()
        self._token, self._renew_at, self._expires_at = "", 0.0, 0.0
        self._failure: NoToken | None = None

    def extensions(self) -> dict[str, str]:
        return self._extensions

    async def token(self) -> str:
        return await asyncio.to_thread(self._current)

    def _current(self) -> str:
        with self._lock:
            if (now := time.time()) >= self._renew_at:
                try:
                    self._token, seconds = self._issue()
                    self._renew_at, self._expires_at, self._failure = now + seconds / 2, now + seconds, None
                except NoToken as error:
                    if self._token and not self._failure:
                        log.warning("Cannot renew the token for Kafka: %s.", error.args[0])
                    self._renew_at, self._failure = time.time() + 1, error
            if self._failure and time.time() >= self._expires_at:
                raise type(self._failure)(*self._failure.args)
            return self._token


def _oauth_token(settings: KafkaSettings) -> tuple[str, float]:
    """The client credentials grant of RFC 6749."""
    assert settings.oauth_token_url and settings.username is not None and settings.password is not None
    form = {"grant_type": "client_credentials"} | (
        {"scope": settings.oauth_scope} if settings.oauth_scope else {}
    )
    login = f"{quote_plus(settings.username)}:{quote_plus(settings.password.get_secret_value())}"
    request = Request(settings.oauth_token_url, urlencode(form).encode(), {"Accept": "application/json"})
    request.add_unredirected_header("Authorization", f"Basic {b64encode(login.encode()).decode()}")
    try:
        trusted = ssl.create_default_context()
        if settings.ca_file:  # Beside the system's.
            trusted.load_verify_locations(settings.ca_file)
        with urlopen(request, timeout=5, context=trusted) as response:
            granted = orjson.loads(response.read(1 << 20))
        return str(granted["access_token"]), float(granted.get("expires_in", 60))
    except HTTPError as error:
        kind = TokenRefused if error.code in (400, 401, 403, 404, 405) else NoToken
        raise kind(f"kafka.oauth_token_url answers with status {error.code}") from None
    except Exception as error:
        reason = error if isinstance(error, OSError) else "its answer holds none"
        raise NoToken(f"kafka.oauth_token_url gives no token: {reason}") from None


def _aws_signer(region: str) -> Callable[[], tuple[str, float]]:
    try:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
    except ImportError:
        raise UserError("kafka.aws_region needs AWS's signer: pip install '.[aws]' in a clone.") from None

    def sign() -> tuple[str, float]:
        try:
            token, expires_at = MSKAuthTokenProvider.generate_auth_token(region)
        except Exception as error:  # Where it finds no credentials, it fails on an attribute of None.
            reason = "there are none" if isinstance(error, AttributeError) else type(error).__name__
            raise NoToken(f"AWS's credentials cannot be used: {reason}") from None
        # The credentials behind a token may end before it does, and signing again costs little.
        return token, min(60, expires_at / 1000 - time.time())

    return sign
