"""Replays held-out sessions through the serving step and scores the answers."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl

from facetstream.arrays import Array
from facetstream.counts.log import Log
from facetstream.counts.tables import VIEWS
from facetstream.evaluation import metrics
from facetstream.evaluation.answers import Lists, model_lists
from facetstream.evaluation.baselines import BASELINES, Baselines
from facetstream.evaluation.bootstrap import Bootstrap
from facetstream.evaluation.report import HEADLINES, MEANINGS, Lead, Measures, Report, Slice
from facetstream.evaluation.truth import Truth
from facetstream.recommender import Recommender
from facetstream.schemas.errors import UserError
from facetstream.training.cases import shopping_in

_FEWEST_SESSIONS = 30
_LENGTHS = {
    "first event": (1, 1),
    "2nd or 3rd event": (2, 3),
    "4th to 9th event": (4, 9),
    "10th or later": (10, np.inf),
}


class Scored:
    """One model's answers to one log, scored view by view."""

    def __init__(self, recommender: Recommender, events: pl.DataFrame) -> None:
        model = recommender.model
        shopping = shopping_in(
            events, model.catalog, recommender.phrases.find, recommender.session_ttl, known_only=False
        )
        self.log, views = shopping.log, shopping.cases.on("product")
        if not len(views.positions):
            raise UserError("The log has no views to evaluate on.")
        self.positions, self.truth = views.positions, Truth(self.log, views, model)
        self.lists = model_lists(recommender, events, self.positions)
        self.scores = self.truth.scores(self.lists)
        self.bootstrap = Bootstrap(self.truth.cases.sessions)


def evaluate(recommender: Recommender, events: pl.DataFrame, *, check_overlap: bool = True) -> Report:
    """`events` is a time-sorted log."""
    scored, model = Scored(recommender, events), recommender.model
    truth, bootstrap = scored.truth, scored.bootstrap
    lists: dict[str, Lists] = {
        "model": scored.lists,
        **Baselines(recommender).lists(truth.cases.requests.histories),
    }
    scores = {"model": scored.scores} | {name: truth.scores(lists[name]) for name in BASELINES}

    def measures(names: list[str], views: Array | bool = True) -> dict[str, Measures]:
        return {
            method: {
                name: found
                for name in names
                if (found := bootstrap.mean(np.where(views, by_name[name], np.nan)))
            }
            for method, by_name in scores.items()
        }

    methods, leads = measures(list(MEANINGS)), {}
    for name in HEADLINES:
        if name in methods["model"]:
            rival = max(BASELINES, key=lambda baseline: methods[baseline][name].value)
            if lead := bootstrap.mean(scores["model"][name] - scores[rival][name]):
                leads[name] = Lead(baseline=rival, **lead.model_dump())

    known = model.counts.products[truth.cases.requests.pivots, VIEWS] > 0
    parts = {
        name: (truth.lengths >= least) & (truth.lengths <= most) for name, (least, most) in _LENGTHS.items()
    }
    parts |= {"known product": known, "new product": ~known}
    values, informative = (
        len(model.catalog.vocabulary) - 1,
        np.unique(truth.cases.sessions[truth.cases.targets.any(1)]),
    )
    return Report(
        model_version=recommender.version,
        sessions=len(scored.log.lengths),
        views=len(truth.lengths),
        methods=methods,
        coverage={
            method: {
                target: round(metrics.coverage(getattr(listed, target), values), 4)
                for target in Lists._fields[:2]
            }
            for method, listed in lists.items()
        },
        leads=leads,
        slices=[
            Slice(name=name, views=int(views.sum()), methods=measures(HEADLINES, views))
            for name, views in parts.items()
            if views.any()
        ],
        **_verdict(leads, len(informative)),
        warnings=list(
            _warnings(scored.log, model.manifest.learned.last_session_start if check_overlap else None)
        ),
    )


def _verdict(leads: dict[str, Lead], sessions: int) -> dict[str, Any]:
    ahead = ", ".join(name for name, lead in leads.items() if lead.low > 0)
    behind = ", ".join(name for name, lead in leads.items() if lead.high < 0)
    if sessions < _FEWEST_SESSIONS:
        verdict, advice = (
            "too little data",
            f"No verdict: that takes {_FEWEST_SESSIONS} sessions that go on after a view, not {sessions}.",
        )
    elif ahead and behind:
        verdict, advice = (
            "mixed",
            f"Deploy with care: it beats every baseline on {ahead}, but trails one on {behind}.",
        )
    elif ahead:
        verdict, advice = (
            "better",
            f"Worth deploying: it beats every baseline on {ahead}, and trails on nothing.",
        )
    elif behind:
        verdict, advice = (
            "worse",
            f"Not worth deploying: a simple baseline beats it on {behind}. Train on a longer log.",
        )
    else:
        verdict, advice = (
            "no better",
            "Not shown to be worth deploying: it is level with the best simple baseline.",
        )
    return {"verdict": verdict, "advice": advice}


def _warnings(log: Log, last_trained: int | None) -> Iterator[str]:
    if last_trained is not None and (early := (log.starts < last_trained).mean()) > 0.005:
        until = datetime.fromtimestamp(last_trained / 1000, UTC)
        yield (
            f"This log overlaps the training log: {early:.0%} of its sessions start before "
            f"{until:%Y-%m-%d %H:%M} UTC. The scores flatter the model; evaluate on later sessions."
        )
    if (unknown := (log.items == 0).mean()) > 0.005:
        yield f"{unknown:.0%} of the events name a product that the model's catalogue lacks."
