"""Orders and catalogues as spreadsheets and accounting programs save them."""

import pytest

from facetstream.schemas.errors import UserError
from facetstream.sources.amounts import number
from facetstream.sources.catalog import read_catalog
from facetstream.sources.events import read_events


def orders(write, columns, *cells, **mapping):
    rows = "".join(f"{n};2026-03-14 10:00;mug;{line}\n" for n, line in enumerate(cells, 1))
    path = write("orders.csv", f"order_id;timestamp;item_id;{columns}\n{rows}")
    return read_events(path, mapping={"type": "purchase", **mapping})


@pytest.mark.parametrize("quantity", ["-1", "\u22121", "(1)", "1-"])
def test_a_return_is_no_purchase_however_its_sign_is_written(write, quantity):
    log = orders(write, "quantity", "2", quantity)
    assert (log.report.kept, log.report.dropped) == (1, {"a return, by its negative quantity": 1})


def test_a_dash_for_no_cents_is_no_minus():
    assert (number("24,-") or 0) >= 0


def test_a_lines_price_shows_how_to_read_its_quantity(write):
    log = orders(write, "quantity;price", "1.200;8,50", "1,200;8.50", price="price")
    assert (log.frame["amount"].to_list(), log.report.remarks()) == ([10200, 10200], [])


def test_an_amount_with_two_readings_says_how_to_choose(write):
    log = orders(write, "amount", "9.95", "1.299")
    assert log.frame["amount"].to_list() == [9.95, 1.299]
    assert "--map decimal=comma" in log.report.remarks()[0] and "line 3" in log.report.remarks()[0]
    log = orders(write, "amount", "9,95", "1.299", decimal="comma")
    assert (log.frame["amount"].to_list(), log.report.remarks()) == ([9.95, 1299], [])


def test_an_amount_that_is_no_number_is_noted_and_its_purchase_kept(write):
    log = orders(write, "amount", "", "#REF!")
    assert log.frame["amount"].to_list() == [None, None]
    assert [(note, place.line) for note, place in log.report.notes.items()] == [
        ("An amount that is no number is left out", 3)
    ]


def test_a_spreadsheets_day_numbers_are_not_taken_for_seconds(write):
    with pytest.raises(UserError, match=r"line 2 has 46095\.41.*Format the column as dates"):
        read_events(write("a.csv", "session_id,timestamp,type,item_id\ns,46095.41,view,a\ns,46096,view,b\n"))
    with pytest.raises(UserError, match=r"line 2: the sale's date 46717.*Format the column as dates"):
        read_catalog(write("b.csv", "item_id,price,sale_price,sale_until\nmug,9,7,46717\n"))


def test_a_row_of_totals_is_no_woocommerce_product(write):
    text = "ID,SKU,Name,Regular price\n11,mug,Mug,9\nTotal,,,9\n"
    assert [product.item_id for product in read_catalog(write("a.csv", text), "woocommerce")] == ["mug"]


def test_a_filter_without_a_value_does_not_cost_its_search(write):
    filters = [{"attribute": name, "value": value} for name, value in [("a", None), ("b", ""), ("c", "Red")]]
    search = {"session_id": "s", "timestamp": "2026-03-14", "type": "search", "filters": filters}
    assert read_events(write("a.jsonl", [search])).frame["filters"].to_list() == [filters[2:]]
