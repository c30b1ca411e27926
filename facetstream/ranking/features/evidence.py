"""What was learned of each value while it was shortlisted."""

from facetstream.arrays import Array
from facetstream.ranking.blends import VALUES
from facetstream.ranking.context import Context
from facetstream.ranking.registry import Feature
from facetstream.ranking.shortlist import EVIDENCE, Shortlist

_EVIDENCE = {
    "by_journey": Feature(1),
    "by_decision": Feature(0.3),
    "by_alternative": Feature(0.5),
    "in_pivot": Feature(),
    "in_previous": Feature(),
    "echo": Feature(0.7),
    "times": Feature(),
    "carted": Feature(),
    "rule": Feature(0.2, "counts"),
    "network_journey": Feature(0.3, "networks"),
    "network_decision": Feature(0, "networks"),
    "within_attribute": Feature(0.2, "networks"),
    "pivot_has_attribute": Feature(),
    "variety": Feature(),
}


@VALUES.register(**{name: _EVIDENCE[name] for name in EVIDENCE})
def evidence(_: Context, shortlist: Shortlist) -> Array:
    return shortlist.evidence


@VALUES.register(uncovered=Feature())
def uncovered(_: Context, shortlist: Shortlist) -> Array:
    return shortlist.uncovered[None]
