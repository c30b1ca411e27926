"""Lessons on their way into a journal, and out of it. The journal is a topic, or part of a state folder."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from facetstream.counts.lessons import POSITION, PRODUCT, WHEN, Lessons
from facetstream.state.database import Change
from facetstream.state.journal import FORGET, Entry, Journal

log = logging.getLogger(__name__)

MOST_BYTES = 256 << 10
"""Of one encoded message."""


def joined(parts: Sequence[Lessons]) -> Lessons:
    """Of parts that were decoded, and so have short lists of ids."""
    table = np.concatenate([one.table for one in parts])
    starts = np.cumsum([0, *(len(one.item_ids) for one in parts[:-1])])
    table[:, PRODUCT:] += np.repeat(starts, [len(one.table) for one in parts])[:, None]
    return Lessons(table, list(chain.from_iterable(one.item_ids for one in parts)))


def in_order(parts: Sequence[Lessons]) -> Lessons:
    """Of parts that steps gave. Each arm and each model has a catalogue of its own."""
    if len(parts) == 1:
        return parts[0]
    by_catalog = defaultdict[int, list[Lessons]](list)
    for one in parts:
        by_catalog[id(one.item_ids)].append(one)
    merged = [
        Lessons(np.concatenate([one.table for one in alike]), alike[0].item_ids)
        for alike in by_catalog.values()
    ]
    table, item_ids = joined([Lessons.decode(one.encode()) for one in merged]) if merged[1:] else merged[0]
    return Lessons(table[np.argsort(table[:, POSITION], kind="stable")], item_ids)


def messages_of(lessons: Lessons) -> list[bytes]:
    if len(message := lessons.encode()) <= MOST_BYTES:
        return [message]
    halves = np.array_split(lessons.table, 2)
    return [message for half in halves for message in messages_of(Lessons(half, lessons.item_ids))]


def storing(parts: Sequence[Lessons], journal: Journal) -> list[Change]:
    """The changes that add a step's lessons, to be written with its sessions."""
    return journal.adding(in_order(parts).encode()) if parts else []


def forgets_since(entry: Entry) -> int | None:
    """The time in a request to forget, if it is one."""
    is_request = entry.key == FORGET and entry.value.isdigit() and len(entry.value) < 18
    return int(entry.value) if is_request else None


class Sieve:
    """Lets through the lessons of a journal that count: no repeat, and none that was forgotten."""

    def __init__(self) -> None:
        self.forgettings: dict[int, int] = {}
        """By its entry's number, the time in each request to forget that is to apply."""
        self._marks: dict[bytes, int] = {}
        self._reported = -1

    def start_over(self) -> None:
        self._marks = {}

    def sift(self, entries: Iterable[Entry]) -> list[Lessons]:
        passed, unreadable = [], []
        for entry in entries:
            if entry.value and forgets_since(entry) is None:
                try:
                    lessons = Lessons.decode(entry.value)
                except ValueError:
                    unreadable.append(entry.number)
                    continue
                if len((lessons := self._counting(lessons, entry)).table):
                    passed.append(lessons)
        if unreadable and unreadable[-1] > self._reported:
            self._reported = unreadable[-1]
            log.warning(
                "Skipped %d message(s) with no lessons, from offset %d.", len(unreadable), unreadable[0]
            )
        return passed

    def _counting(self, lessons: Lessons, entry: Entry) -> Lessons:
        """A source's lessons are in order. Forgotten ones move its mark too, so no repeat revives them."""
        table = lessons.table
        if entry.key:
            mark = self._marks.get(entry.key, -1)
            self._marks[entry.key] = max(mark, int(table[-1, POSITION]))
            if table[0, POSITION] <= mark:
                table = table[table[:, POSITION] > mark]
        if times := [since for number, since in self.forgettings.items() if number > entry.number]:
            table = table[table[:, WHEN] < min(times)]
        return Lessons(table, lessons.item_ids)
