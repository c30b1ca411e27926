import json

import pytest
from pydantic import ValidationError

from facetstream.schemas.base import first_problem
from facetstream.schemas.event import Event, Filter


def event(**fields):
    view = {"session_id": "s", "timestamp": 1741089600, "type": "view", "item_id": "a"}
    return Event.model_validate_json(json.dumps(view | fields))


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (5863, "5863"),
        (5863.0, "5863"),
        ("5863.00", "5863"),
        (" a ", "a"),
        ("Gro\u0308ße", "Größe"),
        (10**25, str(10**25)),
    ]
    + [(text, text) for text in ["004217", "W:32/L:34", "a,b", "None", "NA", "1.05", "v1.0"]],
)
def test_ids_are_text(given, kept):
    assert event(item_id=given).item_id == kept


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"session_id": " "}, "session_id: is missing"),
        ({"item_id": ""}, "item_id is missing"),
        ({"item_id": True}, "item_id: should be text or a whole number"),
        ({"item_id": 1e20}, "item_id: should be text or a whole number"),
        ({"item_id": "x" * 257}, "item_id: is longer than 256 characters"),
        ({"timestamp": "secret"}, "timestamp: is not a time"),
        ({"type": "search"}, "a search needs item_ids or filters"),
        ({"item_ids": ["a"] * 10_001}, "item_ids: has more than 10,000 results"),
        ({"filters": {"x" * 257: "a"}}, "filters.0.attribute: String should have at most 256 characters"),
    ],
)
def test_a_bad_event_names_its_fault(fields, problem):
    with pytest.raises(ValidationError) as raised:
        event(**fields)
    assert first_problem(raised.value) == problem


@pytest.mark.parametrize("filters", [{"Size": [38]}, {"Size": "38"}, [{"attribute": "Size", "value": 38}]])
def test_filters_are_a_list_or_an_object(filters):
    assert event(type="search", filters=filters).filters == [Filter(attribute="Size", value="38")]


@pytest.mark.parametrize("time", [0, 5, "1970-01-02", 1741089600740, "2999-01-01"])
def test_an_event_survives_being_sent_on(time):
    sent = event(timestamp=time)
    assert Event.model_validate_json(sent.model_dump_json()) == sent
