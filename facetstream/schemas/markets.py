"""The names of markets and locales. Anything else counts as none, since its event is still worth having."""

import re
from typing import Annotated

from pydantic import BeforeValidator

from facetstream.schemas.text import tidy

BASE = ""
"""The market of an event that names none: the base catalogue."""
MAX_NAME, MAX_MARKETS = 64, 250
_LOCALE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{1,8}){0,4}")


def market_name(given: object) -> str | None:
    """`SE` and `se` are one market."""
    name = tidy(str(given)).lower() if type(given) in (str, int) else ""
    return name if 0 < len(name) <= MAX_NAME else None


def locale_name(given: object) -> str | None:
    """In lower case, with hyphens."""
    name = (market_name(given) or "").replace("_", "-")
    return name if _LOCALE.fullmatch(name) else None


MarketName = Annotated[str | None, BeforeValidator(market_name)]
LocaleName = Annotated[str | None, BeforeValidator(locale_name)]
