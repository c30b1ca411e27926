"""Numbers written as text: `24.00 EUR`, `$1,299`, `12,5`.

price-parser gives one reading where there are two, and finds an amount in `A4` and `004217`.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from facetstream.schemas.product import LARGEST_NUMBER, currency_of

_UNIT = r"[^\d\s.,+\u2212-]{1,6}\.?"
_AMOUNT = re.compile(
    rf"(?P<before>{_UNIT})? ?(?P<digits>[-+\u2212]?[0-9.,][0-9.,' ]*?(?:[eE][-+]?[0-9]{{1,3}})?)"
    rf" ?(?P<after>{_UNIT})?"
)
_WITH_POINT = re.compile(r"[-+]?(?:(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.\d+)?|\.\d+)")
_NEGATIVE = re.compile(r"\((.+)\)|(.*[0-9])-")
_LOCAL_SIGNS = {"kr", "zł", "kč", "lei", "eur", "euro", "usd", "gbp", "sek", "chf", "руб", "円", "元", "원"}
_SWAP = str.maketrans(".,", ",.")
_GROUPING = str.maketrans("", "", ",' ")


class Amount(NamedTuple):
    """Both readings of a number. `1,299` has two, and `24,00` only one."""

    with_point: float | None
    with_comma: float | None
    unit: str

    def value(self, decimal_comma: bool) -> float:
        """The reading that is asked for, or else the only one."""
        first, second = (self.with_comma, self.with_point) if decimal_comma else self[:2]
        return (second or 0.0) if first is None else first

    def is_money(self) -> bool:
        return _is_currency(self.unit)


@lru_cache(1024)
def _is_currency(unit: str) -> bool:
    if len(unit) == 3 and unit.isupper():
        from babel.numbers import is_currency

        return is_currency(unit)
    return (
        any(unicodedata.category(sign) == "Sc" for sign in unit) or unit.lower().rstrip(".") in _LOCAL_SIGNS
    )


def amount_in(text: str) -> Amount | None:
    """None for what is no number, or a code such as 004217."""
    if len(text) > 40 or not (match := _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text).strip())):
        return None
    digits = match["digits"].lower().replace("\u2212", "-")
    amount = Amount(_value(digits), _value(digits.translate(_SWAP)), match["before"] or match["after"] or "")
    if amount.with_point is None and amount.with_comma is None:
        return None
    # Letters before digits make a name, such as A4 or v394.
    return None if match["before"] and not amount.is_money() else amount


def _value(digits: str) -> float | None:
    mantissa = digits.partition("e")[0]
    if not _WITH_POINT.fullmatch(mantissa):
        return None
    value = float(digits.translate(_GROUPING))
    return value if abs(value) < LARGEST_NUMBER else None


def number(given: object, decimal_comma: bool = False) -> float | None:
    """One number by itself. Accountants write a negative one as `(5)` or `5-`."""
    if isinstance(given, int | float) and not isinstance(given, bool):
        return float(given) if abs(given) < LARGEST_NUMBER else None
    if given is None or isinstance(given, list | dict):
        return None
    negative = _NEGATIVE.fullmatch(text := str(given).strip())
    if not (amount := amount_in(negative[1] or negative[2] if negative else text)):
        return None
    return amount.value(decimal_comma) * (-1 if negative else 1)


def money_in(text: str) -> tuple[float, str | None] | None:
    """An amount that JSON gives as text, such as "24.00" or "24.00 EUR", and its currency."""
    if (amount := amount_in(text)) and (not amount.unit or amount.is_money()):
        return amount.value(decimal_comma=False), currency_of(amount.unit)
    return None
