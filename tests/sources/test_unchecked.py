from facetstream.schemas.event import Event
from facetstream.sources.unchecked import unchecked


def test_pydantic_still_keeps_a_model_in_the_places_that_are_filled():
    checked = Event(**dict(Event(session_id="s", timestamp=1_700_000_000, type="view", item_id="p")))
    made = unchecked(Event, dict(checked))
    assert made.__getstate__() == checked.__getstate__()
    assert {slot for kind in Event.__mro__ for slot in getattr(kind, "__slots__", ())} == set(
        made.__getstate__()
    )
    assert made.model_copy() == checked and made.model_dump_json() == checked.model_dump_json()
