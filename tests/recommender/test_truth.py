"""Shoppers see nothing private and nothing false."""

import random
import warnings

import polars as pl
import pytest

import facetstream
from facetstream.models.migration import attribute_choices
from facetstream.recommender import Recommender
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from tests.shops import START, Shopper, briefly, offered, shown

KINDS = ["Default Category/Men/Boots", "Default Category/Women/Boots", "Default Category/Men/Jumpers"]
DAY = 86_400_000


def make(n):
    price = 20 + 7 * (n % 17)
    return {
        "item_id": f"p{n}",
        "category": f"{KINDS[n % 3]}|Default Category",
        "price": f"{price} EUR" if n < 54 else f"{price * 11} SEK",
        "cost": price * 0.4,
        "supplier": ["Orrin Trading", "Quillmark"][n % 2],
        "Größe": "SML"[n // 3 % 3],
        "color": ["Navy Blue", "navy-blue", "Écru", "Ecru", "Rust"][n % 5],
        "eco_label": "Yes" if n % 4 == 0 else "No",
        "sale_price": 5 if n == 16 else None,
        "sale_from": "2026-07-01" if n == 16 else None,
        "sale_until": "2026-07-09" if n == 16 else None,
    }


ROWS = {f"p{n}": make(n) for n in range(60)}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    chance, folder = random.Random(1), tmp_path_factory.mktemp("truth") / "model"
    views = [
        (f"s{s}", START + s * 9000 + k, "view", chance.choice(list(ROWS)))
        for s in range(300)
        for k in range(3)
    ]
    events = pl.DataFrame(views, ["session_id", "timestamp", "type", "item_id"], orient="row")
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        facetstream.train(events, pl.DataFrame(list(ROWS.values())), folder, settings=briefly(), device="cpu")
    return folder, "\n".join(str(one.message) for one in said)


def answers(trained, time=START, **sections):
    recommender = Recommender.load(trained[0], Settings(**sections))
    for before, pivot in zip(ROWS, [*ROWS][1:], strict=False):
        shopper = Shopper(recommender)
        shopper.time = time
        yield shopper.view(before, pivot)


def test_what_is_held_back_is_in_no_file_of_the_model_and_is_said(trained):
    folder, said = trained
    assert not any(b"Quillmark" in path.read_bytes() for path in folder.iterdir())
    assert attribute_choices(folder).exclude == ["cost", "supplier"]
    assert "supplier is held back" in said and "Little to train on" in said


def test_an_attribute_can_be_excluded_while_serving(trained):
    for answer in answers(trained, attributes={"exclude": ["GRÖSSE", "color"]}):
        assert not {"größe", "color"} & {one.attribute for one in (*answer.journey, *answer.groups)}


def test_a_name_with_a_sharp_s_works_in_rules_labels_and_searches(trained):
    sections = {"rules": {"within": ["Größe"]}, "wording": {"labels": {"Größe": "Passform"}}}
    for answer in answers(trained, **sections):
        assert {ROWS[item]["Größe"] for item in shown(answer)} == {ROWS[answer.pivot]["Größe"]}
        assert all(one.label == "Passform" for one in answer.journey if one.attribute == "größe")
    found = Shopper(Recommender.load(trained[0], Settings())).do("search", filters={"GRÖSSE": "m"})
    assert found.journey and "größe" not in dict(offered(found.journey))


def test_every_word_can_be_shown(trained):
    every = list(answers(trained))
    entries = {(one.value, one.text) for answer in every for one in answer.journey}
    entries |= {(one.value, one.text) for answer in every for group in answer.groups for one in group.items}
    assert {("Yes", "Eco label"), (KINDS[2], "Jumpers")} <= entries
    assert not {"No", "Default Category"} & {value for value, _ in entries}
    assert len({value for value, _ in entries if value[0] in "nNÉE"}) == 2
    assert any(text.startswith("€") for _, text in entries)
    for answer in every:
        assert len({one.text for one in answer.journey}) == len(answer.journey)
        assert not any(
            word in group.explanation for group in answer.groups for word in ("/", "eco label", "Yes")
        )


def test_similar_heads_only_products_of_the_pivots_kind(trained):
    def is_boot(item_id):
        return "Boots" in ROWS[item_id]["category"]

    found = {
        (group.explanation.startswith("Similar"), is_boot(item.item_id) == is_boot(answer.pivot))
        for answer in answers(trained)
        for group in answer.groups
        for item in group.items
    }
    assert found == {(True, True), (False, True), (False, False)}


@pytest.mark.parametrize(
    ("day", "on_sale"), [("2026-06-30", False), ("2026-07-09", True), ("2026-07-10", False)]
)
def test_a_price_is_the_one_at_the_events_time_and_never_compared_across_currencies(trained, day, on_sale):
    def price(item_id):
        amount, currency = ROWS[item_id]["price"].split()
        return 5 if on_sale and item_id == "p16" else int(amount), currency

    met = set()
    for answer in answers(
        trained, facetstream.Event(session_id="s", timestamp=day, type="view", item_id="p").timestamp
    ):
        for group in (group for group in answer.groups if group.attribute == "price"):
            for item in group.items:
                (theirs, currency), (ours, our_currency) = price(item.item_id), price(answer.pivot)
                met |= {answer.pivot, item.item_id}
                assert (item.min or 0) <= theirs < (item.max or 1e9)
                assert currency == our_currency or "priced" in group.explanation
                assert "lower" not in group.explanation or theirs < ours
                assert "higher" not in group.explanation or theirs > ours
    assert "p16" in met


def test_a_sale_begins_and_ends_within_one_batch(load, demo):
    recommender, jacket = load(), demo.products["p1001"].model_dump()
    sale = {"price": 1, "from": START + 30_000, "until": START + 50_000}
    recommender.update_catalog({"p1001": Product(**jacket | {"sale": sale})})
    events = [
        facetstream.Event(
            session_id=str(n), timestamp=START + 20_000 * n, type="search", item_ids=["p1001", "p1002"]
        )
        for n in (1, 2, 3, 2)
    ]
    found = recommender.step(events, [Shopper(recommender).session for _ in events]).recommendations()
    assert [
        any(one.attribute == "price" and one.min is None for one in answer.journey) for answer in found
    ] == [False, True, False, True]


@pytest.mark.parametrize(
    "words",
    [
        ["炊飯器", "掃除機", "洗濯機", "扇風機", "小型", "静音", "軽量", "高級"],
        ["หม้อหุงข้าว", "พัดลม", "ตู้เย็น", "เตารีด", "เล็ก", "เงียบ", "ใหม่", "ประหยัด"],
    ],
)
def test_titles_without_spaces_place_new_products(tmp_path, words):
    chance = random.Random(1)
    products = [
        {
            "item_id": n,
            "title": "".join([*chance.sample(words[4:], 2), words[n % 4], str(n)]),
            "brand": chance.choice("ABC"),
        }
        for n in range(200)
    ]
    views = [
        (s, START + s * 9000 + k, "view", n)
        for s in range(500)
        for k, n in enumerate(chance.sample(range(s % 4, 160, 4), 3))
    ]
    events = pl.DataFrame(views, ["session_id", "timestamp", "type", "item_id"], orient="row")
    with pytest.warns(UserWarning, match="Little"):
        model = facetstream.train(
            events, pl.DataFrame(products), tmp_path / "m", settings=briefly(effort=1, extract={"epochs": 4})
        )
    alike = [int(item) % 4 == n % 4 for n in range(160, 200) for item in shown(model.recommend([n]))]
    assert sum(alike) > 0.9 * len(alike)
