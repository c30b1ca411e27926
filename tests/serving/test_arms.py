import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetstream.models.manifest import read_manifest
from facetstream.schemas.settings import Settings
from facetstream.schemas.settings.web import HoldoutSettings
from facetstream.serving.arms import is_held_out
from facetstream.serving.service import Service
from facetstream.state.session import Session
from tests.serving.variants import offered, parsed, variant


def held_out(**holdout):
    holdout = HoldoutSettings(**holdout)
    return {number for number in range(20_000) if is_held_out(f"s{number}", holdout)}


def test_the_share_is_kept_and_a_salt_draws_afresh():
    one, other = held_out(share=0.2), held_out(share=0.2, salt="spring")
    assert len(one) == pytest.approx(4000, rel=0.05) and len(one & other) == pytest.approx(800, rel=0.15)


@settings(derandomize=True, deadline=None)
@given(st.text(), st.floats(0, 1), st.floats(0, 1))
def test_a_larger_share_keeps_those_held_out(session_id, one, other):
    shares = 0, *sorted([one, other]), 1
    held = [is_held_out(session_id, HoldoutSettings(share=share)) for share in shares]
    assert held == sorted(held) and (held[0], held[-1]) == (False, True)


def answers_of(service):
    sessions = {f"s{number}": Session() for number in range(20)}
    events = [parsed(name, number) for number in (1, 2) for name in sessions]
    return list(map(json.loads, service.step(events, [sessions[one.session_id] for one in events])))


@pytest.mark.parametrize("second_model", [False, True])
def test_each_session_is_answered_by_its_arm(model, tmp_path, second_model):
    rival = variant(model, tmp_path / "rival") if second_model else None
    holdout = HoldoutSettings(share=0.5, model=rival, answers="counted_rules")
    plain, service = answers_of(Service(model, Settings())), Service(model, Settings(holdout=holdout))
    for usual, answer in zip(plain, answers_of(service), strict=True):
        assert "arm" not in usual and (answer["id"], answer["sequence"]) == (usual["id"], usual["sequence"])
        held = is_held_out(answer["session_id"], holdout)
        assert answer["arm"] == ("holdout" if held else "model")
        assert (offered(answer) != offered(usual)) == held
        assert answer["model_version"] == read_manifest(rival if held and rival else model).version

    gone = {offered(answer)[0] for answer in answers_of(service)}
    service.update_catalog(dict.fromkeys(gone))
    assert not gone & {item_id for answer in answers_of(service) for item_id in offered(answer)}


def test_by_default_a_held_out_session_sees_what_the_shop_showed_before(model):
    service, results = Service(model, Settings(holdout=HoldoutSettings(share=1))), ["p1009", "new", "p1002"]
    pages = [
        {},
        {"type": "cart"},
        {"type": "visit", "item_id": None},
        {"type": "search", "item_id": None, "item_ids": results},
    ]
    session, events = Session(), [parsed("s", number, **page) for number, page in enumerate(pages)]
    answers = list(map(json.loads, service.step(events, [session] * len(events))))
    assert [answer["page"] for answer in answers] == ["product", "cart", "home", "results"]
    lists = "journey", "decision", "groups", "complements", "picks"
    assert not any(answer.get(name) for answer in answers for name in lists)
    assert [one["item_id"] for one in answers[-1]["ranking"]] == results
