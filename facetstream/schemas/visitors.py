"""How the name of a session tells whose it is, where a tracker gives a visitor's id."""

from hashlib import blake2b

from facetstream.schemas.text import MAX_ID


def session_name(visitor: str, first: int) -> str:
    name = f"{visitor}:{first}"
    return name if len(name) <= MAX_ID else f"{stems_of(visitor)[1]}:{first}"


def stems_of(visitor: str) -> tuple[str, str]:
    """What their sessions' names have before the last colon: the id or, if that is too long, its digest."""
    return visitor, blake2b(visitor.encode(), digest_size=16).hexdigest()


def stem_in(session_id: str) -> str:
    return session_id.rpartition(":")[0]
