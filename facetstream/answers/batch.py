"""Answers as data. They become JSON, or a `Recommendation`, only where an interface asks for that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

import numpy as np
import orjson

from facetstream.answers.filters import Filters
from facetstream.answers.lists import ranking_of
from facetstream.answers.naming import Naming
from facetstream.answers.phrases import Fields, Phrases
from facetstream.answers.rendering import render, render_shelf
from facetstream.arrays import Array
from facetstream.catalog.catalog import Catalog
from facetstream.counts.lessons import Lessons
from facetstream.models.ex3.explain.groups import Groups
from facetstream.ranking.ordering import Ordering
from facetstream.ranking.requests import Requests, Subject
from facetstream.ranking.shelves import Shelf
from facetstream.schemas.event import Page
from facetstream.schemas.recommendation import Recommendation
from facetstream.state.session import EVENT_ID, ITEM, Entry, identity


def recommendation_id(session_id: str, entry: Entry) -> str:
    """The same for the same event, whenever and wherever it is answered."""
    return blake2b(orjson.dumps((session_id, *identity(entry))), digest_size=12).hexdigest()


@dataclass
class PageAnswers:
    """Those to some requests for one kind of page. Valid until the catalogue next changes."""

    page: Page
    requests: Requests
    subjects: Sequence[Subject]
    filters: Filters
    groups: Groups
    shelf: Shelf | None
    order: Ordering | None
    stamp: Mapping[str, Any]
    """The fields that all of them have alike."""
    catalog: Catalog
    phrases: Phrases
    naming: Naming

    def json(self) -> list[bytes]:
        (ids, titles), numbers = self.naming.tables(), self.naming.numbers
        groups = self.groups._replace(items=numbers(self.groups.items))
        text, ends = render(self.filters, groups, self.phrases.fragments, ids)
        stamp = orjson.dumps({**self.stamp, "page": self.page})[:-1] + b","
        listed, stops, opening, closing = text, [0] * len(ends), b"", b""
        if self.shelf:
            reasons, because = self.phrases.reasons.fragments, self.page != "home"
            shelf = self.shelf._replace(
                items=numbers(self.shelf.items), because=numbers(self.shelf.because, bare=True)
            )
            listed, stops = render_shelf(shelf, reasons, ids, titles, because=because)
            opening, closing = b',"%s":[' % self._shelf_name.encode(), b"]"
        return [
            b"".join((stamp, orjson.dumps(head)[1:-1], opening, listed[first:last], closing, text[start:end]))
            for head, start, end, first, last in zip(
                self._heads(), ends, ends[1:], stops, stops[1:], strict=False
            )
        ]

    def recommendation(self, row: int) -> Recommendation:
        journey, decision = (
            [self.phrases.filter(value) | {"score": score} for value, score in _listed(values, scores)]
            for values, scores in zip(self.filters.values[row], self.filters.scores[row], strict=True)
        )
        groups = [
            self.phrases.heading(heading) | {"score": _rounded(score), "items": list(self._members(*members))}
            for heading, score, *members in zip(*(table[row] for table in self.groups), strict=True)
            if members[0][0]
        ]
        [head] = self._heads(slice(row, row + 1))
        if self.shelf:
            head[self._shelf_name] = list(self._shelved(*(table[row] for table in self.shelf)))
        return Recommendation(
            **self.stamp, **head, page=self.page, journey=journey, decision=decision, groups=groups
        )

    def pivot(self, row: int) -> str:
        return str(self.subjects[row][1][ITEM])

    def alternatives(self, row: int) -> list[str]:
        return [self.catalog.item_ids[item] for item in self.groups.items[row].ravel().tolist() if item]

    @property
    def _shelf_name(self) -> str:
        return "picks" if self.page == "home" else "complements"

    def _shelved(self, items: Array, scores: Array, reasons: Array, because: Array) -> Iterator[Fields]:
        names = self.catalog.item_ids
        for (item, score), reason, other in zip(
            _listed(items, scores), reasons.tolist(), because.tolist(), strict=False
        ):
            explanation = self.phrases.reasons.text(reason, self.naming.title(other))
            fields = {
                "item_id": names[item],
                **self.naming.fields(item),
                "explanation": explanation,
                "score": score,
            }
            yield fields if self.page == "home" else fields | {"because": names[other] or None}

    def _members(self, items: Array, values: Array, utilities: Array) -> Iterator[Fields]:
        for (item, score), value in zip(_listed(items, utilities), values.tolist(), strict=False):
            yield {
                "item_id": self.catalog.item_ids[item],
                **self.naming.fields(item),
                **self.phrases.member(value),
                "score": score,
            }

    def _heads(self, rows: slice = slice(None)) -> Iterator[Fields]:
        pivots, anchors = self.requests.pivots[rows].tolist(), self.requests.histories.anchors[rows].tolist()
        numbers, viewed = range(len(self.subjects))[rows], self.page == "product"
        for row, (session_id, entry, sequence, results), pivot, anchor in zip(
            numbers, self.subjects[rows], pivots, anchors, strict=True
        ):
            head = {
                "id": recommendation_id(session_id, entry),
                "session_id": session_id,
                "event_id": entry[EVENT_ID],
                "sequence": sequence,
                "pivot": entry[ITEM] if viewed else None,
            }
            if viewed and not pivot:
                head["fallback"] = "session" if anchor else "popular"
            if results is not None and self.order:
                head["ranking"] = ranking_of(
                    self.order, row, results, self.naming.each(self.requests.results.row(row))
                )
            yield head


@dataclass
class Answers:
    """To a batch of events, of which some get none."""

    count: int
    parts: list[tuple[list[int], PageAnswers]] = field(default_factory=list)
    """Each with the positions of its events."""
    lessons: list[Lessons] = field(default_factory=list)
    """What the events teach, by their positions."""

    def json(self) -> list[bytes | None]:
        answers: list[bytes | None] = [None] * self.count
        for positions, part in self.parts:
            for position, answer in zip(positions, part.json(), strict=True):
                answers[position] = answer
        return answers

    def recommendations(self) -> list[Recommendation | None]:
        answers: list[Recommendation | None] = [None] * self.count
        for positions, part in self.parts:
            for row, position in enumerate(positions):
                answers[position] = part.recommendation(row)
        return answers

    def include(self, positions: Sequence[int], answers: "Answers") -> None:
        """Take in the answers to the events at these positions."""
        self.parts += [([positions[at] for at in own], part) for own, part in answers.parts]
        self.lessons += [one.at(np.array(positions, np.int64)) for one in answers.lessons]


def _listed(numbers: Array, scores: Array) -> list[tuple[int, float]]:
    return [
        (number, _rounded(score))
        for number, score in zip(numbers.tolist(), scores.tolist(), strict=True)
        if number
    ]


def _rounded(score: float) -> float:
    return int(min(float(score), 1.0) * 100_000 + 0.5) / 100_000
