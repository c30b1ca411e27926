import json
import subprocess
import sys

import pytest

from facetstream.cli.inputs import load_events, stream_log

EVENTS = """session_id,timestamp,type,item_id
s1,1741089600,view,MUG-R
s1,1741089660,purchase,jug
s2,1741089720,view,\x1b[31m[bold]cup
s2,1741089730,view,mug
s2,soon,view,mug
"""
CATALOG = (
    "item_id,aliases,available,color,price,link\nmug,MUG-R,1,Red,9.5,https://example.com\njug,,0,Blue,30,\n"
)


@pytest.fixture
def check(tmp_path):
    (tmp_path / "events.csv").write_text(EVENTS)
    (tmp_path / "catalog.csv").write_text(CATALOG)

    def run(*arguments):
        command = [sys.executable, "-c", "from facetstream.cli.app import main; main()", "check", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


BOTH = ["--events", "events.csv", "--catalog", "catalog.csv"]


def test_json_holds_the_counts(check):
    facts = json.loads(check(*BOTH, "--json", "--set", 'attributes.exclude=["color"]').stdout)
    events = {
        "read": 5,
        "kept": 4,
        "dropped": {"timestamp is not a time since 1970": 1},
        "by_type": {"view": 3, "purchase": 1},
        "sessions": 2,
        "first": "2025-03-04T12:00:00.000Z",
        "last": "2025-03-04T12:02:10.000Z",
        "matched": 0.75,
    }
    assert facts["events"].items() >= events.items()
    assert facts["catalog"].items() >= {"products": 2, "available": 1, "attributes": ["price"]}.items()


def test_a_person_sees_lines_units_attributes_and_no_terminal_codes(check):
    done = check(*BOTH)
    assert done.returncode == 0
    for text in [
        "events.csv line 6",
        "written as seconds",
        "75.0%",
        "color, price",
        "link: URLs",
        "Little to train",
    ]:
        assert text in done.stdout
    assert r"\x1b[31m[bold]cup" in done.stdout


def test_files_that_do_not_match_warn_but_pass(check):
    done = check(*BOTH, "--map", "item_id=session_id")
    assert done.returncode == 0
    assert "train refuses" in done.stdout


def test_an_unusable_file_fails_and_hides_no_other(check):
    done = check("--events", "events.csv", "--catalog", "events.tsv")
    assert (done.returncode, done.stderr) == (1, "Error: events.tsv does not exist. Check the path.\n")
    assert "4 events" in done.stdout


@pytest.mark.parametrize(("arguments", "fix"), [([], "--events"), ([*BOTH, "--map", "sku"], "FIELD=PATH")])
def test_a_mistake_names_its_fix(check, arguments, fix):
    done = check(*arguments)
    assert done.returncode == 1
    assert fix in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("load", [load_events, lambda paths: list(stream_log(paths))])
def test_other_commands_report_on_standard_error(tmp_path, capsys, load):
    (path := tmp_path / "events.csv").write_text(EVENTS)
    load([path])
    printed = capsys.readouterr()
    assert not printed.out
    assert printed.err.startswith("Read 4 events from 5 records.\n  1 dropped: timestamp")


def test_the_pages_are_judged_as_text_and_as_json(check):
    assert "Pages\n  Product   Basic. Alternatives come from" in check("--catalog", "catalog.csv").stdout
    cart = json.loads(check(*BOTH, "--json").stdout)["pages"]["cart"]
    assert cart.items() >= {"support": "basic", "sessions": 0}.items()


def test_markets_are_listed_with_those_that_only_the_log_names(check, tmp_path):
    (tmp_path / "se.csv").write_text("item_id,price\nmug,109 SEK\n")
    (tmp_path / "no.csv").write_text("item_id,price\nmug,99\n")
    (tmp_path / "events.csv").write_text(
        "session_id,timestamp,type,item_id,country\ns,1741089600,view,mug,DK\n"
    )
    shown = check(*BOTH, "--catalog-market", "SE=se.csv", "--catalog-market", "no=no.csv").stdout
    assert "se: 1 available, 1 differ from the base, in SEK" in shown
    assert "lacks their market: dk" in shown and "prices in the market no name no currency" in shown
    assert "write it as MARKET=FILE" in check(*BOTH, "--catalog-market", "se.csv").stderr
