"""What a shop blocks, boosts and pins."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from facetstream.schemas.base import Id, Strict
from facetstream.schemas.event import Page
from facetstream.schemas.product import number_text, values_of
from facetstream.schemas.times import END, last_moment, milliseconds

MAX_RULES = 1000


def _texts(given: object) -> list[str]:
    return [one if isinstance(one, str) else number_text(one) for one in values_of(given)]


def _written(time: object) -> object:
    """TOML has dates and times of its own."""
    return time.isoformat() if hasattr(time, "isoformat") else time


Texts = Annotated[list[str], BeforeValidator(_texts), Field(min_length=1)]


class Rule(Strict):
    model_config = ConfigDict(validate_by_name=True)

    pages: list[Page] | None = None
    """Unset, all."""
    markets: list[Annotated[str, AfterValidator(str.lower)]] | None = None
    """Unset, all. The base catalogue is `""`."""
    start: Annotated[int, BeforeValidator(lambda time: milliseconds(_written(time)))] = Field(0, alias="from")
    """By the event's time."""
    until: Annotated[int, BeforeValidator(lambda time: last_moment(_written(time)))] = END
    """The first moment after it. A date without a time means the end of that day, in UTC."""

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.until <= self.start:
            raise ValueError("`until` must be later than `from`")
        return self

    def applies(self, page: Page, market: str, time: int) -> bool:
        here = (self.pages is None or page in self.pages) and (self.markets is None or market in self.markets)
        return here and self.start <= time < self.until


class Pin(Rule):
    """Puts a product at a place, where it is available and can be shown under true words."""

    item_id: Id
    position: int = Field(1, ge=1, le=1000)


class Block(Rule):
    """Products that are not offered."""

    item_ids: list[Id] = []
    """By id or alias."""
    values: dict[str, Texts] = {}
    """Also those that have one of the listed values of each of these attributes."""

    @model_validator(mode="after")
    def _names_products(self) -> Self:
        if not (self.item_ids or self.values):
            raise ValueError("a rule needs item_ids or values")
        return self


class Boost(Block):
    """Products whose scores are multiplied."""

    factor: float = Field(gt=0, le=1e6)
    """Below 1, it buries."""


class Rules(Strict):
    """What may be offered, and what is to be favoured. A running process follows its `--config` file's."""

    block_items: list[str] = []
    """Products, by id or alias, that are never offered."""
    block_values: dict[str, list[str]] = {}
    """Values, by attribute, that are never offered or named, and whose products are not offered."""
    within: list[str] = []
    """Attributes on which an alternative must share a value with the pivot, such as `category`."""
    discovery: bool = True
    """After the first five filters, favour values that the session has not met."""
    pins: list[Pin] = Field([], max_length=MAX_RULES)
    """Each with `item_id` and `position`, and perhaps `pages`, `markets`, `from` and `until`."""
    boosts: list[Boost] = Field([], max_length=MAX_RULES)
    """Each with `item_ids` or `values`, and a `factor`, and perhaps those four."""
    blocks: list[Block] = Field([], max_length=MAX_RULES)
    """Each with `item_ids` or `values`, and perhaps those four."""

    @property
    def all_blocks(self) -> list[Block]:
        lasting = [
            Block.model_construct(values={name: texts}) for name, texts in self.block_values.items() if texts
        ]
        return [
            *[Block.model_construct(item_ids=self.block_items)] * bool(self.block_items),
            *lasting,
            *self.blocks,
        ]

    @property
    def named_values(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for rule in *self.all_blocks, *self.boosts:
            for name, texts in rule.values.items():
                named.setdefault(name, []).extend(texts)
        return named

    def at_all_times(self) -> "Rules":
        """As they would be if each ran now."""
        lists = {
            name: [one.model_copy(update={"start": 0, "until": END}) for one in getattr(self, name)]
            for name in ("pins", "boosts", "blocks")
        }
        return self.model_copy(update=lists)
