"""Which attributes make useful filters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from facetstream.schemas.product import Facet, Product, Values
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.schemas.spelling import folded, unaccented
from facetstream.sources.amounts import money_in
from facetstream.sources.names import names_id, names_money, names_prose, names_size
from facetstream.sources.ranges import are_sizes, round_edges

_ENOUGH = 30
"""Among fewer products, even brands may all differ."""
_SAMPLE = 20_000
_ADDRESS = re.compile(r"https?://|www\.|//|.*\.(jpe?g|png|webp|gif|avif|html?)(\?|$)", re.IGNORECASE)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_MARKUP = re.compile(r"</?(p|br|div|span|ul|li)\b")


@dataclass
class FacetChoice:
    used: list[Facet] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Each other attribute, and why."""
    examples: dict[str, list[str]] = field(default_factory=dict)
    """The commonest texts of each that is used."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(facet.name for facet in self.used))


@dataclass
class _Column:
    is_money: bool
    products: int = 0
    text_count: int = 0
    texts: Counter[str] = field(default_factory=Counter)
    """No more are counted after `_SAMPLE` distinct ones."""
    numbers: defaultdict[str | None, Counter[float]] = field(default_factory=lambda: defaultdict(Counter))
    """By currency."""
    told_apart: set[str] = field(default_factory=set)
    """Words that one product has both with and without an accent."""

    def add(self, values: Values, currency: str | None) -> None:
        for value in values:
            if not isinstance(value, str):
                self.numbers[currency if self.is_money else None][value] += 1
            elif self.is_money and (money := money_in(value)):
                self.numbers[money[1] or currency][money[0]] += 1
            else:
                self.text_count += 1
                if value in self.texts or len(self.texts) < _SAMPLE:
                    self.texts[value] += 1
        if len(values) > 1 and not all(str(value).isascii() for value in values):
            self.told_apart.update(_alike_but_for_accents(map(str, values)))


def choose_facets(products: Iterable[Product], settings: AttributeSettings) -> FacetChoice:
    """Attributes by name. One that has numbers gets edges, unless they are all equal or are sizes."""
    columns: dict[str, _Column] = {}
    for product in products:
        for name, values in product.attributes.items():
            column = columns.get(name) or columns.setdefault(name, _Column(names_money(name)))
            column.products += 1
            column.add(values, product.currency)
        for sale in product.sale if "price" in product.attributes else ():
            columns["price"].add(list(sale.price), product.currency)
    choice = FacetChoice()
    for name, column in sorted(columns.items()):
        if settings.excludes(name):
            choice.skipped[name] = "excluded by the settings"
        elif not settings.includes(name) and (reason := _fault(name, column)):
            choice.skipped[name] = reason
        else:
            choice.used += _facets(name, column)
            choice.examples[name] = [text for text, _ in column.texts.most_common(20)]
    return choice


def _facets(name: str, column: _Column) -> Iterator[Facet]:
    """One for each currency, the commonest first. Amounts that name none are taken to be in that."""
    apart = sorted(column.told_apart.union(meant_apart(column.texts)))
    currencies = sorted(filter(None, column.numbers), key=lambda code: (-column.numbers[code].total(), code))
    for position, currency in enumerate(currencies or [None]):
        numbers = column.numbers[currency] + (
            column.numbers[None] if currency and not position else Counter()
        )
        single = not column.is_money and (names_size(name) or numbers.keys() <= {0, 1} or are_sizes(numbers))
        edges = round_edges(numbers) if numbers and not single else []
        yield Facet(name=name, edges=edges, currency=currency, accents_matter=apart)


def meant_apart(texts: Iterable[str]) -> list[str]:
    """Two accented spellings, such as pâte and pâté, are no one's slip of leaving the accents out."""
    return _alike_but_for_accents(text for text in texts if unaccented(word := folded(text)) != word)


def _alike_but_for_accents(texts: Iterable[str]) -> list[str]:
    words = Counter(map(unaccented, set(map(folded, texts))))
    return [word for word, spellings in words.items() if spellings > 1]


def _fault(name: str, column: _Column) -> str | None:
    if sum(numbers.total() for numbers in column.numbers.values()) >= column.text_count:
        return "ids" if names_id(name) and not names_money(name) else None
    texts, total = column.texts, column.texts.total()
    if sum(count for text, count in texts.items() if _ADDRESS.match(text)) * 2 > total:
        return "URLs"
    if names_prose(name) or sum(count for text, count in texts.items() if _is_prose(text)) * 2 > total:
        return "free text"
    if sum(count for text, count in texts.items() if _MOMENT.match(text)) * 2 > total:
        return "times"
    # A filter is of use where several products share its value.
    words: Counter[str] = Counter()
    for text, count in texts.items():
        words[folded(text)] += count
    alone = sum(count == 1 for count in words.values()) / total
    if names_id(name) and alone > 0.5:
        return "ids"
    if column.products >= _ENOUGH and alone > 0.8:
        return "nearly every product has its own value"
    return None


def _is_prose(text: str) -> bool:
    """A category's path may be long, but none of its levels is."""
    levels = re.split(r"[>/]", text)
    return bool(_MARKUP.search(text)) or any(len(level) > 80 or level.count(" ") >= 9 for level in levels)
