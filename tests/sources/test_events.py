import json
import random
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from facetstream.schemas.errors import UserError
from facetstream.schemas.event import Event
from facetstream.schemas.times import iso
from facetstream.sources.events import events_of, read_events, stream_events
from facetstream.sources.events.columns import time_columns
from facetstream.sources.events.visits import session_of

NOON = 1741089600000
HEADER = "session_id,timestamp,type,item_id\n"
LINES = [f"s{n % 3},{NOON + n * 1001},view,p{n % 4}\n" for n in range(12)]


def dated(write, *times, **mapping):
    rows = "".join(f"s,{time},view,p{n}\n" for n, time in enumerate(times))
    return read_events(write("dated.csv", HEADER + rows), mapping=mapping)


def days(log):
    return [iso(time)[:10] for time in log.frame["timestamp"]]


@pytest.fixture
def clean(write):
    return read_events(write("clean.csv", HEADER + "".join(LINES))).frame


def test_the_frame_is_sorted_stably(write):
    log = read_events(write("a.csv", HEADER + f"s,{NOON + 1},view,c\ns,{NOON}, View ,b\ns,{NOON},cart,a\n"))
    assert log.frame.select("type", "item_id").rows() == [("view", "b"), ("cart", "a"), ("view", "c")]
    assert events_of(log.frame)[1] == Event(session_id="s", timestamp=NOON, type="cart", item_id="a")


def test_order_files_and_repeats_change_nothing(write, clean):
    assert read_events(write("a.csv", HEADER + "".join(sorted(LINES)))).frame.equals(clean)
    parts = [write(f"parts/{n}.csv.gz", HEADER + "".join(LINES[n::5])) for n in range(5)]
    assert read_events(parts).frame.equals(clean)
    assert read_events(parts[0].parent).frame.equals(clean)
    twice = read_events(write("b.csv", HEADER + "".join(LINES * 2)))
    assert twice.frame.equals(clean)
    assert twice.report.dropped == {"a repeat": 12}


def test_headers_in_any_spelling_below_a_title(write, clean):
    text = "\ufeffClicks\n\nSESSION_ID,Timestamp ,TYPE,Item Id\n" + "\n".join(LINES)
    assert read_events(write("a.csv", text.replace(",", ";"))).frame.equals(clean)


def test_each_bad_row_is_reported_with_its_line(write, clean):
    bad = {
        "s,0,view,p\n": "dated before 1990 or after 2099",
        "s,soon,view,p\n": "timestamp is not a time since 1970",
        "s,,view,p\n": "timestamp is missing",
        f",{NOON},view,p\n": "session_id is missing",
        f"s,{NOON},view,\n": "item_id is missing",
        f"s,{NOON},wish,p\n": "not a view, cart, purchase or search",
        f"s,{NOON},view,{'p' * 300}\n": "item_id is longer than 256 characters",
        f"s,{NOON},vi": "cut short",
    }
    log = read_events(write("a.csv", HEADER + "".join([*LINES, *bad])))
    assert log.frame.equals(clean)
    assert (log.report.read, log.report.kept) == (20, 12)
    lines = {reason: place.line for reason, (place,) in log.report.places.items()}
    assert lines == {reason: line for line, reason in enumerate(bad.values(), 14)}


def test_units_are_told_apart_and_named(write):
    log = dated(write, NOON // 1000 + 0.25, NOON + 250, (NOON + 250) * 1000, "2025-03-04T13:00:00.25+01:00")
    assert log.frame["timestamp"].to_list() == [NOON + 250] * 4
    assert log.report.time_units == ["dates", "microseconds", "milliseconds", "seconds"]


def test_other_rows_show_whether_the_day_comes_first(write):
    assert days(dated(write, "03/04/2026", "13/04/2026 9:30")) == ["2026-04-03", "2026-04-13"]
    assert days(dated(write, "03/04/2026", "04/13/2026")) == ["2026-03-04", "2026-04-13"]
    files = [write(f"{day}.csv", f"{HEADER}s,{day}/04/2026,view,p\n") for day in ["03", "13"]]
    assert days(read_events(files)) == ["2026-04-03", "2026-04-13"]


def test_dates_that_no_row_explains_ask(write):
    with pytest.raises(UserError, match=r"dated.csv line 2 has 03/04/2026.*--map dates=day-first"):
        dated(write, "03/04/2026", "05/04/2026")
    with pytest.raises(UserError, match="both ways"):
        dated(write, "13/04/2026", "04/13/2026")
    assert days(dated(write, "03/04/2026", dates="month-first")) == ["2026-03-04"]
    assert days(dated(write, "03/04/2026", "2026-01-01", "2026-01-02")) == ["2026-01-01", "2026-01-02"]


def test_a_log_that_counts_from_its_own_start_is_kept(write):
    log = dated(write, 1, 2, 3)
    assert log.frame["timestamp"].to_list() == [1000, 2000, 3000]
    assert "not between 1990 and 2100" in log.report.remarks()[0]


def test_typed_columns(tmp_path):
    noon = pl.Series([datetime(2025, 3, 4, 13, 0, 0, 740999)] * 2).dt.replace_time_zone("Europe/Paris")
    frame = pl.DataFrame(
        {
            "session_id": [7, 7],
            "timestamp": noon,
            "type": ["purchase"] * 2,
            "item_id": [5863.0, float("nan")],
            "amount": [9.5, 1],
        }
    )
    frame.write_parquet(tmp_path / "a.parquet")
    bought = Event(session_id="7", timestamp=NOON + 740, type="purchase", item_id="5863", amount=9.5)
    for source in [frame, tmp_path / "a.parquet"]:
        log = read_events(source)
        assert (events_of(log.frame), log.report.dropped) == ([bought], {"item_id is missing": 1})


def test_searches_in_json_tables_and_frames(write):
    search = {
        "session_id": "s",
        "timestamp": NOON,
        "type": "search",
        "item_ids": [5863.0, "a,b"],
        "filters": {"size": "W:32"},
    }
    table = f'session_id,timestamp,type,item_ids,filters\ns,{NOON},search,"5863|a,b",size=W:32\n'
    from_json = read_events(write("a.jsonl", [search])).frame
    for frame in [from_json, read_events(write("a.csv", table)).frame, read_events(from_json).frame]:
        assert events_of(frame) == [Event(**search)]


def test_a_shops_own_columns_and_type_names(write):
    path = write(
        "a.csv", f"User ID,event_time,event_type,product_id\nu,{NOON},pdp,a\nu,{NOON + 1_800_000},bag,b\n"
    )
    flags = (
        "--map 'visitor_id=User ID' --map timestamp=event_time --map type=event_type --map item_id=product_id"
    )
    with pytest.raises(UserError, match=flags):
        read_events(path)
    mapping = {
        "visitor_id": "User ID",
        "timestamp": "event_time",
        "type": "event_type",
        "item_id": "product_id",
    }
    with pytest.raises(UserError, match=r"pdp \(1\), bag \(1\).*--map view=NAME"):
        read_events(path, mapping=mapping)
    log = read_events(path, mapping=mapping | {"view": "pdp,zoom", "cart": "bag"})
    assert log.frame.select("session_id", "type").rows() == [
        (f"u:{NOON}", "view"),
        (f"u:{NOON + 1_800_000}", "cart"),
    ]


@pytest.mark.parametrize(
    ("format", "mapping", "message"),
    [
        ("ga3", {}, "--format ga3: choose one of plain"),
        ("plain", {"item": "x"}, "--map item: choose"),
        ("plain", {}, "empty"),
    ],
)
def test_mistakes_name_the_fix(write, format, mapping, message):
    with pytest.raises(UserError, match=message):
        read_events(write("a.csv", HEADER), format, mapping)


def test_a_stream_is_the_whole_log_in_bounded_frames():
    draw = random.Random(1)
    rows = [
        {
            "visitor_id": f"u{draw.randrange(60)}",
            "timestamp": NOON + draw.randrange(3000) * 60_000,
            "type": "view",
            "item_id": str(n),
        }
        for n in range(6000)
    ]
    log = pl.DataFrame(rows * 2)
    frames = list(stream := stream_events(log, rows=500))
    assert max(map(len, frames)) <= 500
    assert pl.concat(frames).equals(read_events(log).frame)
    assert pl.concat(frames)["item_id"].to_list() == [
        row["item_id"] for row in sorted(rows, key=lambda row: row["timestamp"])
    ]
    assert stream.report.dropped == {"a repeat": 6000}


IDS = st.text("05.a \t\xa0e\u0301\0", max_size=5)
TIMES = st.from_regex(
    r"[0-9]{1,20}|(19[67]9|2025|9999)-[01][23]-[023][09][T ][012][34]:[05]9:[056]0"
    r"(\.[0-9]{1,10})?(Z|[-+][012][04]:[036]0)?",
    fullmatch=True,
)


def accepted(**fields):
    view = {"session_id": "s", "timestamp": NOON, "type": "view", "item_id": "a"}
    try:
        return Event.model_validate_json(json.dumps(view | fields))
    except ValidationError:
        return None


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(IDS, max_size=20))
def test_a_column_of_ids_reads_as_messages_do(ids):
    rows = [
        {"session_id": f"s{n}", "timestamp": NOON, "type": "view", "item_id": id}
        for n, id in enumerate(["a", *ids])
    ]
    assert events_of(read_events(pl.DataFrame(rows)).frame) == list(
        filter(None, (accepted(**row) for row in rows))
    )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(TIMES, min_size=1, max_size=20))
def test_a_column_of_times_reads_as_messages_do(times):
    events = [accepted(timestamp=time) for time in times]
    assert time_columns(pl.Series(times))[0].to_list() == [event and event.timestamp for event in events]


def test_an_infinite_time_or_an_id_that_lost_digits_costs_one_row():
    times = pl.Series([NOON, 2**63 - 1, NOON]).cast(pl.Datetime("ms"))
    log = read_events(
        pl.DataFrame(
            {"session_id": "s", "timestamp": times, "type": "view", "item_id": [1, 2, 1e20]}, strict=False
        )
    )
    assert log.frame.select("timestamp", "item_id").rows() == [(NOON, "1")]
    assert log.report.dropped == {"timestamp is missing": 1, "item_id should be text or a whole number": 1}


@pytest.mark.parametrize("odd", [-40 * 60_000, 3 * 3_600_000, -1_700_000_000_000, 2_000_000_000_000])
def test_one_late_or_wrongly_dated_event_splits_no_visit(odd):
    visits, start = {}, 1_767_225_600_000
    names = [session_of("v", start + moment, visits) for moment in (0, 1000, odd, 2000)]
    assert names[0] == names[1] == names[3] != names[2]
