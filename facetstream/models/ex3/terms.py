"""What Extract reads of a product: its title's words and word pairs, its values and its id."""

import re
import unicodedata
from array import array
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged

MOST_TERMS = 96
MOST_KNOWN = 200_000
_WORD = re.compile(r"\w+")
_UNSPACED = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+|(?P<by_sound>[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+)"
)
# A term's key holds its kind above its 32 bits.
VALUE, ID, TEXT = (kind << 32 for kind in (1, 2, 3))


def title_keys(titles: Iterable[str | None]) -> Ragged:
    keys, lengths = array("I"), array("q")
    for title in titles:
        text = (title or "").casefold()
        words = _WORD.findall(text)[: MOST_TERMS // 3]
        grams = dict.fromkeys([*words, *map(" ".join, pairwise(words)), *_pieces(text)])
        keys.extend([crc32(gram.encode()) for gram in grams])
        lengths.append(len(grams))
    return Ragged.of(np.array(keys), np.array(lengths))


def _pieces(title: str) -> list[str]:
    """In a script that has no spaces, every two neighbouring characters stand in for words.

    Thai and its neighbours are written by sound, so there it takes three.
    """
    pieces = []
    for run in () if title.isascii() else _UNSPACED.finditer(unicodedata.normalize("NFKC", title)):
        length = 3 if run["by_sound"] else 2
        pieces += [run[0][start : start + length] for start in range(max(1, len(run[0]) - length + 1))]
    return pieces[: MOST_TERMS * 2 // 3]


def title_checksum(title: str | None) -> int:
    return crc32((title or "").encode())


class TermWeights(NamedTuple):
    """The terms that training met, by rising key, with their inverse document frequencies."""

    keys: Array
    weights: Array

    @classmethod
    def of(cls, values: Ragged, titles: Ragged, with_ids: Array) -> "TermWeights":
        products = len(titles.bounds)
        value_counts = np.bincount(values.flat(np.arange(products))[1], minlength=1)
        grams, gram_counts = np.unique(titles.data, return_counts=True)
        shared = np.argsort(-gram_counts, kind="stable")[: min(MOST_KNOWN, int((gram_counts > 1).sum()))]
        shared.sort()
        keys = [
            np.zeros(1),
            VALUE + np.arange(len(value_counts)),
            ID + with_ids,
            TEXT + grams[shared].astype(np.int64),
        ]
        counts = np.concatenate(
            [[products], value_counts, np.full(len(with_ids), products**0.5), gram_counts[shared]]
        )
        weights = np.log((1 + products) / (1 + counts)) + 0.5
        weights[0] = 0
        return cls(np.concatenate(keys).astype(np.int64), weights.astype(np.float32))

    def stress(self, values: Array, factor: float) -> None:
        self.weights[np.isin(self.keys, VALUE + values)] *= factor

    def describe(self, rows: Array, values: Ragged, titles: Ragged) -> Ragged:
        """The known terms of these products, given their values and titles in the same order."""
        value_owners, numbers = values.flat(np.arange(len(rows)))
        title_owners, grams = titles.flat()
        owners = np.concatenate([np.arange(len(rows)), value_owners, title_owners])
        keys = np.concatenate([ID + rows, VALUE + numbers.astype(np.int64), TEXT + grams.astype(np.int64)])
        terms = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        known = np.flatnonzero(self.keys[terms] == keys)
        known = known[np.argsort(owners[known], kind="stable")]
        return Ragged.of(terms[known].astype(np.int32), np.bincount(owners[known], minlength=len(rows)))

    def inputs(self, described: Ragged, positions: Array) -> tuple[Array, Array]:
        """Terms and their weights, padded alike whatever is beside them, so that φ never depends on that."""
        terms = described.padded(positions, MOST_TERMS, least=MOST_TERMS)
        return terms, self.weights[terms]
