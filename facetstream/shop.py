"""All about a shop that may change while its model serves: catalogue, markets, languages and rules."""

import logging
from collections import Counter
from itertools import batched

import numpy as np

from facetstream.answers.locales import locale_for
from facetstream.answers.phrases import Phrases
from facetstream.catalog.catalog import Change, Changes
from facetstream.catalog.listings import ON_SALE
from facetstream.models.live import LiveModel
from facetstream.models.model import Model
from facetstream.ranking.campaigns import Campaign
from facetstream.ranking.reports import refuse_misspelt_limits, unmatched
from facetstream.ranking.requests import PAGE_NAMES, Requests
from facetstream.ranking.steering import Steering
from facetstream.schemas.markets import BASE
from facetstream.schemas.product import attribute_name
from facetstream.schemas.settings import Settings
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.schemas.settings.rules import Rules
from facetstream.sources import privacy

log = logging.getLogger(__name__)

Audience = tuple[str, str | None]
"""A market that the catalogue has, and a locale that there are words for."""
_MOST_UNKNOWN, _PRODUCTS_AT_ONCE = 300, 20_000


class LiveShop:
    def __init__(self, model: Model, settings: Settings) -> None:
        self._model, catalog, self._live = model, model.catalog, LiveModel(model)
        refuse_misspelt_limits(settings.rules, catalog)
        for name, texts in self.untrained_attributes(settings.rules, settings.attributes).items():
            catalog.vocabulary.add_attribute(name, ["Yes"] if name == ON_SALE else texts)
        # A rule may go by a margin. That does not make it something to show.
        private = privacy.held_back(catalog.vocabulary.added, [], settings.attributes)
        hidden = settings.attributes.model_copy(update={"exclude": [*settings.attributes.exclude, *private]})
        self._settings, catalog.details = (
            settings.model_copy(update={"attributes": hidden}),
            settings.output.details,
        )
        self.phrases = Phrases(catalog.vocabulary, settings.wording)
        self._phrases: dict[str | None, Phrases] = {None: self.phrases}
        self.steering = Steering(catalog, self._settings, self.phrases.label, self._follow_vocabulary)
        self.unknown_markets = Counter[str]()
        """By name, the requests that got the base catalogue for want of their own."""
        if model.manifest.learned.has_markets or catalog.details or catalog.vocabulary.added:
            for some in batched(model.products(), _PRODUCTS_AT_ONCE):
                self.apply({product.item_id: product for product in some})

    def untrained_attributes(self, rules: Rules, attributes: AttributeSettings) -> dict[str, list[str]]:
        """Those that are named and that the vocabulary lacks, each with the values that rules name."""
        named = {name: list[str]() for name in attributes.include} | rules.named_values
        lacking = (name for name in named if not self._model.catalog.vocabulary.named(name))
        return {attribute_name(name): named[name] for name in lacking}

    def use_rules(self, rules: Rules) -> None:
        """They must name no `untrained_attributes`."""
        refuse_misspelt_limits(rules, self._model.catalog)
        self._settings = self._settings.model_copy(update={"rules": rules})
        self.steering.use(self._settings)

    def unmatched_rules(self) -> list[str]:
        rules = self._settings.rules
        if not (rules.pins or rules.boosts or rules.all_blocks):
            return []
        for name in list(self._model.catalog.listings):
            self.steering.campaign(market=name)  # A market's ranges exist once it has been used.
        return unmatched(rules, self._model.catalog, self.phrases.label)

    def apply(self, changes: Changes) -> None:
        self._follow(self._live.apply(changes))

    def audience(self, market: str | None, locale: str | None) -> Audience:
        if market and market not in self._model.catalog.listings:
            name = (
                market
                if market in self.unknown_markets or len(self.unknown_markets) < _MOST_UNKNOWN
                else "others"
            )
            if name not in self.unknown_markets and len(self._model.catalog.listings) > 1:
                log.warning("No product names the market %r, so its events get the base catalogue.", name)
            self.unknown_markets[name] += 1
            market = BASE
        return market or BASE, locale_for(locale, self._settings.wording)

    def phrases_in(self, locale: str | None) -> Phrases:
        if locale not in self._phrases:
            self._phrases[locale] = Phrases(self._model.catalog.vocabulary, self._settings.wording, locale)
        return self._phrases[locale]

    def ready_for(self, requests: Requests, market: str) -> Campaign:
        """For those of one page, between whose times no sale or rule begins or ends."""
        self._follow(self._live.move_to(time := int(requests.times[0])))
        campaign = self.steering.campaign(PAGE_NAMES[requests.pages[0]], market, time)
        self._live.prepare(np.append(requests.histories.items.data, requests.baskets.data))
        return campaign

    def _follow(self, change: Change | None) -> None:
        if change:
            self.steering.follow(change)
            for phrases in self._phrases.values():
                phrases.follow(change.respelled)

    def _follow_vocabulary(self) -> None:
        self._live.follow_vocabulary()
        for phrases in self._phrases.values():
            phrases.follow([])
