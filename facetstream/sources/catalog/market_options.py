"""The entries of `--catalog-map` that speak of markets, such as `market.se=Sweden`."""

from dataclasses import dataclass, field

from facetstream.schemas.errors import UserError
from facetstream.schemas.markets import BASE, MAX_NAME, market_name
from facetstream.sources.amounts import money_in
from facetstream.sources.report import printable


@dataclass
class MarketOptions:
    """Each is by the market's name in events."""

    written: dict[str, str] = field(default_factory=dict)
    """Its name in the file."""
    currencies: dict[str, str] = field(default_factory=dict)
    """Of prices that name none."""
    formats: dict[str, str] = field(default_factory=dict)
    """Of its own feed, where that is not the main one's."""

    @classmethod
    def taken_from(cls, fields: dict[str, str]) -> "MarketOptions":
        """Removes its entries from `fields`."""
        options = cls()
        if _is_currency_code(fields.get("currency", "")):
            options.currencies[BASE] = fields.pop("currency")
        for key in list(fields):
            match key.split(".", 1):
                case ["market", name]:
                    options.written[checked_name(name)] = checked_name(fields.pop(key))
                case ["format", name]:
                    options.formats[checked_name(name)] = fields.pop(key)
                case ["currency", name]:
                    if not _is_currency_code(code := fields.pop(key).upper()):
                        raise UserError(
                            f"--catalog-map {printable(key)}: give a currency's code, such as SEK."
                        )
                    options.currencies[checked_name(name)] = code
        return options

    def names_for(self, written: str) -> list[str]:
        """One market of the file, such as Europe, may stand for several of the events'."""
        renamed = [name for name, source in self.written.items() if source == written]
        return renamed or ([] if written in self.written else [written])


def checked_name(given: str) -> str:
    if not (name := market_name(given)):
        raise UserError(f"A market's name has 1 to {MAX_NAME} characters, unlike {printable(given)!r}.")
    return name


def _is_currency_code(text: str) -> bool:
    return len(text) == 3 and text.isupper() and money_in(f"1 {text}") == (1, text)
