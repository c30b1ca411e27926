"""train, evaluate and replay, as a user runs them."""

import json
import os
import subprocess
import sys

import pytest

from facetstream.demo.shop import Shop

MAIN = "from facetstream.cli.app import main; main()"
WITHOUT_TORCH = f"import sys; sys.modules['torch'] = None; {MAIN}"


@pytest.fixture
def run(tmp_path):
    def run(*arguments, fails=False, program=MAIN, **variables):
        command = [sys.executable, "-c", program, *map(str, arguments)]
        result = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | variables
        )
        assert bool(result.returncode) == fails and "Traceback" not in result.stderr, result.stderr
        return result

    return run


def lines(text):
    return list(map(json.loads, text.splitlines()))


def test_train_reports_what_it_dropped_and_how_good_the_model_is(run, tmp_path):
    files = Shop(60).write(tmp_path, sessions=1000)
    with files.events.open("a") as log:
        log.write("e,s,yesterday,view,p1001\n")
    result = run(
        "train",
        "--events",
        files.events,
        "--catalog",
        files.catalog,
        "--out",
        "m",
        "--set",
        "training.effort=0.1",
    )
    assert "timestamp" in result.stderr and "AttriBERT: epoch 1" in result.stderr
    assert "Wrote model" in result.stdout and "alternatives_hit" in result.stdout


def test_replay_needs_no_torch_and_goes_on_from_its_state(run, tmp_path, shop, model):
    header, *rows = shop.test_events.read_text().splitlines(keepends=True)
    for name, part in ("all", rows[:200]), ("first", rows[:100]), ("second", rows[100:200]):
        (tmp_path / f"{name}.csv").write_text("".join([header, *part]))
    run("replay", "--events", "all.csv", "--model", model, "--out", "recs.jsonl", program=WITHOUT_TORCH)
    halves = [
        run("replay", "--events", f"{name}.csv", "--model", model, "--state", "s").stdout
        for name in ("first", "second")
    ]
    assert "".join(halves) == (tmp_path / "recs.jsonl").read_text()
    assert len(lines("".join(halves))) == sum(",purchase," not in row for row in rows[:200])


def test_training_without_torch_names_the_extra(run, shop):
    result = run(
        "train",
        "--events",
        shop.events,
        "--catalog",
        shop.catalog,
        "--out",
        "m",
        fails=True,
        program=WITHOUT_TORCH,
    )
    assert "`train` extra" in result.stderr


def test_replay_takes_todays_catalogue(run, tmp_path, shop, model):
    header, *rows = shop.catalog.read_text().splitlines(keepends=True)
    (tmp_path / "today.csv").write_text("".join([header, *rows[:4], rows[0].replace("p1001", "twin")]))
    (tmp_path / "one.csv").write_text(
        "session_id,timestamp,type,item_id\ns,1800000000,view,p1001\ns,1800000001,view,twin\n"
    )
    answer, _ = lines(
        run(
            "replay", "--events", "one.csv", "--model", model, "--catalog", "today.csv", "--state", "s"
        ).stdout
    )
    assert {item["item_id"] for group in answer["groups"] for item in group["items"]} == {
        "p1002",
        "p1003",
        "p1004",
        "twin",
    }
    session = json.loads(run("session", "show", "s", "--state", "s", "--json").stdout)
    assert session["items"][0]["attributes"] == session["items"][1]["attributes"] != {}


def test_a_bad_log_leaves_an_earlier_output_alone(run, tmp_path, model):
    (tmp_path / "bad.csv").write_text("a,b\n1,2\n")
    (tmp_path / "recs.jsonl").write_text("earlier")
    for out in "recs.jsonl", "bad.csv":
        assert (
            "bad.csv"
            in run("replay", "--events", "bad.csv", "--model", model, "--out", out, fails=True).stderr
        )
    assert (tmp_path / "recs.jsonl").read_text() == "earlier" and (
        tmp_path / "bad.csv"
    ).read_text() == "a,b\n1,2\n"


def test_flags_win_over_variables_and_those_over_the_file(run, tmp_path, model):
    (tmp_path / "one.csv").write_text("session_id,timestamp,type,item_id\ns,1800000000,view,p1001\n")
    (tmp_path / "shop.toml").write_text(
        f'model = "{model}"\nevents = "one.csv"\nhttp = ":80"\n[groups]\ncount = 4\nsize = 1\n'
    )

    def shape(*arguments, **variables):
        (answer,) = lines(run("replay", "--config", "shop.toml", *arguments, **variables).stdout)
        return [len(group["items"]) for group in answer["groups"]]

    assert shape() == [1] * 4
    assert shape(FACETSTREAM_GROUPS__COUNT="3") == [1] * 3
    assert shape("--set", "groups.count=2", FACETSTREAM_GROUPS__COUNT="3") == [1] * 2
    assert (
        "groups.cuont" in run("replay", "--config", "shop.toml", "--set", "groups.cuont=2", fails=True).stderr
    )


def test_a_workers_settings_never_make_replay_publish(run, tmp_path, model):
    (tmp_path / "one.csv").write_text("session_id,timestamp,type,item_id\ns,1800000000,view,p1001\n")
    variables = {"FACETSTREAM_MODEL": str(model), "FACETSTREAM_BROKER": "no broker"}
    assert lines(run("replay", "--events", "one.csv", **variables).stdout)[0]["pivot"] == "p1001"
    assert (
        "either" in run("replay", "--events", "one.csv", "--model", model, "--broker", "b", fails=True).stderr
    )


def test_evaluate_prints_json_and_writes_a_page(run, tmp_path, shop, model):
    result = run(
        "evaluate", "--model", model, "--events", shop.test_events, "--json", "--html", "report.html"
    )
    report = json.loads(result.stdout)
    assert report["verdict"] == "better" and report["advice"] in (tmp_path / "report.html").read_text()
