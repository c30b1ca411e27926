"""What a value's own text says: that it stands for nothing, for yes or no, or is meant for a machine."""

import re

from facetstream.schemas.spelling import folded, unaccented
from facetstream.sources.names import names_category, names_internal, names_tags

_YES = {"yes", "y", "true", "1", "ja", "oui", "si", "sim", "tak", "kylla", "wahr", "vrai", "да", "はい", "是"}
_NO = {"no", "n", "false", "0", "nein", "non", "nej", "nei", "nee", "nao", "nie", "ei", "falsch", "faux"}
_NO |= {"нет", "いいえ", "否"}
_PROMPT = re.compile(
    r"\W*(?:(?:please )?(?:select|choose|pick) (?:an? |one|your |option|size|colou?r).*"
    r"|please (?:select|choose)|bitte (?:aus)?wahlen|choisir|seleccionar|placeholder)\W*"
)
_BLANK = re.compile(r"[-?.\u2013\u2014 ]+|#?n/a|tbd|default title")
_NO_CATEGORY = re.compile(
    r"(?:[^/>]*[/>] ?)?"
    r"(?:default category|root catalog|root|all products|frontpage|uncategori[sz]ed|no category|default"
    r"|unkategorisiert|nicht kategorisiert|non classe|sin categori(?:a|zar)|senza categoria|sem categoria"
    r"|okategoriserade?|geen categorie|ongecategoriseerd|bez kategorii|без категории|未分類|未分类)"
)
# Such as `_hide`, `YGroup_rings`, `badge:new` and `algolia-ignore`.
_FOR_APPS = re.compile(r"_|^[a-z][\w -]*:\S|^(?:hide|hidden|exclude|no-?index|spo-|bold-|amp-)|[- ]ignore$")


def _plain(text: str) -> str:
    return unaccented(folded(text))


def says_yes(text: str) -> bool | None:
    """None for what is neither a yes nor a no."""
    word = _plain(text)
    return word in _YES if word in _YES or word in _NO else None


def is_prompt(text: str) -> bool:
    """Such as "Select a size", which some themes need as a first variant."""
    return bool(_PROMPT.fullmatch(_plain(text)))


def is_placeholder(attribute: str, text: str) -> bool:
    """Such as "N/A", or the category of whatever has none."""
    word = _plain(text)
    if _BLANK.fullmatch(word) or _PROMPT.fullmatch(word):
        return True
    return names_category(attribute) and bool(_NO_CATEGORY.fullmatch(word))


def is_app_tag(attribute: str, text: str) -> bool:
    """Apps and staff keep their own marks among a product's tags."""
    return names_tags(attribute) and bool(_FOR_APPS.search(text.lower()) or names_internal(text))
