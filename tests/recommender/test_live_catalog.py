from hypothesis import given, settings
from hypothesis import strategies as st

from facetstream.schemas.product import Product
from tests.shops import Shopper, check_answer, offered, shown


def changed(product, **fields):
    return Product(**product.model_dump() | fields)


def test_a_sold_out_or_deleted_product_leaves_the_groups_and_can_return(load, demo):
    recommender = load()
    sold_out, deleted = shown(Shopper(recommender).view("p1001"))[:2]
    recommender.update_catalog({sold_out: changed(demo.products[sold_out], available=False), deleted: None})
    assert not {sold_out, deleted} & set(shown(Shopper(recommender).view("p1001")))
    assert Shopper(recommender).view(sold_out).groups
    recommender.update_catalog({id: demo.products[id] for id in (sold_out, deleted)})
    assert {sold_out, deleted} <= set(shown(Shopper(recommender).view("p1001")))


def test_a_filter_with_no_product_left_is_not_offered(load, demo):
    recommender = load()
    brand = [dict(offered(Shopper(recommender).view("p1001").journey)[::-1])["brand"]]
    recommender.update_catalog(
        {id: None for id, one in demo.products.items() if one.attributes["brand"] == brand}
    )
    assert ("brand", *brand) not in offered(Shopper(recommender).view("p1001").journey)


def test_other_neighbours_are_found_when_most_of_the_shop_sells_out(load, demo):
    recommender = load()
    recommender.update_catalog(dict.fromkeys(id for n, id in enumerate(demo.products) if n % 10))
    assert {"p1011", "p1021", "p1031", "p1041", "p1051"} <= set(shown(Shopper(recommender).view("p1001")))
    assert recommender.assortment.products[recommender.model.neighbours.items[1]].sum() > 12


def test_a_new_twin_is_offered_beside_each_product(load, demo):
    recommender, originals = load(), list(demo.products.values())[::9]
    recommender.update_catalog(
        {f"{one.item_id}b": changed(one, item_id=f"{one.item_id}b") for one in originals}
    )
    for one in originals:
        assert f"{one.item_id}b" in shown(Shopper(recommender).view(one.item_id))
        assert f"{one.item_id}b" not in shown(Shopper(recommender).view(f"{one.item_id}b", one.item_id))


def test_a_new_product_with_an_unseen_value_is_a_full_pivot(load, demo):
    recommender, attributes = load(), demo.products["p1001"].attributes | {"color": ["Teal"]}
    new = {id: Product(item_id=id, aliases=[id.upper()], attributes=attributes) for id in ("one", "two")}
    recommender.update_catalog(new)
    answer = Shopper(recommender).view("ONE")
    check_answer(answer, demo.products | new, ["one"])
    assert (answer.pivot, answer.fallback) == ("one", None) and len(shown(answer)) > 10
    assert {("category", "Jackets"), ("color", "Teal")} <= set(offered(answer.journey + answer.decision))
    assert "two" in shown(answer)


def test_an_unchanged_feed_changes_no_answer(load, demo):
    recommender = load()
    recommender.update_catalog(recommender.model.catalog.changes_to(demo.products.values()))
    assert Shopper(recommender).view("p1001", "p1002") == Shopper(load()).view("p1001", "p1002")


def test_answers_stay_true_through_any_changes(load, demo):
    ids = st.sampled_from([*list(demo.products)[:12], "a", "b", "c"])
    attributes = st.fixed_dictionaries(
        {},
        optional={
            "category": st.just(["Jackets"]),
            "color": st.lists(st.sampled_from(["Navy", "NAVY", "Ecru", "Teal"]), max_size=2),
            "price": st.lists(st.floats(0, 900) | st.just("On request"), max_size=2),
            "unheard of": st.just(["x"]),
        },
    )

    @settings(derandomize=True, deadline=None, max_examples=30)
    @given(
        st.lists(
            st.dictionaries(ids, st.none() | st.tuples(st.booleans(), attributes), max_size=6), max_size=4
        ),
        ids,
    )
    def check(updates, pivot):
        recommender, products = load(), dict(demo.products)
        for update in updates:
            changes = {
                id: new and Product(item_id=id, available=new[0], attributes=new[1])
                for id, new in update.items()
            }
            recommender.update_catalog(changes)
            gone = {id: changed(products[id], available=False) for id in changes if id in products}
            products |= gone | {id: product for id, product in changes.items() if product}
            check_answer(Shopper(recommender).view("p1003", pivot), products, ["p1003", pivot])

    check()
