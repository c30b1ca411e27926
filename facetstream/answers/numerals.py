"""Numbers and money as a locale writes them."""

from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from facetstream.schemas.product import number_text

if TYPE_CHECKING:
    from babel import Locale

_GROUPED_FROM = 10_000  # So that a year stays "2024".


class Numerals:
    """Babel is slow to import, and so waits until there is a number to write."""

    def __init__(self, locales: list[str]) -> None:
        """The last of the locales that Babel knows is used, or else English."""
        self._locales = locales

    def number(self, number: float) -> str:
        from babel.numbers import format_decimal

        return format_decimal(
            Decimal(number_text(number)),
            locale=self._locale,
            decimal_quantization=False,
            group_separator=abs(number) >= _GROUPED_FROM,
        )

    def money(self, amount: float, currency: str) -> str:
        """A whole amount has no decimals."""
        from babel.numbers import format_currency, get_currency_symbol

        pattern = self._locale.currency_formats["standard"].pattern
        if get_currency_symbol(currency, self._locale)[-1].isalpha():
            pattern = pattern.replace("¤#", "¤\u00a0#")
        pattern = pattern if amount % 1 else pattern.replace(".00", "")
        return format_currency(amount, currency, pattern, self._locale, currency_digits=False)

    @cached_property
    def _locale(self) -> "Locale":
        from babel import Locale, UnknownLocaleError

        for name in reversed(self._locales):
            with suppress(UnknownLocaleError, ValueError):
                return Locale.parse(name, sep="-")
        return Locale("en")
