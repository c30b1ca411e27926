"""Whether a model is worth deploying, and what may make its scores mislead."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from facetstream.counts.log import Log
from facetstream.evaluation.report import Lead, Verdict

_FEWEST_SESSIONS = 30


def verdict_on(leads: Mapping[str, Lead], sessions: int) -> tuple[Verdict, str]:
    """With its advice."""
    ahead = ", ".join(name for name, lead in leads.items() if lead.low > 0)
    behind = ", ".join(name for name, lead in leads.items() if lead.high < 0)
    if sessions < _FEWEST_SESSIONS:
        needed = f"{_FEWEST_SESSIONS} sessions that go on after an answer"
        return "too little data", f"No verdict: that takes {needed}, not {sessions}."
    if ahead and behind:
        return "mixed", f"Deploy with care: it beats every baseline on {ahead}, but trails one on {behind}."
    if ahead:
        return "better", f"Worth deploying: it beats every baseline on {ahead}, and trails on nothing."
    if behind:
        return "worse", f"Not worth deploying: a simple baseline beats it on {behind}. Train on a longer log."
    return "no better", "Not shown to be worth deploying: it is level with the best simple baseline."


def warnings_of(log: Log, last_trained: int | None) -> Iterator[str]:
    if last_trained is not None and (early := (log.starts < last_trained).mean()) > 0.005:
        until = datetime.fromtimestamp(last_trained / 1000, UTC)
        yield (
            f"This log overlaps the training log: {early:.0%} of its sessions start before "
            f"{until:%Y-%m-%d %H:%M} UTC. The scores flatter the model; evaluate on later sessions."
        )
    if (unknown := (log.items == 0).mean()) > 0.005:
        yield f"{unknown:.0%} of the events name a product that the model's catalogue lacks."
