"""One model's answers to one log, scored event by event."""

from typing import Any, Protocol

import numpy as np
import polars as pl

from facetstream.arrays import Array
from facetstream.evaluation.answers import model_offers
from facetstream.evaluation.bootstrap import Bootstrap, Estimate
from facetstream.evaluation.page_truth import SearchTruth, ShelfTruth
from facetstream.evaluation.report import HEADLINES, PAGE_OF
from facetstream.evaluation.truth import Truth
from facetstream.recommender import Recommender
from facetstream.schemas.event import Page
from facetstream.training.cases import Cases, shopping_in, with_carts


class PageTruth(Protocol):
    cases: Cases

    def scores(self, offers: Any, /) -> dict[str, Array]:
        """Each measure by case, NaN where it does not apply."""


class Scored:
    """Which cases there are depends on the log alone, so two models' scores can be subtracted."""

    def __init__(self, recommender: Recommender, events: pl.DataFrame) -> None:
        model, events = recommender.model, with_carts(events)
        shopping = shopping_in(
            events, model.catalog, recommender.phrases.find, recommender.session_ttl, known_only=False
        )
        self.log = shopping.log
        self.views = Truth(self.log, shopping.cases.on("product"), model)
        self.has_visits = bool(len(shopping.cases.on("home").steps))
        # With no attributes there are no filters, and no groups either.
        values = model.catalog.values if len(model.catalog.vocabulary) > 1 else None
        truths: dict[Page, PageTruth] = {"product": self.views} if values else {}
        truths |= {
            "results": SearchTruth(shopping, values),
            "cart": ShelfTruth.of_carts(shopping, (events["type"] == "cart").to_numpy()),
            "home": (ShelfTruth.of_visits if self.has_visits else ShelfTruth.of_arrivals)(shopping),
        }
        self.truths = {page: truth for page, truth in truths.items() if len(truth.cases.steps)}
        """Of the pages that the log has."""
        positions = {page: truth.cases.positions for page, truth in self.truths.items()}
        with recommender.on_trial():
            self.offers = model_offers(recommender, events, positions)
        self.scores = {
            name: scores
            for page, truth in self.truths.items()
            for name, scores in truth.scores(self.offers[page]).items()
        }
        self.bootstraps = {page: Bootstrap(truth.cases.sessions) for page, truth in self.truths.items()}

    @property
    def deciding(self) -> list[str]:
        """The measures that a model is judged by. Picks with no visits are one only for want of any other."""
        names = [name for name in HEADLINES if name in self.scores]
        return [name for name in names if self.has_visits or name != "picks_hit"] or names

    @property
    def telling_sessions(self) -> int:
        """How many have a score on one of those measures."""
        telling = np.zeros(len(self.log.lengths), bool)
        for name in self.deciding:
            telling[self.truths[PAGE_OF[name]].cases.sessions[~np.isnan(self.scores[name])]] = True
        return int(telling.sum())

    def mean(self, measure: str, scores: Array) -> Estimate | None:
        """Of scores by case of that measure's page."""
        return self.bootstraps[PAGE_OF[measure]].mean(scores)
