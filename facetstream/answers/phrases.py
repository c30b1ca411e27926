"""The words for every value and heading, and each as a ready-made piece of JSON."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson

from facetstream.answers.phrasebook import Phrasebook
from facetstream.answers.reasons import ReasonWords
from facetstream.answers.wording import AttributeWords
from facetstream.arrays import with_rows
from facetstream.arrays.ragged import GrowingRagged, Ragged
from facetstream.catalog.values import Value
from facetstream.catalog.vocabulary import Vocabulary
from facetstream.models.ex3.explain.headings import DIFFERENT, HIGHER, LOWER, SAME, UNLIKE, WAYS
from facetstream.schemas.settings.wording import Wording
from facetstream.schemas.spelling import folded, unaccented

Fields = dict[str, Any]
_UNNAMED = {DIFFERENT: "different", LOWER: "lower", HIGHER: "higher"}
_NAMED = {DIFFERENT: "named", SAME: "same"}


class Fragments(NamedTuple):
    """Each ends where its score goes."""

    filters: Ragged
    members: Ragged
    headings: Ragged


class Phrases:
    """Follows a vocabulary as it grows."""

    def __init__(self, vocabulary: Vocabulary, wording: Wording, locale: str | None = None) -> None:
        """`locale` is one that `locale_for` gave."""
        book = Phrasebook(wording, locale)
        self._vocabulary, self.reasons = vocabulary, ReasonWords(book.reasons)
        trained = set(vocabulary.attributes[1 : vocabulary.trained].tolist())
        self._words = [
            AttributeWords(
                kind,
                book,
                main_currency=vocabulary.named(kind.name)[0] == number or not kind.currency,
                trained=number in trained,
            )
            for number, kind in enumerate(vocabulary.kinds)
        ]
        self.attribute_count = len(self._words)
        self._tables = [GrowingRagged(Ragged.of_bytes([b""])) for _ in Fragments._fields]
        self._numbers: dict[object, int] = {"": 0}
        self._ranges: dict[tuple[int, str], int] = {}
        self._known = 1
        self.texts = self.meanings = np.zeros(0, np.int32)
        """By heading, as `HeadingTables` has them."""
        self._write_headings(range(self.attribute_count + 1))
        self.follow([])

    @property
    def fragments(self) -> Fragments:
        return Fragments(*(table.rows for table in self._tables))

    def follow(self, respelled: Iterable[int]) -> None:
        values = self._vocabulary.values
        if not (numbers := sorted({*respelled, *range(self._known, len(values))})):
            return
        self._known = len(values)
        for number in numbers:
            if (value := values[number]).text is None:
                self._ranges[value.attribute, folded(self.label(value))] = number
        filters, members = (
            [self.filter(number) for number in numbers],
            [self.member(number) for number in numbers],
        )
        self._tables[0].set(np.array(numbers), Ragged.of_bytes([b"{" + _up_to_score(one) for one in filters]))
        self._tables[1].set(np.array(numbers), Ragged.of_bytes([b"," + _up_to_score(one) for one in members]))
        self._write_headings([self.attribute_count + number for number in numbers])

    def label(self, value: Value) -> str:
        return self._words[value.attribute].value(value)

    def find(self, attribute: str, label: str) -> list[int]:
        """As `Requests.filters` has it. Any spelling will do."""
        attributes = self._vocabulary.named(attribute)
        found = (
            self._ranges.get((n, folded(label))) or self._vocabulary.find(Value(n, label)) for n in attributes
        )
        return list(filter(None, found)) or [~number for number in attributes[:1]]

    def member(self, number: int) -> Fields:
        value = self._vocabulary.values[number]
        words = self._words[value.attribute]
        bounds = {"min": value.low, "max": value.high} if value.text is None else {}
        return {"value": words.value(value), "text": words.text(value), **bounds}

    def filter(self, number: int) -> Fields:
        words = self._words[self._vocabulary.values[number].attribute]
        return {
            "attribute": words.name,
            **({"label": words.label} if words.label else {}),
            **self.member(number),
        }

    def heading(self, number: int) -> Fields:
        """Empty for one that has no words."""
        subject, way = divmod(number, WAYS)
        value = (
            self._vocabulary.values[subject - self.attribute_count]
            if subject > self.attribute_count
            else None
        )
        kind = (_NAMED if value else _UNNAMED if subject < self.attribute_count else {}).get(way % UNLIKE)
        words = self._words[value.attribute if value else subject] if kind else None
        if not (kind and words and (text := words.heading(kind, value, unlike=way >= UNLIKE))):
            return {}
        return {
            "attribute": words.name,
            "relation": "same" if way == SAME else "different",
            "explanation": text,
        }

    def _write_headings(self, subjects: Sequence[int]) -> None:
        numbers = (WAYS * np.array(subjects)[:, None] + np.arange(WAYS)).ravel()
        headings = list(map(self.heading, numbers.tolist()))
        self._tables[2].set(
            numbers, Ragged.of_bytes([b"{" + _up_to_score(one) if one else b"" for one in headings])
        )
        self.texts, self.meanings = (
            with_rows(table, numbers[-1] + 1) for table in (self.texts, self.meanings)
        )
        self.texts[numbers] = [self._number(one.get("explanation", "").casefold()) for one in headings]
        self.meanings[numbers] = [
            self._number(meaning) for subject in subjects for meaning in self._meanings(subject)
        ]

    def _meanings(self, subject: int) -> list[object]:
        """The tag Rings and the category Rings are one thing to a shopper. Size 40 and waist 40 are not."""
        if subject <= self.attribute_count:
            return [(subject, way % UNLIKE) for way in range(WAYS)]
        value = self._vocabulary.values[subject - self.attribute_count]
        words = unaccented(folded(self._words[value.attribute].text(value)))
        is_name = value.text and re.search(r"[^\W\d]{3}|[^\W\x00-\x7f]", words)
        return [("name", words.removesuffix("s")) if is_name else ("label", value.attribute, words)] * WAYS

    def _number(self, key: object) -> int:
        return self._numbers.setdefault(key, len(self._numbers))


def _up_to_score(fields: Fields) -> bytes:
    return orjson.dumps(fields)[1:-1] + b',"score":'
