"""What the commands that reach Kafka share."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from facetstream.cli.config import settings_from, typed
from facetstream.schemas.errors import UserError

if TYPE_CHECKING:
    from facetstream.streams.cluster import Cluster


def cluster_at(broker: str, prefix: str, config: Path | None, assignments: list[str] | None) -> "Cluster":
    from facetstream.streams.cluster import Cluster

    return Cluster(broker, prefix, settings_from(config, assignments).kafka)


def place_of(context: typer.Context, state: Path | None, broker: str | None) -> Path | str:
    """A worker's settings name both. A flag then decides, or else the broker, which has every session."""
    flagged = typed(context, "state", "broker")
    if len(flagged) == 2 or not (place := state if "state" in flagged else broker or state):
        raise UserError("Give either --state DIR or --broker HOST:PORT.")
    return place


def shown(value: object) -> str:
    """With control characters spelled out, so that a shopper's text cannot command the terminal."""
    text = str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def print_lines(lines: Iterable[str]) -> None:
    """At once, also in a pipe, and ending quietly when its reader has had enough."""
    try:
        sys.stdout.writelines(f"{line}\n" for line in lines)
        sys.stdout.flush()
    except BrokenPipeError:
        os._exit(0)
