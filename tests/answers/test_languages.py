"""The words of an answer in each locale."""

import re
import tomllib
from pathlib import Path

import pytest
from pydantic import ValidationError

from facetstream.answers import languages
from facetstream.answers.locales import locale_for
from facetstream.answers.phrases import Phrases
from facetstream.catalog.values import Value
from facetstream.catalog.vocabulary import Vocabulary
from facetstream.models.ex3.explain.headings import UNLIKE, WAYS
from facetstream.ranking import shelves
from facetstream.schemas.product import Facet
from facetstream.schemas.settings import load_settings
from facetstream.schemas.settings.wording import Reasons, Wording

TEXTS = {
    "category": "Home > Lamps",
    "brand": "Acme",
    "färg": "Navy",
    "material": "Wool",
    "size": "42.5",
    "tags": "eco",
    "on_sale": "Yes",
    "waterproof": "Yes",
    "frame_color": "{value} Gold",
    "genre": "5.3",
}
PRICE, WEIGHT, UNTRAINED = range(len(TEXTS), len(TEXTS) + 3)
SHIPPED = sorted(languages.shipped())
GERMAN_SHOP = {"same": "Gleich: {value}", "under": "Bis {max} €", "reasons": {"popular": "Beliebt"}}


class Shop:
    def __init__(self, locale=None, **wording):
        facets = [
            *(Facet(name=name) for name in TEXTS),
            Facet(name="price", edges=[9.5, 1500], currency="EUR"),
            Facet(name="weight", edges=[0.5, 2024]),
            Facet(name="is_new"),
        ]
        values = [Value(0, ""), *(Value(n, text) for n, text in enumerate(TEXTS.values()))]
        for number in PRICE, WEIGHT:
            low, high = facets[number].edges
            values += [Value(number, None, *ends) for ends in [(None, low), (low, high), (high, None)]]
        self.vocabulary, wording = Vocabulary(facets, values), Wording(**wording)
        self.phrases = Phrases(self.vocabulary, wording, locale_for(locale, wording))

    def add(self, value):
        self.vocabulary.values.append(value)
        self.phrases.follow([])
        return len(self.vocabulary) - 1

    def shown(self, attribute, field="text"):
        filters = map(self.phrases.filter, range(1, len(self.vocabulary)))
        return [spaced(one.get(field, "")) for one in filters if one["attribute"] == attribute]

    def by_number(self):
        numbers = range(WAYS * (self.phrases.attribute_count + len(self.vocabulary)))
        return {number: heading for number in numbers if (heading := self.phrases.heading(number))}

    def headings(self, attribute):
        return {
            spaced(one["explanation"]) for one in self.by_number().values() if one["attribute"] == attribute
        }

    def reason(self, reason, title=""):
        return self.phrases.reasons.text(reason, title)


def spaced(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("asked", "key"),
    [
        ("de-de", "de"),
        ("de-ch", "de-ch"),
        ("de-latn-ch-1996", "de-ch"),
        ("es-419", "es-419"),
        ("en-us", "en"),
        ("nl-be", "nl"),
        ("zh-hant-tw", "zh-hant"),
        *((asked, None) for asked in ["zh", "pt-br", "neutral", "../de", "-", "", None]),
    ],
)
def test_a_locale_gets_the_nearest_that_has_words(asked, key):
    assert locale_for(asked, Wording(languages={"NL": {}, "zh_Hant": {}})) == key


def test_any_number_of_locales_makes_few_keys():
    assert {locale_for(f"de-x{number}", Wording()) for number in range(3000)} == {"de"}


@pytest.mark.parametrize(
    ("locale", "prices", "weight"),
    [
        (None, ["Under €9.50", "€9.50 to €1,500", "€1,500 and up"], "0.5 to 2024"),
        ("de", ["Unter 9,50 €", "9,50 € bis 1.500 €", "Ab 1.500 €"], "0,5 bis 2024"),
        ("de-ch", ["Unter EUR 9.50", "EUR 9.50 bis EUR 1'500", "Ab EUR 1'500"], "0.5 bis 2024"),
        ("fr", ["Moins de 9,50 €", "De 9,50 € à 1 500 €", "1 500 € et plus"], "De 0,5 à 2024"),
    ],
)
def test_ranges_are_written_for_the_locale_and_keep_their_value(locale, prices, weight):
    shop = Shop(locale)
    assert (shop.shown("price"), shop.shown("weight")[1]) == (prices, weight)
    assert shop.shown("price", "value") == ["Under 9.5", "9.5 to 1500", "1500 and up"]


def test_a_size_is_a_number_and_other_digits_are_text():
    shop = Shop("de")
    assert shop.shown("size") + shop.shown("size", "value") + shop.shown("genre") == ["42,5", "42.5", "5.3"]


@pytest.mark.parametrize("locale", SHIPPED)
def test_a_language_has_every_heading_and_calls_no_unlike_product_similar(locale):
    headings = Shop(locale).by_number()
    assert headings.keys() == Shop().by_number().keys()
    unlike = [one["explanation"] for number, one in headings.items() if number % WAYS >= UNLIKE]
    assert unlike and not any(re.search("(?i)simila|ähnlich|liknande", text) for text in unlike)


@pytest.mark.parametrize("code", sorted(set(SHIPPED) - {"en"}))
def test_a_language_leaves_nothing_to_english(code):
    language, english = languages.load(code), languages.load("en")
    assert language.reasons.model_fields_set == Reasons.model_fields.keys()
    assert language.names.keys() == english.names.keys()
    for ours, theirs in (language.headings, english.headings), (language.unlike, english.unlike):
        assert all(ours[topic].model_fields_set == one.model_fields_set for topic, one in theirs.items())


@pytest.mark.parametrize("code", SHIPPED)
def test_no_name_has_two_meanings(code):
    language = languages.load(code)
    for topic, names in language.names.items():
        assert {languages.topic_of(name) for name in names if name not in language.ambiguous_names} <= {topic}


def test_common_attributes_get_shoppers_names():
    labels = [Shop(locale).shown("färg", "label")[0] for locale in [None, "en", "en-gb", "de", "fr"]]
    assert labels == ["", "Color", "Colour", "Farbe", "Couleur"]
    assert Shop("de-ch").shown("size", "label") == ["Grösse"]
    assert Shop("de").shown("genre", "label") == [""]


def test_a_heading_says_which_color_it_means():
    assert all("Frame color" in text for text in Shop("de").headings("frame_color"))
    assert "Ähnliche Artikel – Frame color: {value} Gold" in Shop("de").headings("frame_color")


def test_a_range_in_mid_sentence_has_no_capital():
    assert "Dans la même gamme de prix : moins de 9,50 €" in Shop("fr").headings("price")
    assert "Similar, priced under €9.50" in Shop().headings("price")


@pytest.mark.parametrize(
    ("locale", "text", "heading"), [(None, "New", "Also new"), ("sv", "Nyhet", "Fler nyheter")]
)
def test_a_yes_is_in_words_even_if_training_saw_none(locale, text, heading):
    shop = Shop(locale)
    shop.add(Value(UNTRAINED, "true"))
    assert shop.shown("is_new") == [text] and heading in shop.headings("is_new")


@pytest.mark.parametrize(
    ("locale", "wording", "text", "label"),
    [
        (None, {}, "Under SEK 100", "Under 100 SEK"),
        ("sv", {}, "Under 100 kr", "Under 100 SEK"),
        (None, GERMAN_SHOP, "< SEK 100", "Bis 100 € SEK"),
        ("de", GERMAN_SHOP | {"language": "de"}, "Unter 100 SEK", "Bis 100 € SEK"),
    ],
)
def test_a_markets_own_range_is_in_its_currency(locale, wording, text, label):
    shop = Shop(locale, **wording)
    number = shop.add(Value(PRICE, None, None, 100, "SEK"))
    assert (shop.shown("price")[-1], shop.shown("price", "value")[-1]) == (text, label)
    assert shop.phrases.find("price", label.lower()) == [number]


@pytest.mark.parametrize("locale", [None, "de-de", "fr"])
def test_words_in_an_unnamed_language_go_on_applying(locale):
    shop = Shop(locale, **GERMAN_SHOP)
    assert "Gleich: Acme" in shop.headings("brand") and shop.shown("price")[0] == "Bis 9.5 €"


@pytest.mark.parametrize("locale", [None, "de-de", "de-at", "pt"])
def test_the_default_languages_words_apply_to_it(locale):
    shop = Shop(locale, language="de", **GERMAN_SHOP)
    assert {"Gleich: Acme", "Ähnliche Artikel von Acme"} <= shop.headings("brand")
    assert (shop.shown("price")[0], shop.reason(shelves.POPULAR)) == ("Bis 9,5 €", "Beliebt")


@pytest.mark.parametrize("settings", [{"language": "de"}, {"languages": {"fr": {}}}])
def test_the_default_languages_words_stay_out_of_another(settings):
    shop, plain = Shop("fr", **GERMAN_SHOP, **settings), Shop("fr")
    assert shop.by_number() == plain.by_number()
    assert shop.reason(shelves.POPULAR) == plain.reason(shelves.POPULAR)
    assert shop.shown("price", "value")[0] == "Bis 9.5 €"


def test_a_regions_words_build_on_its_languages():
    words = {"de": {"same": "A {value}", "named": "B {value}"}, "de-CH": {"same": "Groß {value}"}}
    assert {"Groß Acme", "B Acme"} <= Shop("de-ch", languages=words).headings("brand")
    assert "A Acme" in Shop("de-at", languages=words).headings("brand")


def test_a_shops_label_replaces_our_noun():
    headings = Shop("es", languages={"es": {"labels": {"size": "Tamaño"}}}).headings("size")
    assert headings and all("Tamaño" in text for text in headings)


@pytest.mark.parametrize("code", ["nl", "xx"])
def test_an_added_language_has_no_english(code):
    shop = Shop(code, languages={code: {"labels": {"brand": "Merk"}, "reasons": {"other": "Ook {leuk}"}}})
    assert shop.headings("brand") == {"Merk: Acme"} and shop.shown("price")[0].startswith("< €")
    assert shop.reason(shelves.BOUGHT_WITH, "Mok") == shop.reason(shelves.POPULAR) == "Ook {leuk}"


@pytest.mark.parametrize(
    "words", [{"German": {}}, {"de": {"same": "{value.__class__}"}}, {"de": {"sme": ""}}]
)
def test_a_faulty_language_is_refused(words):
    with pytest.raises(ValidationError):
        Wording(languages=words)


def test_the_examples_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/languages.md").read_text()
    german, dutch, default = (
        load_settings(tomllib.loads(example), {}).wording.model_dump(exclude_unset=True)
        for example in re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    )
    assert {"Ähnlich, aber günstiger", "Günstigere Ideen"} <= Shop("de", **german).headings("price")
    assert Shop("de", **german).shown("on_sale") == ["Reduziert"]
    assert Shop("nl-nl", **dutch).shown("price")[0] == "Onder € 9,50"
    assert Shop(**default).shown("on_sale") == ["Im Angebot"]
