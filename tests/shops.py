"""Small shops to train on, and the contract that every answer must keep."""

from collections import defaultdict

import orjson

from facetstream.operations.training import train_model
from facetstream.recommender import Recommender
from facetstream.schemas.event import PAGES, Event
from facetstream.schemas.recommendation import Recommendation
from facetstream.schemas.settings import Settings
from facetstream.sources.catalog import read_catalog
from facetstream.sources.events import read_events
from facetstream.state.session import HISTORY, Session

START = 1_780_000_000_000


def briefly(**training):
    """Settings that train in a second or two."""
    networks = {name: {"epochs": 1} | training.pop(name, {}) for name in ("attribert", "extract", "adn")}
    return Settings(training={"threads": 1, "effort": 0.1} | networks | training)


def trained(folder, products, events, settings=None, pairs=None, device="cpu"):
    """From frames as a shop would give them. Products may be a list of dictionaries too."""
    settings = settings or briefly()
    if isinstance(products, list):
        lines, products = products, folder.with_name(f"{folder.name}.jsonl")
        products.write_bytes(b"\n".join(map(orjson.dumps, lines)))
    products = read_catalog(products, attributes=settings.attributes)
    events = None if events is None else read_events(events).frame
    train_model(products, events, pairs, folder, settings, device=device)
    return Recommender.load(folder, Settings())


class Shopper:
    """One session. Each action gives its answer, parsed by the schema."""

    def __init__(self, recommender, session_id="s"):
        self.recommender, self.session_id, self.session, self.time = recommender, session_id, Session(), START

    def do(self, type, item_id=None, **fields):
        self.time += 20_000
        event = Event(
            **{"session_id": self.session_id, "timestamp": self.time, "type": type, "item_id": item_id}
            | fields
        )
        (answer,) = self.recommender.step([event], [self.session]).json()
        return answer and Recommendation.model_validate_json(answer)

    def view(self, *item_ids):
        return [self.do("view", item_id) for item_id in item_ids][-1]


def answer_all(recommender, events, batch=512, learn=False):
    sessions, answers = defaultdict(Session), []
    for start in range(0, len(events), batch):
        part = events[start : start + batch]
        answers += recommender.step(part, [sessions[event.session_id] for event in part], learn=learn).json()
    return answers


def shown(answer):
    return [item.item_id for group in answer.groups for item in group.items]


def offered(refinements):
    return [(each.attribute, each.value) for each in refinements]


def has(product, attribute, entry):
    """Whether the product has the value that a refinement or an alternative shows."""
    values = product.attributes.get(attribute, [])
    if entry.min is None and entry.max is None:
        return entry.value.casefold() in [
            (each if isinstance(each, str) else f"{each:g}").casefold() for each in values
        ]
    low, high = (-1e99 if entry.min is None else entry.min), (1e99 if entry.max is None else entry.max)
    return any(not isinstance(each, str) and low <= each < high for each in values)


def check_answer(answer, products, recent):
    for entries in answer.journey, answer.decision, answer.groups, *(group.items for group in answer.groups):
        assert [each.score for each in entries] == sorted((each.score for each in entries), reverse=True)
    for refinements in answer.journey, answer.decision:
        assert len(set(offered(refinements))) == len(refinements) <= 10
        for each in refinements:
            assert any(one.available and has(one, each.attribute, each) for one in products.values())
    assert len({group.explanation for group in answer.groups}) == len(answer.groups) <= 5
    assert len(set(shown(answer)) - set(recent)) == len(shown(answer))
    for group in answer.groups:
        assert 1 <= len(group.items) <= 5
        for item in group.items:
            assert products[item.item_id].available
            assert has(products[item.item_id], group.attribute, item)
            assert has(products[answer.pivot], group.attribute, item) == (group.relation == "same")


def check_log(recommender, products, events, pages=("product",)):
    """Answer a log, check every answer, and return those for these pages."""
    seen, owned, answers = defaultdict(list), defaultdict(set), []
    for event, json in zip(events, answer_all(recommender, events), strict=True):
        if event.type in ("view", "cart", "purchase"):
            seen[event.session_id].append(event.item_id)
        if event.type in ("cart", "purchase"):
            owned[event.session_id].add(event.item_id)
        elif event.type == "cart_remove":
            owned[event.session_id].discard(event.item_id)
        assert (json is not None) == (event.type in PAGES)
        if json:
            answers.append(Recommendation.model_validate_json(json))
            assert orjson.loads(json) == answers[-1].model_dump(exclude_unset=True)
            check_answer(answers[-1], products, seen[event.session_id][-HISTORY:])
            check_lists(answers[-1], event, products, owned[event.session_id])
    return [answer for answer in answers if answer.page in pages]


def ids(entries):
    return [entry.item_id for entry in entries]


def check_lists(answer, event, products, owned):
    assert answer.page == PAGES[event.type] and (
        answer.page == "product" or not (answer.pivot or answer.groups)
    )
    assert (answer.picks is not None, answer.complements is not None) == (
        answer.page == "home",
        answer.page in ("product", "cart"),
    )
    assert sorted(ids(answer.ranking or [])) == sorted(event.item_ids or [])
    shelf = answer.picks or answer.complements or []
    assert len(set(ids(shelf)) - owned - {answer.pivot}) == len(shelf) <= 10
    assert all(products[one.item_id].available and one.explanation for one in shelf)
    assert all(one.because in {None, answer.pivot, *owned} for one in answer.complements or [])
    for entries in shelf, answer.ranking or []:
        assert [one.score for one in entries] == sorted((one.score for one in entries), reverse=True)
