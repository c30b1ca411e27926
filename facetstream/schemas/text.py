"""Ids, text and yes-or-no values, read the same way from files, messages and the command line."""

import re
import unicodedata
from decimal import Decimal

MAX_ID = 256
MAX_TEXT = 2000
"""Of a title or a value. Longer text is prose, of which the start is enough."""
EXACT_FLOATS = 2**53
"""A larger float has lost digits, and would name another product."""
_WHOLE = re.compile(r"([0-9]+)\.0+")
_YES = {"true", "t", "yes", "y", "1", "instock", "available", "preorder", "backorder", "onbackorder"}
_NO = {"false", "f", "no", "n", "0", "outofstock", "soldout", "unavailable", "discontinued"}


def tidy(text: str) -> str:
    """Without padding, and with one encoding of each accent and space."""
    text = text.replace("\0", "")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return text.strip()


def squash(name: str) -> str:
    """A keyword without its spelling: `Session ID`, `sessionId` and `session_id` are one."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def optional_id(value: object) -> str | None:
    """An id as text. A spreadsheet's 5863.0 is 5863, and 004217 keeps its zeros."""
    if isinstance(value, str):
        text = value if value.isalnum() and value.isascii() else tidy(value)
    elif value is None or value != value:
        return None
    elif type(value) in (int, Decimal) or (type(value) is float and abs(value) < EXACT_FLOATS):
        text = str(value)
    else:
        raise ValueError("should be text or a whole number")
    if ".0" in text and (whole := _WHOLE.fullmatch(text)):
        text = whole[1]
    if len(text) > MAX_ID:
        raise ValueError(f"is longer than {MAX_ID} characters")
    return text or None


def required_id(value: object) -> str:
    if (text := optional_id(value)) is None:
        raise ValueError("is missing")
    return text


def ids(values: object) -> list[str]:
    """A list of ids, or a single one, without blanks and repeats."""
    found = map(optional_id, values if isinstance(values, list | tuple) else [values])
    return list(dict.fromkeys(filter(None, found)))


def yes_or_no(value: object) -> bool | None:
    """A flag, a stock status or a count in stock. None if it is blank."""
    if value is None or not (text := tidy(str(value))):
        return None
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
        return float(text) > 0
    if (word := squash(text)) in _YES or word in _NO:
        return word in _YES
    raise ValueError("should be true or false")
