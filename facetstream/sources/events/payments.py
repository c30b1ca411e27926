"""What a line of an order paid, from its amount, or its price and quantity."""

import re

from facetstream.sources.amounts import amount_in, number

MAY_BE_THOUSANDS = r"^[1-9][0-9]{0,2}\.[0-9]{3}$"
_NO_NUMBER = "An amount that is no number is left out"
_EITHER = "An amount such as 1.299 is read with a decimal point. If it is 1299, use --map decimal=comma"


class Payments:
    def __init__(self, decimal_comma: bool | None) -> None:
        self._decimal_comma = decimal_comma
        self.doubts: set[str] = set()
        """What is worth a note, until the caller clears it."""

    def paid(self, amount: object, price: object = None, quantity: object = None) -> float | None:
        """Where the decimal mark is not given, a line's `8,50` shows how to read its `1.200`."""
        cells = amount, price, quantity
        texts = [cell for cell in cells if isinstance(cell, str)]
        comma = self._decimal_comma
        if comma is None:
            comma = any((found := amount_in(text)) and found.with_point is None for text in texts)
            if not comma and any(re.match(MAY_BE_THOUSANDS, text) for text in texts):
                self.doubts.add(_EITHER)
        whole, each, count = (number(cell, comma) for cell in cells)
        if whole is None and each is not None:
            return number(each * (count or 1))
        if whole is None and (isinstance(amount, str) or isinstance(price, str)):
            self.doubts.add(_NO_NUMBER)
        return whole
