"""What a reader took in, and what it left out and why."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from facetstream.schemas.errors import UserError

EXAMPLES = 5


class BadRecord(ValueError):
    """A record that cannot be used. The reason never quotes it, since it may hold personal data."""


def checked[T](field: str, read: Callable[[object], T], value: object) -> T:
    try:
        return read(value)
    except ValueError as error:
        raise BadRecord(f"{field} {error}") from None


def printable(text: object, width: int = 60) -> str:
    """Users' text, short and without the characters that a terminal would obey."""
    whole = str(text)
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in whole[:width])
    return shown + "..." * (len(whole) > width)


def listing(names: Iterable[object], most: int = 12) -> str:
    shown = [printable(name) for name in names]
    return ", ".join(shown[:most]) + f" and {len(shown) - most:,} more" * (len(shown) > most)


class Place(NamedTuple):
    """A line of a file, or a row of a Parquet file or frame. Both count from 1."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{printable(self.file, 300)} line {self.line}"


@dataclass
class Report:
    """A record is a row, a JSON line or an XML item. One record may give several events."""

    read: int = 0
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[Place]] = field(default_factory=dict)
    """The first few places of each reason."""
    notes: dict[str, Place | None] = field(default_factory=dict)
    """What cost no record but is worth knowing, with its first place."""
    files: list[str] = field(default_factory=list)
    cut_short: bool = False
    """A file's end is plainly missing."""
    ends_mid_line: bool = False
    """The last file has no line break at its end, so its last cell may be cut."""
    columns: list[str] = field(default_factory=list)
    """The first record's fields, to say which format they look like."""

    def at(self, line: int) -> Place:
        """A line of the file that is being read."""
        return Place(self.files[-1], line)

    def drop(self, reason: str, line: int) -> None:
        self.drop_many(reason, 1, [self.at(line)])

    def drop_many(self, reason: str, count: int, places: Iterable[Place]) -> None:
        if count:
            self.dropped[reason] += count
            known = self.places.setdefault(reason, [])
            if len(known) < EXAMPLES:
                known[:] = list(dict.fromkeys([*known, *places]))[:EXAMPLES]

    def unreadable(self, reason: str, line: int) -> None:
        """A record that was lost before it had fields."""
        self.read += 1
        self.drop(reason, line)

    def note(self, text: str, line: int | None = None) -> None:
        if text not in self.notes:
            self.notes[text] = None if line is None else self.at(line)

    def losses(self) -> list[str]:
        """One line for each reason, the commonest first."""
        lines = []
        for reason, count in self.dropped.most_common():
            lines.append(f"{count:,} dropped: {reason}")
            if self.places[reason]:
                first, *others = self.places[reason]
                more = "".join(f", {place.line}" for place in others if place.file == first.file)
                lines[-1] += f" ({first}{more}{', ...' * (count > EXAMPLES)})"
        return lines

    def remarks(self) -> list[str]:
        return [f"{text} ({place})" if place else text for text, place in self.notes.items()]

    def nothing_usable(self, what: str, advice: str) -> UserError:
        """The error for a file that gave nothing."""
        files = ", ".join(printable(file, 300) for file in self.files[:3])
        if not self.read:
            return UserError(f"{files} holds no {what}: it is empty, or only a header. Export it again.")
        found = [f"Its fields: {listing(self.columns)}."] if self.columns else []
        lines = [f"{files} holds no usable {what}.", *self.losses()[:5], *found, advice]
        return UserError("\n  ".join(filter(None, lines)))
