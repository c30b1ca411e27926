"""A changed file of rules, under a running service."""

import asyncio
from functools import partial

from facetstream.cli.config import settings_from
from facetstream.schemas.product import Product
from facetstream.serving.reloading import Reloader
from facetstream.serving.rules_file import RulesFile
from facetstream.serving.service import Service
from tests.shops import Shopper

PIN = '[[rules.pins]]\nitem_id = "{}"\nfrom = 2020-01-01T00:00:00Z\nuntil = 2090-01-01\n'


def test_new_rules_apply_and_broken_ones_leave_the_old(furniture_model, tmp_path, caplog):
    (path := tmp_path / "settings.toml").write_text("")
    read = partial(settings_from, path, None)
    service = Service(furniture_model, read(), device="cpu")
    rules = RulesFile(service, path, read)

    def first_pick_after(text):
        path.write_text(text)
        if rules.look() or rules.look():
            reduced = {"sofa-9": Product(item_id="sofa-9", attributes={"price": [1]}, was_price=2)}
            asyncio.run(Reloader(service, lambda arms: arms.update_catalog(reduced), rules=rules).reload())
        return Shopper(service.recommender).do("visit").picks[0].item_id

    assert first_pick_after(PIN.format("table-23")) == "table-23"
    for broken in "[[rules.pins", "[[rules.pins]]\nposition = 1", '[rules]\nwithin = ["colour"]':
        assert first_pick_after(broken) == "table-23" and rules.refusal in caplog.text
    assert first_pick_after(PIN.format("table_22")) != "table-23" and not rules.refusal
    assert "Did you mean 'table-22'?" in rules.unmatched[0] and rules.unmatched[0] in caplog.text
    assert first_pick_after('[[rules.boosts]]\nvalues = { on_sale = ["Yes"] }\nfactor = 1e6') == "sofa-9"
    assert not rules.unmatched
