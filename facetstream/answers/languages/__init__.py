"""The languages that we ship: one file each in this folder, named by the language's code."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from facetstream.schemas.base import Strict
from facetstream.schemas.settings.wording import Reasons, Templates
from facetstream.schemas.spelling import folded, unaccented

NEUTRAL = "neutral"
"""The file of signs and bare labels, which a language that a shop adds starts from."""


class Language(Strict):
    regions: dict[str, dict[str, str]] = {}
    """Those that write numbers or money in their own way, each with what it spells differently."""
    capital_nouns: bool = False
    any_noun_fits: bool = False
    """No word agrees with a noun, so the headings for "color" do for "frame color" too."""
    lower_case_after: list[str] = []
    """After these, a range such as "Under 5" is in the middle of a sentence."""
    ranges: dict[str, str]
    reasons: Reasons = Reasons()
    headings: dict[str, Templates]
    """By topic. `any` fills the others' gaps, and an empty template is a heading that is never used."""
    unlike: dict[str, Templates]
    """The same, for products that are not like the pivot."""
    names: dict[str, list[str]] = {}
    """By topic: what shoppers call the attribute in mid-sentence, then what else catalogues call it."""
    ambiguous_names: list[str] = []
    """Names that are shown but not recognised: French "genre" is a gender, and a bookshop's is not."""


@cache
def shipped() -> frozenset[str]:
    names = (file.name for file in files(__name__).iterdir())
    return frozenset(name.removesuffix(".toml") for name in names if name.endswith(".toml")) - {NEUTRAL}


@cache
def load(code: str) -> Language:
    return Language(**tomllib.loads(files(__name__).joinpath(f"{code}.toml").read_text("utf-8")))


def topic_of(name: str) -> str | None:
    """What an attribute is about, in whichever language it is named: `color` for "Farbe" and "färg"."""
    return _topics().get(_spelling(name))


@cache
def _topics() -> dict[str, str]:
    return {
        _spelling(name): topic
        for code in sorted(shipped())
        for topic, names in load(code).names.items()
        for name in names
        if name not in load(code).ambiguous_names
    }


def _spelling(name: str) -> str:
    return re.sub(r"^(?:is|has)[ _]|[\W_]", "", unaccented(folded(name)))
