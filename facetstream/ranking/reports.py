"""Rules that match nothing, each with the nearest name that would."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import islice

from facetstream.catalog.catalog import Catalog
from facetstream.catalog.listings import ON_SALE
from facetstream.ranking.matching import Label, key_of
from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.rules import Rules
from facetstream.schemas.spelling import folded

_MOST_COMPARED, _MOST_REPORTED = 20_000, 20


def unmatched(rules: Rules, catalog: Catalog, label: Label) -> list[str]:
    """As sentences. None is an error, since a product or a value may come after its rule."""
    return list(islice(_unmatched(rules, catalog, label), _MOST_REPORTED))


def refuse_misspelt_limits(rules: Rules, catalog: Catalog) -> None:
    """A slip in one of these would show what the shop means to hide."""
    trained = [one.name for one in catalog.vocabulary.facets if one.name not in catalog.vocabulary.added]
    for name in *rules.within, *rules.block_values:
        known = folded(name) in map(folded, trained)
        if not known and (name in rules.within or get_close_matches(name.lower(), trained, cutoff=0.8)):
            used = ", ".join(dict.fromkeys(trained))
            raise UserError(f"A rule names the attribute {name}, and the model has only these: {used}.")


def _unmatched(rules: Rules, catalog: Catalog, label: Label) -> Iterator[str]:
    vocabulary, every = catalog.vocabulary, [*rules.all_blocks, *rules.boosts]
    for item_id in dict.fromkeys(
        [*(pin.item_id for pin in rules.pins), *(name for one in every for name in one.item_ids)]
    ):
        if item_id not in catalog.rows:
            yield _sentence(
                "the product", item_id, (one for one in catalog.item_ids if one[:1] == item_id[:1])
            )
    for name, texts in rules.named_values.items():
        attributes = vocabulary.named(name)
        labels = {
            key_of(vocabulary, one.attribute, label(one)): label(one)
            for one in vocabulary.values[1:]
            if one.attribute in attributes
        }
        if not labels and folded(name) != folded(ON_SALE):
            yield _sentence(
                "the attribute",
                name,
                (one.name for one in vocabulary.facets if one.name not in vocabulary.added),
            )
        for text in dict.fromkeys(texts if labels else ()):
            if not any(key_of(vocabulary, attribute, text) in labels for attribute in attributes):
                yield _sentence(f"the {name}", text, labels.values())
    for market in dict.fromkeys(name for rule in (*every, *rules.pins) for name in rule.markets or ()):
        if market not in catalog.listings:
            yield _sentence("the market", market, filter(None, catalog.listings))


def _sentence(kind: str, name: str, known: Iterable[str]) -> str:
    by_spelling = {one.lower(): one for one in islice(known, _MOST_COMPARED)}
    nearest = get_close_matches(name.lower(), by_spelling, 1, 0.5)
    advice = f" Did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""
    return f"A rule names {kind} {name!r}, which nothing in the catalogue has.{advice}"
