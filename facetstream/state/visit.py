"""What is kept of a visitor between events, to cut them into sessions."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(slots=True)
class Visit:
    times: Sequence[int] = ()
    """Of the visitor's current session, as `session_of` keeps them. Empty for a new visitor."""
    applied: int = -1
    """On Kafka, the offset of the last event that was given its session."""
