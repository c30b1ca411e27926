"""Train on a newer log, and promote the result only if it is no worse than the serving model."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from pydantic import BaseModel

from facetstream.evaluation.bootstrap import Estimate
from facetstream.evaluation.scored import Scored
from facetstream.models.manifest import MANIFEST, read_manifest
from facetstream.models.migration import attribute_choices
from facetstream.models.replacing import surviving
from facetstream.models.runtimes.base import DeviceName
from facetstream.operations.promotion import promote
from facetstream.operations.training import train_model
from facetstream.recommender import Recommender
from facetstream.schemas.settings import Settings
from facetstream.sources.catalog import ProductTable
from facetstream.state.session import DEFAULT_TTL

TRIAL_SHARE, FEWEST_SESSIONS, MOST_SESSIONS = 0.1, 100, 20_000
TOLERANCE = 0.005
"""How far below zero the mean gain may be. Two seeds of one training differ too."""


class Outcome(BaseModel):
    promoted: bool
    reason: str
    serving: str
    """The version that the folder holds now."""
    sessions: int = 0
    """In the trial."""
    gains: dict[str, Estimate] = {}
    """The new model's scores less the old one's, on the same events."""


def with_exclusions_of(served: Path, settings: Settings) -> Settings:
    """What the serving model keeps from shoppers, its successor keeps from them too."""
    if not (surviving(served) / MANIFEST).exists():
        return settings
    return settings.model_copy(update={"attributes": settings.attributes.over(attribute_choices(served))})


def retrain(
    served: Path,
    products: ProductTable,
    events: pl.DataFrame,
    pairs: pl.DataFrame | None,
    settings: Settings,
    *,
    device: DeviceName = "auto",
    session_ttl: int = DEFAULT_TTL,
    progress: Callable[[str], None] = lambda _: None,
) -> Outcome:
    def scored(folder: Path) -> Scored:
        recommender = Recommender.load(folder, settings, session_ttl=session_ttl)
        # As it would serve, or the new model would win just by knowing of new products.
        recommender.replace_catalog(products)
        return Scored(recommender, trial)

    old = read_manifest(found) if ((found := surviving(served)) / MANIFEST).exists() else None
    if old:
        events, trial = split(events, old.learned.last_session_start)
        if (sessions := trial["session_id"].n_unique()) < FEWEST_SESSIONS:
            reason = f"Only {sessions} sessions can be set aside for a trial, which needs {FEWEST_SESSIONS}."
            return Outcome(promoted=False, reason=reason, serving=old.version, sessions=sessions)
        before = scored(served)
    with TemporaryDirectory(prefix="facetstream-") as scratch:
        new = Path(scratch, "model")
        train_model(
            products, events, pairs, new, settings, device=device, session_ttl=session_ttl, progress=progress
        )
        if not old:
            return Outcome(promoted=True, reason="There was no model before.", serving=promote(new, served))
        after = scored(new).scores
        gains = {
            name: gain
            for name in before.deciding
            if (gain := before.mean(name, after.get(name, 0) - before.scores[name]))
        }
        objection = objection_to(gains)
        return Outcome(
            promoted=not objection,
            reason=objection or "The new model is no worse.",
            serving=old.version if objection else promote(new, served),
            sessions=sessions,
            gains=gains,
        )


def split(events: pl.DataFrame, learned_until: int | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What to train on, and the trial: the latest sessions, which neither model has learned."""
    start = pl.col("timestamp").min().over("session_id")
    starts = events.group_by("session_id").agg(pl.col("timestamp").min())["timestamp"].sort()
    wanted = min(MOST_SESSIONS, max(FEWEST_SESSIONS, int(len(starts) * TRIAL_SHARE)), len(starts) // 2)
    cut = max(starts[-wanted - 1], learned_until or 0)
    return events.filter(start <= cut), events.filter(start > cut)


def objection_to(gains: dict[str, Estimate]) -> str | None:
    if not gains:
        return "No session of the trial goes on after an answer, so the models cannot be compared."
    if worse := [name for name, gain in gains.items() if gain.high < 0]:
        return f"The new model is worse on {', '.join(worse)}."
    if (mean := sum(gain.value for gain in gains.values()) / len(gains)) < -TOLERANCE:
        return f"The new model's scores are {-mean:.3f} lower on average."
    return None
