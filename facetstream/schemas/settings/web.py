"""The HTTP interface, its recording and the holdout."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from facetstream.schemas.base import Strict

Baseline = Literal["nothing", "counted_rules"]


class WebSettings(Strict):
    """Limits of the HTTP interface."""

    max_body: int = Field(default=1 << 20, ge=1024, le=16 << 20)
    """The most bytes in a request's body."""
    rate: float = Field(default=10_000, ge=1)
    """The most requests a second, from all clients together. Probes and metrics do not count."""
    connections: int = Field(default=1000, ge=2)
    """The most open connections."""
    request_seconds: float = Field(default=10, gt=0)
    """How long a client may take to send a request."""
    hosts: list[str] = []
    """Names beside `localhost` by which a server without a token may be reached, such as a proxy's."""


class RecordingSettings(Strict):
    """How much `serve --record` keeps. The oldest files go first."""

    kept_days: float = Field(default=90, gt=0, le=3650)
    """By the server's clock. Let it cover a whole holdout."""
    kept_megabytes: int = Field(default=10_000, ge=1)
    """Events and answers together."""


class HoldoutSettings(Strict):
    """A share of sessions that is answered by a baseline or a second model."""

    share: float = Field(default=0, ge=0, le=1)
    """Raising it keeps the sessions that were held out before."""
    model: Path | None = None
    """A second model's folder, to answer the held-out sessions."""
    answers: Baseline = "nothing"
    """What they get without one. `nothing` is no filters or products, and results in the shop's own order."""
    salt: str = ""
    """Change it to draw other sessions for a new experiment."""
