"""Events mean what their vendor means."""

import json
import random

import polars as pl
import pytest

from facetstream.schemas.errors import UserError
from facetstream.schemas.event import Event
from facetstream.sources.converting import event_lines
from facetstream.sources.events import events_of, read_events, stream_events
from facetstream.sources.messages import MessageReader

T = 1_767_225_600_000
SNOWPLOW = "com_snowplowanalytics_snowplow"
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"


def read(write, format, records, *fields, **mapping):
    return read_events(write("a.jsonl", records), format, mapping).frame.select(fields).rows()


def snowplow(**fields):
    return {
        "collector_tstamp": T,
        f"unstruct_event_{SNOWPLOW}_ecommerce_snowplow_ecommerce_action_1": {"type": "product_view"},
        f"contexts_{SNOWPLOW}_ecommerce_product_1": [{"id": "mug"}],
    } | fields


def segment(minute, event, **fields):
    return {"timestamp": T + minute * 60_000, "event": event, "properties": {"product_id": "mug"}} | fields


def ga4(name, **fields):
    session = [{"key": "ga_session_id", "value": {"int_value": 1}}]
    return {
        "user_pseudo_id": "u",
        "event_timestamp": T * 1000,
        "event_name": name,
        "event_params": session,
    } | fields


def test_an_id_that_names_nobody_joins_no_strangers(write):
    nobody = "00000000-0000-0000-0000-000000000000"
    records = [snowplow(network_userid=nobody), snowplow(domain_userid="undefined")]
    records.append(snowplow(network_userid=nobody, user_id="ann"))
    assert read(write, "snowplow", records, "session_id") == [(f"ann:{T}",)]


def test_the_filled_one_of_two_versions_of_a_column_counts(write):
    column = f"contexts_{SNOWPLOW}_client_session_1_0"
    record = snowplow(**{f"{column}_1": [], f"{column}_2": [{"session_id": "s"}]})
    assert read(write, "snowplow", [record], "session_id") == [("s",)]


def test_the_enriched_stream_is_read_by_position_from_files_and_messages(write):
    def entity(name, data):
        return {
            "schema": f"iglu:com.snowplowanalytics.snowplow.ecommerce/{name}/jsonschema/1-0-0",
            "data": data,
        }

    cells = [""] * 131
    cells[3], cells[123] = "2026-01-01 00:00:00.000", "s"
    entities = [entity("product", {"id": "mug", "price": 4}), entity("transaction", {"transaction_id": "o"})]
    cells[52] = json.dumps({"data": entities})
    cells[58] = json.dumps({"data": entity("snowplow_ecommerce_action", {"type": "transaction"})})
    line = "\t".join(cells)
    order = [Event(session_id="s", timestamp=T, type="purchase", item_id="mug", amount=4, order_id="o")]
    assert events_of(read_events(write("part-0.gz", line + "\n"), "snowplow").frame) == order
    assert MessageReader("snowplow").read(line.encode()) == order


def test_segments_older_names_and_bare_gz_files(write):
    records = [
        segment(0, "Viewed Product", anonymousId="a", properties={"id": "mug", "sku": "M"}),
        segment(
            1, "Completed Order", anonymousId="a", properties={"orderId": "o", "products": [{"id": "mug"}]}
        ),
    ]
    frame = read_events(write("logs/1.6c1f.gz", records).parent, "segment").frame
    assert frame.select("type", "item_id", "order_id").rows() == [
        ("view", "mug", None),
        ("purchase", "mug", "o"),
    ]


def test_a_servers_order_joins_the_browsing_of_the_user_who_signed_in(write):
    records = [
        segment(0, "Product Viewed", anonymousId="a"),
        segment(2, None, type="identify", anonymousId="a", userId="ann"),
        segment(5, "Order Completed", userId="ann"),
        segment(6, "Order Completed", userId="bob"),
        segment(500, "Order Completed", userId="ann"),
    ]
    sessions = [session for (session,) in read(write, "segment", records, "session_id")]
    assert sessions[0] == sessions[1] and len(set(sessions)) == 3


def test_it_joins_them_in_an_export_of_the_events_topic_too(write):
    records = [
        segment(0, "Product Viewed", anonymousId="a", userId="ann"),
        segment(5, "Order Completed", userId="ann"),
    ]
    rows = []
    for record in records:
        [event] = MessageReader("segment").read(json.dumps(record).encode(), visits := {})
        rows.append(event.model_dump() | {"session_id": None, "visitor_id": next(iter(visits))})
    assert "ann" not in rows[0].values()
    assert read(write, "plain", rows, "session_id") == [(f"a:{T}",)] * 2


def test_events_of_one_timestamp_follow_the_trackers_counter(write):
    records = [ga4("view_item", batch_event_index=n, items=[{"item_id": n}]) for n in (10, 2, 1)]
    assert read(write, "ga4", records, "item_id") == [("1",), ("2",), ("10",)]


def test_a_shared_sku_is_told_apart_by_its_products_address(write):
    variant = {"sku": "PRINT", "product": {"url": "/products/heron?variant=1"}}
    record = {"clientId": "c", "timestamp": T, "name": "product_viewed", "data": {"productVariant": variant}}
    stream = stream_events(write("a.jsonl", [record]), "shopify-pixel")
    for owners, product in ({"heron": "heron"}, "heron"), ({"PRINT": "print"}, "print"):
        assert [json.loads(line)["item_id"] for line in event_lines(stream, owners)] == [product]


def test_refunds_name_their_order(write):
    order, line = {"transaction_id": "o"}, {"item_id": "mug", "price": 4, "quantity": 2}
    records = [
        ga4("refund", ecommerce=order, items=[line, line]),
        ga4("refund", ecommerce=order, event_timestamp=T + 1, user_pseudo_id=None),
        ga4("refund", items=[line]),
    ]
    assert read(write, "ga4", records, "session_id", "order_id", "amount") == [
        ("u:1", "o", 16),
        ("order:o", "o", None),
    ]


def test_a_file_of_orders_needs_no_type_and_no_session(write):
    path = write("a.csv", f"order_id,timestamp,item_id,amount\n7,{T},mug,4\n7,{T},jug,5\n")
    with pytest.raises(UserError, match="--map type=purchase"):
        read_events(path)
    frame = read_events(path, mapping={"type": "purchase"}).frame
    assert frame.select("session_id", "type", "order_id").unique().rows() == [("order:7", "purchase", "7")]


def test_converted_events_read_back_the_same(write):
    lines = [{"item_id": item, "price": price} for item, price in [("M-1", 4), ("M-1", 4), ("M-2", 5)]]
    path = write("a.jsonl", [ga4("purchase", items=lines, ecommerce={"transaction_id": "o"})])
    stream = stream_events(path, "ga4", rows=1)
    assert read_events(write("b.jsonl", b"".join(event_lines(stream, None)))).frame.equals(pl.concat(stream))
    merged = read_events(write("b.jsonl", b"".join(event_lines(stream, {"M-1": "mug", "M-2": "mug"})))).frame
    assert (set(merged["item_id"]), merged["amount"].sum()) == ({"mug"}, 13)


@pytest.mark.parametrize(
    ("fields", "robot"),
    [
        ({"br_type": "Robot"}, True),
        ({"contexts_com_iab_snowplow_spiders_and_robots_1": [{"spiderOrRobot": True}]}, True),
        ({"useragent": GOOGLEBOT}, True),
        ({"useragent": "okhttp/4.9", "br_type": "Browser"}, None),
        ({"useragent": "Dalvik/2.1.0 (Linux; U; Android 9; CUBOT X19)"}, None),
    ],
)
def test_a_labelled_robot_is_left_out_of_a_log_and_marked_in_a_message(write, fields, robot):
    record = snowplow(domain_sessionid="s", **fields)
    assert len(read(write, "snowplow", [record, snowplow(domain_sessionid="t")], "type")) == (
        1 if robot else 2
    )
    assert MessageReader("snowplow").read(json.dumps(record).encode())[0].robot is robot


def test_a_plain_events_user_agent_marks_it_and_is_not_kept(write):
    event = Event(session_id="s", timestamp=T, type="view", item_id="mug", user_agent=GOOGLEBOT)
    assert event.robot and "Googlebot" not in event.model_dump_json()
    text = f'session_id,timestamp,type,item_id,user_agent\ns,{T},view,a,"{GOOGLEBOT}"\nt,{T},view,a,Firefox\n'
    assert read_events(write("a.csv", text)).frame["session_id"].to_list() == ["t"]


def test_sessions_that_no_person_could_produce_are_left_out_and_fast_people_stay():
    chance = random.Random(1)
    sessions = {f"person{n}": (chance.sample(range(900), 12), 30_000) for n in range(50)}
    sessions |= {"batched": (range(30), 1), "one timestamp": (range(150), 0), "keen": (range(200), 20_000)}
    people = set(sessions)
    sessions |= {"everything": (range(500), 20_000), "sleepless": ([1, 2] * 48, 1_800_000)}
    sessions |= {"hurried": (range(300), 200)}
    sessions |= {f"watcher{n}": (chance.sample(range(20), 20), 9000) for n in range(6)}
    rows = [
        (name, T + step * gap, "view", item)
        for name, (items, gap) in sessions.items()
        for step, item in enumerate(items)
    ]
    log = read_events(pl.DataFrame(rows, ["session_id", "timestamp", "type", "item_id"], orient="row"))
    assert set(log.frame["session_id"]) == people
    assert log.report.kept + log.report.dropped.total() == len(rows) and len(log.report.losses()) == 4


def test_two_searches_at_one_time_are_two(write):
    search = {"session_id": "s", "timestamp": T, "type": "search"}
    records = [
        search | {"item_ids": ["a"]},
        search | {"item_ids": ["b"]},
        search | {"filters": {"color": "Red"}},
    ]
    assert len(read(write, "plain", records * 2, "type")) == 3


@pytest.mark.parametrize("name", ["rows.parquet", "text.parquet", "lines.csv.gz"])
def test_a_tiny_file_that_expands_hugely_is_refused_at_once(write, tmp_path, name):
    if name == "lines.csv.gz":
        write(name, "session_id,timestamp,type,item_id\n" + "\n" * 30_000_000)
    else:
        rows, text = (3_000_000, "s") if name == "rows.parquet" else (10_000, "s" * 100_000)
        pl.select(session_id=pl.repeat(text, rows)).write_parquet(tmp_path / name)
    with pytest.raises(UserError, match="expands more than"):
        read_events(tmp_path / name)
