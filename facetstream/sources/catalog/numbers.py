"""Which columns of text hold amounts, and how they write them."""

from collections.abc import Mapping

from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Values, currency_of
from facetstream.sources.amounts import Amount, amount_in
from facetstream.sources.names import names_code, names_money
from facetstream.sources.ranges import are_sizes
from facetstream.sources.report import Place, Report, listing, printable

FEW = 12
"""So few whole numbers, such as 2, 4 and 6 doors, are better filters as they are."""
_TRIAL = 1000


class NumberColumns:
    """Keeps each attribute's distinct texts for as long as they may be amounts."""

    def __init__(self, decimal_comma: bool | None, report: Report) -> None:
        self._decimal_comma, self._report = decimal_comma, report
        self._texts: dict[str, dict[str, Place]] = {}
        self._words: set[str] = set()

    def see(self, attributes: Mapping[str, Values], line: int) -> None:
        for name, values in attributes.items():
            if name not in self._words:
                texts = self._texts.setdefault(name, {})
                for value in values:
                    if value not in texts and isinstance(value, str):
                        texts[value] = self._report.at(line)
                        if len(texts) == _TRIAL and not _mostly(name, len(_amounts(texts)), len(texts)):
                            self._words.add(name)

    def tables(self) -> tuple[dict[str, dict[str, float | None]], dict[str, str]]:
        """For each attribute of amounts, each text's number, or None where a cell holds something else.

        And the currency of each text that names one.
        """
        tables, currencies = {}, {}
        for name, texts in self._texts.items():
            amounts = {} if name in self._words else _amounts(texts)
            if _mostly(name, len(amounts), len(texts)) and _are_amounts(name, list(amounts.values())):
                tables[name] = self._table(name, texts, amounts)
                for text, amount in amounts.items():
                    if amount.is_money() and (currency := currency_of(amount.unit)):
                        currencies[text] = currency
        return tables, currencies

    def _table(
        self, name: str, texts: dict[str, Place], amounts: dict[str, Amount]
    ) -> dict[str, float | None]:
        comma = self._uses_comma(name, texts, amounts)
        table = dict.fromkeys(texts) | {text: amount.value(comma) for text, amount in amounts.items()}
        if others := [text for text in texts if text not in amounts]:
            note = f"{printable(name)} is left out where it is no number: {listing(others, 3)}"
            self._report.notes[note] = texts[others[0]]
        if (
            len(units := sorted({amount.unit for amount in amounts.values() if not amount.is_money()} - {""}))
            > 1
        ):
            self._report.note(f"{printable(name)} mixes {listing(units)}, which are not converted")
        return table

    def _uses_comma(self, name: str, texts: dict[str, Place], amounts: dict[str, Amount]) -> bool:
        if self._decimal_comma is not None:
            return self._decimal_comma
        points = any(amount.with_comma is None for amount in amounts.values())
        commas = any(amount.with_point is None for amount in amounts.values())
        if points == commas:
            for text, amount in amounts.items():
                # A weight of 1.250 is usual, but a price has no third decimal.
                if amount.value(True) != amount.value(False) and ("," in text or commas or names_money(name)):
                    raise UserError(
                        f"{texts[text]}: {printable(name)} {printable(text)} may be {amount.with_point:g} or"
                        f" {amount.with_comma:g}. Name the decimal mark, with --catalog-map decimal=point"
                        " or --catalog-map decimal=comma."
                    )
        return commas and not points


def _amounts(texts: dict[str, Place]) -> dict[str, Amount]:
    return {text: amount for text in texts if (amount := amount_in(text))}


def _mostly(name: str, amounts: int, texts: int) -> bool:
    return amounts > 0 and amounts >= texts * (0.5 if names_money(name) else 0.8) and not names_code(name)


def _are_amounts(name: str, amounts: list[Amount]) -> bool:
    if names_money(name) or all(amount.is_money() for amount in amounts):
        return True
    units = {amount.unit for amount in amounts}
    if units == {""} and are_sizes({amount.value(False) for amount in amounts}):
        return False
    if units == {""} and any(amount.value(False) % 1 for amount in amounts):
        return True
    return len(units) == 1 and len(amounts) > FEW
