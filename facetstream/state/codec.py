"""Sessions and visits as bytes, the same in RocksDB and in the changelog."""

import struct
from typing import Any

import orjson

from facetstream.schemas.errors import UserError
from facetstream.state.session import Session
from facetstream.state.visit import Visit

FORMAT = 2
"""It only adds to format 1, whose bytes it reads as they are: more events, their details, more visits."""
# Other keys start with a byte that no UTF-8 text holds: a visitor's current visit, which is stored and
# expires like a session, and a partition's own records.
VISIT, RESERVED = b"\xfe", b"\xff"

# Format, sequence, last applied offset, when it was stored. The entries follow as JSON.
_HEADER = struct.Struct("<Bqqq")


class DamagedState(UserError):
    """Stored sessions cannot be read."""


def encode(session: Session, stored_at: int) -> bytes:
    return _HEADER.pack(FORMAT, session.sequence, session.applied, stored_at) + orjson.dumps(session.entries)


def decode(value: bytes) -> Session:
    return Session(*_unpack(value))


def encode_visit(visit: Visit, stored_at: int) -> bytes:
    """Behind the same header as a session, so that both expire alike."""
    return _HEADER.pack(FORMAT, 1, visit.applied, stored_at) + orjson.dumps([visit.times])


def decode_visit(value: bytes) -> Visit:
    _, [times], applied = _unpack(value)
    return Visit(times, applied)


def _unpack(value: bytes) -> tuple[int, list[Any], int]:
    try:
        version, sequence, applied, _ = _HEADER.unpack_from(value)
        if version != FORMAT:
            check_format(version, "A stored session")
        return sequence, orjson.loads(value[_HEADER.size :]), applied
    except (struct.error, ValueError):
        raise DamagedState("A stored session is damaged. `facetstream session delete` removes it.") from None


def stored_at(value: bytes) -> int:
    """By the machine's clock, not the events', so that a stray date neither expires nor pins anything."""
    return int(_HEADER.unpack_from(value)[3]) if len(value) >= _HEADER.size else 0


def check_format(version: int, what: str) -> None:
    if version > FORMAT:
        raise UserError(
            f"{what} has state format {version}, and this facetstream reads up to {FORMAT}. "
            "Upgrade facetstream."
        )
    if version < 1:
        raise ValueError(version)
