"""The scripts behind the published figures still run."""

import sys

from benchmarks.quality import grouping, parts, reranking
from benchmarks.quality.shop import ShopFolder


def test_each_prints_its_table(shop, model, tmp_path, monkeypatch, capsys):
    (folder := tmp_path / "shop").mkdir()
    for name, path in ("catalog", shop.catalog), ("test", shop.test_events):
        (folder / name).with_suffix(path.suffix).symlink_to(path)
    (tmp_path / "shop-default").symlink_to(model)
    monkeypatch.setattr(sys, "argv", ["parts", str(folder), str(tmp_path), "--variants"])
    parts.main()
    files = ShopFolder(folder, tmp_path)
    grouping.methods(files, views=20, exact=1)
    printed = capsys.readouterr().out
    assert all(f"| {row} | 0." in printed for row in ("default", "counted_rules", "trending", "greedy"))
    pivots = reranking.Reranking(files, files.recommender().model)
    assert 0 < pivots.score(pivots.candidates).mean() < 1
