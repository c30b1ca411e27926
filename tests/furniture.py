"""A simulated shop whose shoppers use every page, with habits that a test can look for.

A sofa goes with a cushion of its colour, and never with another sofa. Chairs are bought in pairs. On a page
of results, shoppers open what has their favourite colour. Most visits lately start with one lamp.
"""

import random

import polars as pl

COLORS = ["Red", "Navy", "Sand", "Moss"]
KINDS = {"sofa": 900, "cushion": 30, "chair": 120, "table": 400, "lamp": 60}
TRENDING = "lamp-7"
PRODUCTS = [
    {
        "item_id": f"{kind}-{n}",
        "title": f'{COLORS[n % 4]} "{kind}" no. {n}',
        "attributes": {
            "category": f"{kind.title()}s",
            "color": COLORS[n % 4],
            "finish": ["Matt", "Gloss", "Raw"][n % 3],
            "price": price + 7 * n,
        },
    }
    for kind, price in KINDS.items()
    for n in range(24)
]
PRODUCTS.append({"item_id": "ship", "title": "Shipping fee", "attributes": {"price": 5}})


def page(kind):
    return [f"{kind}-{n}" for n in range(24)]


def color_of(item_id):
    return COLORS[int(item_id.split("-")[1]) % 4]


def _session(chance, late):
    color, kind = chance.randrange(4), chance.choice(list(KINDS))

    def liked(kind):
        return f"{kind}-{color + 4 * chance.randrange(6)}"

    yield {"type": "visit"}
    yield {"type": "view", "item_id": TRENDING if late and chance.random() < 0.3 else liked(kind)}
    if chance.random() < 0.3:
        yield {"type": "search", "item_ids": page(kind)}
        yield {"type": "search", "filters": [{"attribute": "color", "value": COLORS[color]}]}
    for _ in range(2):
        yield {"type": "view", "item_id": liked(kind)}
        yield {"type": "search", "item_ids": chance.sample(page(kind), 24)}
    yield {"type": "view", "item_id": (first := liked(kind))}
    if second := {"sofa": f"cushion-{color}", "chair": liked("chair"), "table": liked("lamp")}.get(kind):
        if kind == "sofa":  # They change their mind.
            yield from (
                {"type": action, "item_id": f"sofa-{color + 20}"} for action in ("cart", "cart_remove")
            )
        yield from ({"type": "cart", "item_id": item_id} for item_id in (first, second))
        yield from ({"type": "purchase", "item_id": item_id} for item_id in (first, second, "ship"))


def visits(sessions, first=0):
    chance = random.Random(first)
    return pl.DataFrame(
        [
            {"session_id": f"s{n}", "timestamp": 1_770_000_000 + 900 * n + 20 * step, **event}
            for n in range(first, first + sessions)
            for step, event in enumerate(_session(chance, late=first or n > 0.6 * sessions))
        ],
        infer_schema_length=None,
    )
