"""Replays held-out sessions through the serving step, and sets the scores beside the baselines'."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from facetstream.arrays import Array
from facetstream.counts.tables import VIEWS, Counts
from facetstream.evaluation import metrics
from facetstream.evaluation.answers import Lists, Offers
from facetstream.evaluation.baselines.offers import baseline_offers
from facetstream.evaluation.report import HEADLINES, MEANINGS, OWN, PAGE_OF, Lead, Measures, Report, Slice
from facetstream.evaluation.scored import Scored
from facetstream.evaluation.verdict import verdict_on, warnings_of
from facetstream.recommender import Recommender
from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.rules import Rules

_LENGTHS = {
    "first event": (1, 1),
    "2nd or 3rd event": (2, 3),
    "4th to 9th event": (4, 9),
    "10th or later": (10, np.inf),
}
Scores = dict[str, dict[str, Array]]
"""By method, measure and case."""


def evaluate(recommender: Recommender, events: pl.DataFrame, *, check_overlap: bool = True) -> Report:
    """`events` is a time-sorted log. One that learns is also shown frozen, and its baselines learn."""
    learning = recommender.counter is not None
    own = {"model": Scored(recommender, events)}
    own |= {"frozen": Scored(recommender.frozen(), events)} if learning else {}
    scored, model = own["model"], recommender.model
    if not (scored.truths or len(scored.views.lengths)):
        raise UserError("The log has no view or cart to evaluate on.")
    scores: Scores = {method: one.scores for method, one in own.items()}
    on_views = {method: one.offers["product"] for method, one in own.items() if "product" in one.offers}
    requests = {page: truth.cases.requests for page, truth in scored.truths.items()}
    for (page, method), offers in baseline_offers(
        recommender, requests, scored.log, learning=learning
    ).items():
        scores[method] = scored.truths[page].scores(offers)
        on_views |= {method: offers} if page == "product" else {}

    methods = _measures(scored, scores, MEANINGS)
    leads = dict(_leads(scored, scores, methods))
    deciding = {name: lead for name, lead in leads.items() if name in scored.deciding}
    verdict, advice = verdict_on(deciding, scored.telling_sessions)
    last_trained = model.manifest.learned.last_session_start if check_overlap else None
    return Report(
        model_version=recommender.version,
        sessions=len(scored.log.lengths),
        views=len(scored.views.lengths),
        pages={page: len(truth.cases.steps) for page, truth in scored.truths.items()},
        has_visits=scored.has_visits,
        learning=learning,
        methods=methods,
        coverage={
            method: _coverage(offers, len(model.catalog.vocabulary)) for method, offers in on_views.items()
        },
        leads=leads,
        rules=_effect_of_rules(recommender, events, scored),
        slices=list(_slices(scored, scores, model.counts)),
        verdict=verdict,
        advice=advice,
        warnings=[*warnings_of(scored.log, last_trained), *recommender.shop.unmatched_rules()],
    )


def _effect_of_rules(recommender: Recommender, events: pl.DataFrame, as_set: Scored) -> Measures:
    """A campaign is judged before it runs, so its dates are set aside."""
    rules, scored = recommender.settings.rules, []
    if rules == (none := Rules(discovery=rules.discovery)):
        return {}
    try:
        for trial in rules.at_all_times(), none:
            recommender.use_rules(trial)
            scored.append(as_set if trial == rules else Scored(recommender, events))
    finally:
        recommender.use_rules(rules)
    ruled, free = scored
    names = [name for name in HEADLINES if name in ruled.scores]
    return {
        name: found for name in names if (found := ruled.mean(name, ruled.scores[name] - free.scores[name]))
    }


def _measures(
    scored: Scored, scores: Scores, names: Iterable[str], cases: Array | bool = True
) -> dict[str, Measures]:
    means = {
        method: {
            name: mean
            for name in names
            if name in by_name and (mean := scored.mean(name, np.where(cases, by_name[name], np.nan)))
        }
        for method, by_name in scores.items()
    }
    return {method: found for method, found in means.items() if found or method in OWN}


def _leads(scored: Scored, scores: Scores, methods: dict[str, Measures]) -> Iterator[tuple[str, Lead]]:
    for name in HEADLINES:
        rivals = {
            one: found[name].value for one, found in methods.items() if name in found and one not in OWN
        }
        if rivals:
            rival = max(rivals, key=rivals.__getitem__)
            if lead := scored.mean(name, scores["model"][name] - scores[rival][name]):
                yield name, Lead(baseline=rival, **lead.model_dump())


def _slices(scored: Scored, scores: Scores, counts: Counts) -> Iterator[Slice]:
    lengths, known = scored.views.lengths, counts.products[scored.views.cases.requests.pivots, VIEWS] > 0
    parts = {name: (lengths >= least) & (lengths <= most) for name, (least, most) in _LENGTHS.items()}
    measures = [name for name in HEADLINES if PAGE_OF[name] == "product"]
    for name, views in (parts | {"known product": known, "new product": ~known}).items():
        if views.any() and "product" in scored.truths:
            yield Slice(name=name, views=int(views.sum()), methods=_measures(scored, scores, measures, views))


def _coverage(offers: Offers, values: int) -> dict[str, float]:
    return {
        target: round(metrics.coverage(getattr(offers, target), values - 1), 4)
        for target in Lists._fields[:2]
    }
