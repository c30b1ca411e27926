"""The words that shoppers read: values, and the headings of groups."""

import re
from collections.abc import Callable
from functools import cache

from facetstream.catalog.values import Attribute, Value
from facetstream.schemas.settings.wording import Templates, Wording
from facetstream.schemas.spelling import folded, without_entities
from facetstream.sources.names import names_color, names_size, names_tags
from facetstream.sources.values import says_yes

_ANY = {
    "same": "Same {attribute}: {value}",
    "named": "Similar, but {attribute}: {value}",
    "different": "Similar, with a different {attribute}",
    "lower": "Similar, with a lower {attribute}",
    "higher": "Similar, with a higher {attribute}",
}
_YES = {"same": "Also marked “{value}”", "named": "Similar, and marked “{value}”", "different": ""}
_YES_IN_WORDS = {"sale": "on sale", "on sale": "on sale", "new": "new", "featured": "featured"}
_YES_AS_PHRASE = {"same": "Also {yes}", "named": "Similar, and {yes}"}
_CATEGORY = {
    "same": "More in {value}",
    "named": "Related, in {value}",
    "different": "Related, from another {attribute}",
}


def _has_word(words: str) -> Callable[[str], bool]:
    return lambda name: not set(words.split()).isdisjoint(re.findall(r"[^\W_]+", name))


# English that reads better for some attributes. An empty template is a heading that is not used.
_BY_NAME = {
    _has_word("brand vendor manufacturer"): {
        "same": "More from {value}",
        "named": "Similar, from {value}",
        "different": "Similar, from other brands",
    },
    lambda name: names_color(name) or _has_word("material fabric")(name): {
        "same": "Also in {value}",
        "named": "Similar, in {value}",
        "different": "Similar, in another {attribute}",
    },
    _has_word("department collection"): _CATEGORY,
    _has_word("price"): {
        "same": "In the same price range: {value}",
        "named": "Similar, priced {value}",
        "different": "Similar, at another price",
        "lower": "Similar, at a lower price",
        "higher": "Similar, at a higher price",
    },
    names_size: {
        "same": "Also in {attribute} {value}",
        "named": "Similar, in {attribute} {value}",
        "different": "Similar, in another {attribute}",
        "lower": "Similar, in a smaller {attribute}",
        "higher": "Similar, in a larger {attribute}",
    },
    names_tags: {"same": "Also tagged “{value}”", "named": "Similar, tagged “{value}”", "different": ""},
}


class AttributeWords:
    """The shop's templates for one attribute win over its templates for all, and those over ours."""

    def __init__(self, attribute: Attribute, wording: Wording, *, main_currency: bool = True) -> None:
        self.name, self._attribute, self._wording = attribute.name, attribute, wording
        self._suffix = "" if main_currency else f" {attribute.currency}"
        self.label = {folded(key): label for key, label in wording.labels.items()}.get(folded(self.name))
        words = self.name.replace("_", " ")
        self._noun = self.label or (
            "category" if words.endswith(("product category", "product type")) else words
        )
        self._yes = _YES_IN_WORDS.get(plain := re.sub(r"^(?:is|has) |\?$", "", words), plain)
        own = [templates for key, templates in wording.attributes.items() if folded(key) == folded(self.name)]
        shops = {kind: text for layer in (wording, *own) for kind, text in _set_in(layer).items()}
        ours = self._our_templates()
        self._templates = {
            kind: shops.get(kind, text) if text or _set_in(*own).get(kind) else ""
            for kind, text in ours.items()
        }
        self._unlike = {kind: self._for_unlike(kind, text, kind in shops) for kind, text in ours.items()}

    def value(self, value: Value) -> str:
        """As an answer has it, and as a search or a rule names it."""
        return value.text if value.text is not None else self._range(value, "{:.15g}".format) + self._suffix

    def text(self, value: Value) -> str:
        """As a shopper is to read it."""
        attribute = self._attribute
        if value.text is None:
            # A shop that words its own ranges has put its own sign for money there.
            worded = not self._wording.model_fields_set.isdisjoint(["under", "between", "over"])
            return (
                self._range(value, _money(attribute.currency))
                if attribute.currency and not worded
                else self.value(value)
            )
        if self._is_yes(value):
            return self.label or self._yes[:1].upper() + self._yes[1:]
        return attribute.path(without_entities(value.text))[-1]

    def heading(self, kind: str, value: Value | None = None, *, unlike: bool = False) -> str:
        """Empty where there are no words for it. One for `unlike` products does not call them similar."""
        template, text = (
            (self._unlike if unlike else self._templates)[kind],
            self.text(value) if value else "",
        )
        if value and self._is_yes(value):  # Its text is the attribute's name already.
            template = re.sub(r"\{attribute\}:? ?", "", template)
        if value and value.text is None and "priced {value}" in template:
            text = text.replace("Under ", "under ")
        return template.format(attribute=self._noun, value=text, yes=self._yes) if template else ""

    def _our_templates(self) -> dict[str, str]:
        layers = [templates for applies, templates in _BY_NAME.items() if applies(self.name)]
        layers += [_CATEGORY] * self._attribute.is_category
        if self._attribute.is_yes_no:
            layers += [_YES, _YES_AS_PHRASE if self._yes in _YES_IN_WORDS.values() and not self.label else {}]
        return {kind: text for layer in (_ANY, *layers) for kind, text in layer.items()}

    def _for_unlike(self, kind: str, ours: str, reworded: bool) -> str:
        """A shop's own words may well say "similar". If it has none for this, we give a bare label."""
        if not ours or kind == "same":
            return ""
        if given := _set_in(self._wording.unlike).get(kind):
            return given
        if reworded:
            return "{attribute}: {value}" if kind == "named" else ""
        return re.sub("^Similar,(?: and)?", "Other ideas,", ours).replace(", but ", ", with ")

    def _is_yes(self, value: Value) -> bool:
        return self._attribute.is_yes_no and bool(says_yes(value.text or ""))

    def _range(self, value: Value, written: Callable[[float], str]) -> str:
        wording = self._wording
        template = (
            wording.under if value.low is None else wording.over if value.high is None else wording.between
        )
        return template.format(min=written(value.low or 0), max=written(value.high or 0))


def _set_in(*layers: Templates) -> dict[str, str]:
    return {
        kind: text for layer in layers for kind in Templates.model_fields if (text := getattr(layer, kind))
    }


@cache
def _money(currency: str) -> Callable[[float], str]:
    from babel.numbers import format_currency, get_currency_symbol

    gap = "\u00a0" * get_currency_symbol(currency, "en")[-1].isalpha()
    return lambda amount: format_currency(
        amount, currency, f"¤{gap}#,##0{'.00' if amount % 1 else ''}", "en", currency_digits=False
    )
