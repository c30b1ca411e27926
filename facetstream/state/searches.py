"""A search as a session remembers it, in a bounded size."""

from hashlib import blake2b

import orjson

from facetstream.schemas.event import Event
from facetstream.state.session import FILTERS, RESULTS, Entry

_MOST_FILTERS, _MOST_CHARACTERS = 20, 16_000
# No id holds it. Results are one text, since every later event of the session reads and writes them.
_BETWEEN = "\0"
Applied = list[list[str]]
"""Each filter's attribute and value."""


def applied_to(search: Event) -> Applied:
    return [[one.attribute, one.value] for one in search.filters or ()]


def search_entry(search: Event) -> Entry:
    filters, results = applied_to(search), None
    digest = blake2b(orjson.dumps((search.item_ids, filters)), digest_size=6).hexdigest()
    if search.item_ids is not None:
        results = _BETWEEN.join(search.item_ids)
        if len(results) > _MOST_CHARACTERS:
            results = results[: results.rindex(_BETWEEN, 0, _MOST_CHARACTERS + 1)]
    del filters[_MOST_FILTERS:]
    while len(orjson.dumps(filters)) > _MOST_CHARACTERS:
        filters.pop()
    return [search.event_id, search.timestamp, search.type, None, digest, filters, results]


def filters_in(entry: Entry) -> Applied:
    """Empty for a search that is no longer remembered whole."""
    return entry[FILTERS] if len(entry) > FILTERS else []


def results_in(entry: Entry) -> list[str] | None:
    if len(entry) <= RESULTS or entry[RESULTS] is None:
        return None
    return entry[RESULTS].split(_BETWEEN) if entry[RESULTS] else []
