"""worker, tail, session, catalog and broker, as a user runs them."""

import json
import os
import re
import signal
import subprocess
import sys

import polars as pl
import pytest

from benchmarks.faults.process import WorkerProcess
from facetstream.sources.catalog import read_catalog
from facetstream.state.session import Session
from facetstream.state.store import SessionStore
from facetstream.streams.broker import free_port
from facetstream.streams.cluster import Cluster, run
from tests.kafka import PASSWORD, START, administer, answers, produce, records, view
from tests.serving.variants import every_page

COMMAND = [sys.executable, "-c", "from facetstream.cli.app import main; main()"]
MARKUP = "[bold]\x1b[31m\tb"


def facetstream(*arguments, status=0, environment=None):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, env=os.environ | (environment or {})
    )
    assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
    assert PASSWORD not in result.stdout + result.stderr
    return result.stderr if status else result.stdout


def write_feed(path, products):
    path.write_text("".join(json.dumps(product) + "\n" for product in products))
    return path


def test_every_command_beside_a_worker_over_sasl_and_tls(broker, cluster, shop, model, tmp_path):
    (config := tmp_path / "kafka.toml").write_text(
        f'broker = "{broker.secured["SASL"]}"\nprefix = "{cluster.prefix}"\n[kafka]\n'
        f'ca_file = "{broker.keys / "ca.crt"}"\nsasl_mechanism = "SCRAM-SHA-512"\nusername = "shop"\n'
    )
    secrets = {"FACETSTREAM_CONFIG": str(config), "FACETSTREAM_KAFKA__PASSWORD": PASSWORD}

    def command(*arguments, **options):
        return facetstream(*arguments, environment=secrets, **options)

    products = [product.model_dump() for product in read_catalog(shop.catalog)]
    first, second = products[0]["item_id"], products[1]["item_id"]
    log = [view("a", 2, item_id=second), view("a", 1, item_id=first), view(MARKUP, 3, item_id=first)]
    command("replay", "--events", write_feed(tmp_path / "log.jsonl", [json.loads(value) for _, value in log]))

    with WorkerProcess(tmp_path / "state", ["--model", str(model)], secrets) as worker:
        offered = answers(cluster, 3)["a"][0]["groups"][0]["items"][0]["item_id"]
        tailed = command("tail", "--no-follow", "--json", "--session", " a ").splitlines()
        assert [json.loads(line) for line in tailed] == answers(cluster)["a"]
        readable = command("tail", "--no-follow")
        assert f"a #2 viewed {second}" in readable and r"[bold]\x1b[31m\tb #1" in readable

        shown = json.loads(command("session", "show", "a ", "--json"))
        assert [(item["item_id"], item["attributes"]["brand"]) for item in shown["items"]] == [
            (product["item_id"], product["attributes"]["brand"][0]) for product in products[:2]
        ]
        assert json.loads(command("session", "show", "a", "--json", "--state", worker.state)) == shown
        listed = command("session", "list")
        assert sorted(line.split("\t")[:2] for line in listed.splitlines()) == [
            [r"[bold]\x1b[31m\tb", "1"],
            ["a", "2"],
        ]

        feed = write_feed(tmp_path / "feed.jsonl", [one for one in products if one["item_id"] != offered])
        pushed = json.loads(command("catalog", "push", feed, "--json"))
        assert pushed == {"added": 0, "changed": 0, "removed": 1, "unchanged": len(products) - 1}
        command("session", "delete", "a", "--state", worker.state)
        assert "No session" in command("session", "show", "a", status=1)
        produce(cluster, [view("a", 1, item_id=first)])
        again = answers(cluster, 4)["a"][-1]
        assert again["sequence"] == 1 and f'"{offered}"' not in json.dumps(again["groups"])

        assert worker.end(signal.SIGTERM) == 0
        assert "Traceback" not in worker.log and PASSWORD not in worker.log


@pytest.mark.parametrize("way", ["TLS", "MUTUAL", "PLAIN", "SCRAM-SHA-256"])
def test_the_other_ways_to_connect(broker, cluster, tmp_path, way):
    settings = {"ca_file": broker.keys / "ca.crt"}
    if way == "MUTUAL":
        keys = {"cert_file": broker.keys / "client.crt", "key_file": broker.keys / "client.key"}
        settings |= keys | {"key_password": PASSWORD}
    elif way != "TLS":
        settings |= {"sasl_mechanism": way, "username": "shop", "password": PASSWORD}
    options = ["--broker", broker.secured.get(way, broker.secured["SASL"]), "--prefix", cluster.prefix]
    options += [f"--set=kafka.{key}={value}" for key, value in settings.items()]
    facetstream("catalog", "push", write_feed(tmp_path / "feed.jsonl", [{"item_id": "p1"}]), *options)
    assert [record.key for record in records(cluster, cluster.catalog)] == [b"p1"]


def test_push_publishes_what_changed_and_refuses_to_empty_the_shop(cluster, tmp_path):
    def push(colors, *options, **expected):
        products = [{"item_id": f"p{n}", "attributes": {"color": color}} for n, color in enumerate(colors)]
        place = ["--broker", cluster.address, "--prefix", cluster.prefix]
        return facetstream(
            "catalog", "push", write_feed(tmp_path / "f.jsonl", products), *place, *options, **expected
        )

    assert push(["Red"] * 50) == "50 added, 0 changed, 0 removed, 0 unchanged\n"
    assert push(["Navy", *["Red"] * 42]) == "0 added, 1 changed, 7 removed, 42 unchanged\n"
    assert "lacks 13 of the 50" in push(["Red"] * 37, status=1)
    assert [(one.key, one.value != b"null") for one in records(cluster, cluster.catalog)[50:]] == [
        (b"p0", True),
        *((b"p%d" % n, False) for n in range(43, 50)),
    ]
    assert "6 removed" in push(["Red"] * 37, "--allow-removals")
    assert "1 removed" in push(["Red"] * 36)


def test_push_keeps_private_columns_off_the_topic_and_a_cut_cell_out(cluster, model, shop, tmp_path):
    place = ["--broker", cluster.address, "--prefix", cluster.prefix, "--model", model]
    products = pl.read_csv(shop.catalog).select(pl.lit("Quillmark").alias("supplier"), pl.all())
    (feed := tmp_path / "feed.csv").write_text(products.write_csv()[:-4])
    assert "last cell seems to be cut" in facetstream("catalog", "push", feed, *place, status=1)
    products.with_columns(pl.col("price") + 1).write_csv(feed)
    assert "360 changed" in facetstream("catalog", "push", feed, *place)
    assert not any(b"Quillmark" in record.value for record in records(cluster, cluster.catalog, 360))


def test_session_reads_an_embedded_store_beside_its_writer_with_few_imports(tmp_path):
    with SessionStore(tmp_path) as store:
        store.save({MARKUP: Session(60, [["e", START, "view", MARKUP], [None, 0, "search", None]])})
        assert facetstream("session", "show", MARKUP, "--state", tmp_path).splitlines() == [
            r"Session [bold]\x1b[31m\tb: 60 events, the last 2 kept",
            "1970-01-01T00:00:00.000Z  search  ",
            r"2025-06-15T15:06:40.000Z  view      [bold]\x1b[31m\tb",
        ]
        traced = [
            sys.executable,
            "-X",
            "importtime",
            *COMMAND[1:],
            "session",
            "show",
            MARKUP,
            "--state",
            tmp_path,
        ]
        imports = subprocess.run(traced, capture_output=True, text=True, check=True).stderr
        assert not {"pydantic_settings", "polars", "numpy", "faust", "aiokafka"} & set(imports.split())
        facetstream("session", "delete", MARKUP, "--state", tmp_path)
        assert facetstream("session", "list", "--state", tmp_path, "--json") == ""


def test_tail_and_session_show_tell_every_page(cluster, model, tmp_path):
    log, state = write_feed(tmp_path / "log.jsonl", every_page("s").values()), tmp_path / "state"
    replayed = facetstream("replay", "--events", log, "--model", model, "--state", state).splitlines()
    administer(cluster, lambda topics: topics.ensure(cluster.recommendations))
    produce(cluster, [(b"s", line.encode()) for line in replayed], cluster.recommendations)
    tailed = facetstream("tail", "--no-follow", "--broker", cluster.address, "--prefix", cluster.prefix)
    home, results, product, cart = tailed.strip().split("\n\n")
    assert product.startswith("s #3 viewed p1003")
    ranking = ", ".join(one["item_id"] for one in json.loads(replayed[1])["ranking"])
    assert results.startswith(f"s #2 searched\n  ranking   {ranking}")
    for text, heading, shelf in [
        (home, "s #1 opened the home page", json.loads(replayed[0])["picks"]),
        (cart, "s #4 changed the cart", json.loads(replayed[3])["complements"]),
    ]:
        assert text.startswith(heading) and shelf
        assert all(re.search(f"{re.escape(one['explanation'])}: .*{one['item_id']}", text) for one in shelf)

    shown = facetstream("session", "show", "s", "--state", state)
    assert "    filters: category: Jackets\n    results: p1003, unheard-of, p1004\n" in shown
    assert shown.splitlines()[-1].startswith("In the cart: p1003 (Cove ")


def test_mistakes_are_explained(cluster, tmp_path):
    assert "either --state" in facetstream("session", "list", status=1)
    assert "not a state folder" in facetstream("session", "delete", "a", "--state", tmp_path / "no", status=1)
    assert not (tmp_path / "no").exists()
    assert "Check --prefix" in facetstream(
        "session", "list", "--broker", cluster.address, "--prefix", "x", status=1
    )
    assert "nothing answers" in facetstream("tail", "--broker", f"127.0.0.1:{free_port()}", status=1)
    assert "in use" in facetstream("broker", "--port", cluster.address.split(":")[1], status=1)


def test_broker_serves_until_it_is_told_to_stop():
    with subprocess.Popen(
        [*COMMAND, "broker", "--port", str(free_port())], stdout=subprocess.PIPE, text=True
    ) as local:
        try:
            cluster = Cluster(local.stdout.readline().strip())
            produce(cluster, [view("a", 1)])
            assert len(records(cluster, cluster.events)) == 1
        finally:
            local.terminate()
    assert local.returncode == 0
    with pytest.raises(Exception, match="nothing answers"):
        run(cluster.reach())
