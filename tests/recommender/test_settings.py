from collections import Counter

import pytest
from pydantic import ValidationError

from tests.shops import Shopper, check_log, offered, shown


def test_blocked_products_and_values_are_never_offered(load, demo, later_events):
    best = shown(Shopper(load()).view("p1001"))[0]
    recommender = load(rules={"block_items": [best, "unknown"], "block_values": {"Brand": ["fernway"]}})
    blocked = {id for id, one in demo.products.items() if one.attributes["brand"] == ["Fernway"]} | {best}
    for answer in [
        Shopper(recommender).view("p1001"),
        *check_log(recommender, demo.products, later_events[:200]),
    ]:
        assert shown(answer) and not blocked & set(shown(answer))
        assert ("brand", "Fernway") not in offered(answer.journey + answer.decision)


def test_alternatives_can_be_kept_within_the_pivots_values(load, demo, later_events):
    for answer in check_log(load(rules={"within": ["category", "brand"]}), demo.products, later_events[:100]):
        kinds = {
            (*demo.products[id].attributes["category"], *demo.products[id].attributes["brand"])
            for id in [answer.pivot, *shown(answer)]
        }
        assert len(kinds) == 1


def test_a_rule_on_a_misspelt_attribute_is_an_error(load):
    for rules in {"within": ["colour"]}, {"block_values": {"colour": ["Navy"]}}:
        with pytest.raises(Exception, match=r"colour.*color"):
            load(rules=rules)


def test_a_shops_word_for_similar_heads_no_unlike_products(load):
    shop = load(wording={"named": "Ähnlich: {value}"})
    answers = [Shopper(shop).view("p1100", "p1101", "p1102", f"p{boots}") for boots in range(1241, 1301)]
    groups = [group for answer in answers for group in answer.groups]
    jumpers = [group.explanation for group in groups if any(one.item_id < "p1241" for one in group.items)]
    assert jumpers and not any(words.startswith(("Ähnlich", "Similar")) for words in jumpers)


def test_a_shop_can_translate_everything(load, demo, later_events):
    wording = {
        "same": "Auch {attribute} {value}",
        "named": "Mit {attribute} {value}",
        "different": "Mit anderer {attribute}",
        "attributes": {"price": {"lower": "Günstiger", "higher": "Teurer"}},
        "unlike": {"named": "Oder {attribute} {value}"},
        "labels": {"color": "Farbe"},
        "under": "Bis {max} €",
        "between": "{min} bis {max} €",
        "over": "Ab {min} €",
    }
    answers = check_log(load(wording=wording), demo.products, later_events[:200])
    explanations = {group.explanation for answer in answers for group in answer.groups}
    assert {text.split()[0].strip(":") for text in explanations} == {
        "Auch",
        "Mit",
        "Günstiger",
        "Teurer",
        "Oder",
    }
    colors = [
        g for answer in answers for g in answer.groups if (g.attribute, g.relation) == ("color", "same")
    ]
    assert colors and all(group.explanation == f"Auch Farbe {group.items[0].value}" for group in colors)
    filters = [each for answer in answers for each in answer.journey]
    assert {each.label for each in filters if each.attribute == "color"} == {"Farbe"}
    assert all(each.value.endswith("€") for each in filters if each.attribute == "price")


@pytest.mark.parametrize("template", ["{value.__class__}", "{0}", "{value!r}", "{value:>9999}", "{"])
def test_a_template_may_hold_only_its_fields(load, template):
    with pytest.raises(ValidationError):
        load(wording={"same": template})


def test_groups_take_the_shape_that_is_set(load):
    answer = Shopper(load(groups={"count": 2, "size": 8})).view("p1001")
    assert len(answer.groups) == 2 and max(len(group.items) for group in answer.groups) == 8


def test_the_papers_values_let_a_product_repeat(load):
    answer = Shopper(load(groups={"repeats": 5, "utility": "published"})).view("p1001")
    assert 1 < max(Counter(shown(answer)).values()) <= 5


def test_highs_finds_groups_worth_the_same(load, demo, later_events):
    def worth(solver):
        answers = check_log(load(groups={"solver": solver}), demo.products, later_events[:60])
        return [sum(item.score for group in answer.groups for item in group.items) for answer in answers]

    assert worth("highs") == pytest.approx(worth("auto"), abs=1e-4)
