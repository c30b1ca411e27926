"""What an evaluation finds."""

from typing import Literal

from pydantic import BaseModel

from facetstream.evaluation.bootstrap import Estimate
from facetstream.schemas.event import Page

OWN = ("model", "frozen")
"""The methods that are no baselines."""
_OFF_THE_PRODUCT_PAGE: dict[str, Page] = {
    "ranking_mrr": "results",
    "narrowing": "results",
    "complement_hit": "cart",
    "picks_hit": "home",
}
HEADLINES = ["journey_recall", "journey_new", "decision_recall", "alternatives_hit", *_OFF_THE_PRODUCT_PAGE]
MEANINGS = {
    "journey_recall": "share of the next viewed product's values in the first 5 journey filters",
    "journey_new": "the same for values new to the session, in all 10",
    "decision_recall": "share of the next purchased product's values in the first 5 decision filters",
    "alternatives_hit": "how often the next product new to the session was in a group",
    "journey_precision": "share of the first 5 journey filters that the next viewed product had",
    "journey_mrr": "one over the place of the first journey filter that it had",
    "journey_popularity_bias": "mean share of training views that had an offered journey filter",
    "decision_precision": "share of the first 5 decision filters that the next purchased product had",
    "decision_mrr": "one over the place of the first decision filter that it had",
    "decision_popularity_bias": "mean share of training views that had an offered decision filter",
    "alternatives_ndcg": "NDCG of the 10 best-scored alternatives, against the products met later",
    "alternatives_recall": "share of the products met later that were among those 10",
    "alternatives_precision": "share of those 10 that were met later",
    "ranking_mrr": "one over the place in the ranking of the result that was taken up next",
    "narrowing": "share of the other results removed by the best of the first 5 filters that keep that one",
    "complement_hit": "how often the next product put in the cart was among the 10 complements",
    "picks_hit": "how often the first product after a visit was among the 10 picks",
}
PAGE_OF: dict[str, Page] = {name: _OFF_THE_PRODUCT_PAGE.get(name, "product") for name in MEANINGS}
Verdict = Literal["better", "mixed", "no better", "worse", "too little data"]
Measures = dict[str, Estimate]


class Lead(Estimate):
    """The model's score less that of the best baseline."""

    baseline: str


class Slice(BaseModel):
    """Some of the views, with the product page's headline measures by method."""

    name: str
    views: int
    methods: dict[str, Measures]


class Report(BaseModel):
    model_version: str
    sessions: int
    views: int
    pages: dict[Page, int]
    """How many answers each page gave."""
    has_visits: bool
    """If not, picks are scored on sessions' first products, and other measures give the verdict."""
    learning: bool
    """Whether the baselines also counted the log's earlier events."""
    methods: dict[str, Measures]
    """`model`, perhaps `frozen`, and each baseline. A measure that nothing was scored on is left out."""
    coverage: dict[str, dict[str, float]]
    """By method and target, the share of all values that were ever offered."""
    leads: dict[str, Lead]
    rules: Measures = {}
    """What the shop's rules add to each measure, as if they all ran throughout the log. Below 0 is a cost."""
    slices: list[Slice]
    verdict: Verdict
    advice: str
    warnings: list[str]
