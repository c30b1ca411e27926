"""What a request to delete covers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from facetstream.schemas.visitors import stem_in, stems_of
from facetstream.state.codec import VISIT


@dataclass(frozen=True)
class Deletion:
    """Of one session, or of a visitor's visit and all their sessions."""

    id: str
    """As `required_id` gives it."""
    visitor: bool = False

    @classmethod
    def of_key(cls, key: bytes) -> Self:
        return cls(key.removeprefix(VISIT).decode(errors="replace"), key.startswith(VISIT))

    @cached_property
    def key(self) -> bytes:
        """Of the session, or of the visit."""
        return VISIT * self.visitor + self.id.encode()

    @cached_property
    def stems(self) -> tuple[str, ...]:
        return stems_of(self.id) if self.visitor else ()

    def covers(self, key: bytes) -> bool:
        return key == self.key or (self.visitor and key < VISIT and stem_in(key.decode()) in self.stems)

    def key_ranges(self) -> list[tuple[bytes, bytes]]:
        """Each from and before a key. They hold all that it covers."""
        sessions = [(f"{stem}:".encode(), f"{stem};".encode()) for stem in self.stems]
        return [(self.key, self.key + b"\0"), *sessions]

    def outcome(self, *, deleted: bool, pending: bool) -> dict[str, str | bool]:
        """As the command line and HTTP give it."""
        name = "visitor_id" if self.visitor else "session_id"
        return {name: self.id, "deleted": deleted, "pending": deleted and pending}
